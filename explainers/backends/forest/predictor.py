"""Predicting with a random forest for each of many subsets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explainers.backends.base import Background
from explainers.backends.forest.bins import BinCodes, FeatureBins, encode_bins
from explainers.backends.forest.kernels.batch_prediction import (
    LANES,
    is_batch_faster,
    pad_to_lanes,
    predict_batch,
)
from explainers.backends.forest.kernels.layout import PROBABILITY_SCALE, PackedTrees
from explainers.backends.forest.kernels.perturbation import predict_perturbed
from explainers.backends.forest.kernels.row_prediction import predict_rows
from explainers.backends.forest.threads import map_in_threads
from explainers.ime.coalitions import ALL, Floats, Indices, Masks, split_into_chunks
from explainers.ime.intervals import Replicates

MIN_PARALLEL_LEAVES = 2_000_000


@dataclass(frozen=True, eq=False)
class ForestPredictor:
    """A `SubmodelSet`. With ranges each tree group is a replicate; without, all form one."""

    masks: Masks
    bins: list[FeatureBins]
    trees: PackedTrees  # the model's groups, then each half-sample's
    replicates: Replicates
    thread_count: int

    @property
    def megabytes(self) -> float:
        return self.trees.megabytes

    def predict(
        self, rows: Floats, subset_indices: Indices | slice, target: int, selection: slice = ALL
    ) -> Floats:
        trees, codes = self._select_groups(selection), encode_bins(self.bins, rows)
        elements_per_row = self.replicates.count_selected(selection) * len(self.masks)
        chunks = split_into_chunks(len(rows), elements_per_row, LANES) or [ALL]
        # The kernels predict for all subsets, so bound memory by indexing each block at once.
        totals = [
            _concatenate_blocks(
                [self._sum_leaves(block, codes[chunk])[..., subset_indices] for chunk in chunks],
                axis=1,
            )
            for block in self._split_groups(trees, min(len(rows), LANES))
        ]
        return self._to_probabilities(trees, _concatenate_blocks(totals, axis=0), target)

    def predict_perturbed(
        self,
        rows: Floats,
        masks: Masks,
        background: Background,
        target: int,
        selection: slice = ALL,
    ) -> Floats:
        trees = self._select_groups(selection)
        codes = encode_bins(self.bins, rows)
        background_codes = encode_bins(self.bins, background.rows)
        totals = np.zeros((self.replicates.count_selected(selection), len(rows), len(masks)))
        predict_perturbed(trees, codes, masks, background_codes, background.weights, totals)
        return self._to_probabilities(trees, totals, target)

    @property
    def _has_ranges(self) -> bool:
        return len(self.replicates) > 1

    def _select_groups(self, selection: slice) -> PackedTrees:
        return self.trees.slice_groups(selection) if self._has_ranges else self.trees

    def _split_groups(self, trees: PackedTrees, n_rows: int) -> list[PackedTrees]:
        """Split the groups to bound their totals, in even counts so that two threads share them."""
        if not (self._has_ranges and n_rows):
            return [trees]
        chunks = split_into_chunks(len(trees.sizes), n_rows * len(self.masks), multiple=2)
        return [trees.slice_groups(chunk) for chunk in chunks]

    def _sum_leaves(self, trees: PackedTrees, codes: BinCodes) -> NDArray[np.uint32]:
        """Return the sums of the leaf values, as (replicates, rows, subsets)."""
        tree_counts, n_rows, n_subsets = trees.sizes[:, 0], len(codes), len(self.masks)
        is_parallel = n_rows * n_subsets * tree_counts.sum() >= MIN_PARALLEL_LEAVES
        thread_count = min(self.thread_count, len(tree_counts)) if is_parallel else 1
        is_batched = is_batch_faster(trees, n_rows, n_subsets)
        shape = (n_subsets, pad_to_lanes(n_rows)) if is_batched else (n_rows, n_subsets)
        add_leaves = predict_batch if is_batched else predict_rows
        # No two threads may add to the same totals.
        totals = np.zeros(
            (len(tree_counts) if self._has_ranges else thread_count, *shape), np.uint32
        )

        def add_thread_groups(thread: int) -> None:
            first, end = (
                len(tree_counts) * index // thread_count for index in (thread, thread + 1)
            )
            thread_totals = totals[first:end] if self._has_ranges else totals[thread : thread + 1]
            add_leaves(trees.slice_groups(slice(first, end)), codes, thread_totals)

        list(map_in_threads(add_thread_groups, range(thread_count), thread_count))
        sums = totals if self._has_ranges else totals.sum(axis=0, dtype=np.uint32, keepdims=True)
        return sums.swapaxes(1, 2)[:, :n_rows] if is_batched else sums

    def _to_probabilities(
        self, trees: PackedTrees, totals: NDArray[np.uint32] | Floats, target: int
    ) -> Floats:
        tree_counts = trees.sizes[:, :1, None]
        divisor = tree_counts if self._has_ranges else tree_counts.sum()
        probabilities: Floats = totals / (float(PROBABILITY_SCALE) * divisor)
        return probabilities if target else 1 - probabilities


def _concatenate_blocks(blocks: list[NDArray[np.uint32]], axis: int) -> NDArray[np.uint32]:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis)
