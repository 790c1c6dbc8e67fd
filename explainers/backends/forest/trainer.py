"""Growing a random forest for each of many subsets."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from explainers.backends.archive import ArchiveReader, Arrays, Metadata
from explainers.backends.base import MEMORY_BUDGET_MB, FitCost, SubmodelSet, SubmodelTrainer
from explainers.backends.forest.bins import BinCodes, FeatureBins, encode_bins, fit_bins
from explainers.backends.forest.kernels.growth import grow_tree_group
from explainers.backends.forest.kernels.layout import PROBABILITY_SCALE, PackedTrees, TreeGroup
from explainers.backends.forest.kernels.row_prediction import predict_rows
from explainers.backends.forest.kernels.split_search import (
    MAX_COUNT,
    BootstrapSample,
    SubsetTable,
    pack_counts,
)
from explainers.backends.forest.persistence import read_bins, read_trees, serialize_forest
from explainers.backends.forest.predictor import ForestPredictor
from explainers.backends.forest.threads import count_threads, map_in_threads
from explainers.backends.training_data import TrainingData
from explainers.errors import Refusal
from explainers.ime.coalitions import Floats, Indices, Masks, find_unique_rows
from explainers.ime.intervals import Replicates
from explainers.ime.rng import RandomStream, draw_uniform, select_weighted
from explainers.progress import Progress

TREES_PER_GROUP = 4
GROUPS_PER_HALF_SAMPLE = 4
MAX_TREES = 50_000  # leaf values are summed as uint32
MAX_FEATURES = 255  # a split stores its feature as uint8


def check_forest_parameters(trees: int, min_leaf: int) -> None:
    if not (isinstance(trees, Integral) and 1 <= trees <= MAX_TREES):
        raise Refusal(f"trees must be an integer from 1 to {MAX_TREES:,}, got {trees!r}.")
    if not (isinstance(min_leaf, Integral) and min_leaf >= 1):
        raise Refusal(f"min_leaf must be an integer >= 1, got {min_leaf!r}.")


class RowPool(NamedTuple):
    """The rows from which a forest draws: all of them (id 0), or one half-sample."""

    id: int
    rows: Indices
    min_leaf: int


class ForestTrainer(SubmodelTrainer):
    """Grows one binary-class forest per subset. `bins` defaults to a fit on `training`."""

    max_background_rows = 5_000

    def __init__(
        self,
        training: TrainingData,
        trees: int,
        min_leaf: int,
        seed: int,
        n_jobs: int,
        bins: list[FeatureBins] | None = None,
    ) -> None:
        check_forest_parameters(trees, min_leaf)
        if len(training.encoder) > MAX_FEATURES:
            raise Refusal(f"The forest takes up to {MAX_FEATURES} features.")
        if len(training) > MAX_COUNT:
            raise Refusal(f"The forest takes up to {MAX_COUNT:,} rows, not {len(training):,}.")
        self.training, self.seed = training, seed
        self.tree_count, self.min_leaf = int(trees), int(min_leaf)
        self.thread_count = count_threads(n_jobs)
        self.bins = bins or fit_bins(training)
        self._full_pool = RowPool(0, np.arange(len(training)), self.min_leaf)

    @classmethod
    def from_archive(
        cls, archive: ArchiveReader, training: TrainingData, seed: int, n_jobs: int
    ) -> Self:
        parameters, bins = archive.metadata["forest"], read_bins(archive, len(training.encoder))
        return cls(training, parameters["trees"], parameters["min_leaf"], seed, n_jobs, bins)

    def serialize(self, submodels: SubmodelSet | None) -> tuple[Metadata, Arrays]:
        assert isinstance(submodels, ForestPredictor)
        metadata, arrays = serialize_forest(submodels)
        return {"forest": {"trees": self.tree_count, "min_leaf": self.min_leaf}, **metadata}, arrays

    def deserialize(self, archive: ArchiveReader, ranges: bool) -> ForestPredictor:
        expected_tree_counts = [len(trees) for _, trees in self._plan_groups(ranges)]
        return self._build_predictor(
            *read_trees(archive, len(self.bins), expected_tree_counts), ranges
        )

    def get_replicates(self, ranges: bool) -> Replicates:
        if not ranges:
            return Replicates()
        weights = tuple(
            len(trees) / self.tree_count for _, trees in self._plan_groups(ranges=False)
        )
        return Replicates(weights, GROUPS_PER_HALF_SAMPLE)

    def _plan_groups(self, ranges: bool) -> list[tuple[RowPool, range]]:
        """Return the row pool and the tree indices of each tree group."""
        forests = [(self._full_pool, self.tree_count)]
        half_samples = self.training.draw_half_samples(self.seed) if ranges else []
        for pool_id, rows in enumerate(half_samples, start=1):
            half_sample_pool = RowPool(pool_id, rows, max(1, self.min_leaf // 2))
            forests.append((half_sample_pool, GROUPS_PER_HALF_SAMPLE * TREES_PER_GROUP))
        return [
            (pool, range(first, min(first + TREES_PER_GROUP, tree_count)))
            for pool, tree_count in forests
            for first in range(0, tree_count, TREES_PER_GROUP)
        ]

    def fit(self, masks: Masks, ranges: bool, progress: Progress) -> ForestPredictor:
        subsets, plans = _build_subset_table(masks), self._plan_groups(ranges)
        progress(0, "Growing trees")

        def report_progress(groups: Iterable[TreeGroup]) -> Iterator[TreeGroup]:
            for done, group in enumerate(groups, start=1):
                yield group
                progress(done / len(plans), "Growing trees")

        results = map_in_threads(
            lambda plan: self._grow_group(*plan, subsets), plans, self.thread_count
        )
        with closing(results):  # progress raises an error to cancel the fit
            return self._build_predictor(
                masks, PackedTrees.from_groups(report_progress(results)), ranges
            )

    def _build_predictor(
        self, masks: Masks, packed_trees: PackedTrees, ranges: bool
    ) -> ForestPredictor:
        return ForestPredictor(
            masks, self.bins, packed_trees, self.get_replicates(ranges), self.thread_count
        )

    def is_refit_faster(self, subset_count: int, fitted_count: int, row_count: int) -> bool:
        """Prediction visits all subsets. Growing costs about four leaf visits per training row."""
        return row_count * fitted_count > 4 * (subset_count + 4) * len(self.training)

    def estimate_cost(self, masks: Masks, ranges: bool) -> FitCost:
        """Extrapolate from one tree of the model and, with `ranges`, one of a half-sample."""
        self._grow_group(self._full_pool, range(1), _build_subset_table(masks[:1]))  # compiles
        plans = self._plan_groups(ranges)
        trials = [(self._full_pool, self.tree_count)]
        if ranges:
            trials.append((plans[-1][0], sum(len(trees) for _, trees in plans) - self.tree_count))
        # One tree for all subsets could exhaust the memory, so try a fraction of them first.
        for stride in (256, 16, 1):
            seconds = megabytes = 0.0
            for pool, tree_count in trials:
                start = time.thread_time()
                packed_trees = PackedTrees.from_groups(
                    [self._grow_group(pool, range(1), _build_subset_table(masks[::-stride]))]
                )
                seconds += tree_count * (time.thread_time() - start)
                megabytes += tree_count * packed_trees.megabytes
            if megabytes > MEMORY_BUDGET_MB:
                break
        scale = len(masks) / len(masks[::-stride])
        return FitCost(scale * seconds, scale * megabytes)

    def _draw_bootstrap(self, pool: RowPool, tree: int) -> tuple[NDArray[np.int64], int]:
        """Return the draw count of each row in `pool`, and the tree's random key."""
        size = len(pool.rows)
        points = draw_uniform(size + 1, self.seed, RandomStream.BOOTSTRAP, pool.id, tree)
        drawn_rows = select_weighted(self.training.weights[pool.rows], np.sort(points[:-1]))
        return np.bincount(drawn_rows, minlength=size), int(points[-1] * 2**53)

    def predict_out_of_bag(self, masks: Masks) -> Floats:
        """For one subset, average the trees that did not draw each row. NaN if all drew it."""
        codes, inverse = self._unique_rows
        unique_rows, subsets = np.ascontiguousarray(codes.T), _build_subset_table(masks)

        def predict_tree(tree: int) -> Floats:
            packed_trees = PackedTrees.from_groups(
                [self._grow_group(self._full_pool, range(tree, tree + 1), subsets)]
            )
            totals = np.zeros((1, len(unique_rows), 1), np.uint32)
            predict_rows(packed_trees, unique_rows, totals)
            is_out_of_bag = self._draw_bootstrap(self._full_pool, tree)[0] == 0
            return np.stack(
                [totals[0, inverse, 0] / PROBABILITY_SCALE * is_out_of_bag, is_out_of_bag]
            )

        probability_sums, tree_counts = np.asarray(
            sum(map_in_threads(predict_tree, range(self.tree_count), self.thread_count))
        )
        means: Floats = probability_sums / np.where(tree_counts, tree_counts, np.nan)
        return means

    @cached_property
    def _unique_rows(self) -> tuple[BinCodes, Indices]:
        """The unique binned rows, as (features, unique rows), and each training row's index."""
        codes = encode_bins(self.bins, self.training.rows)
        first_indices, inverse = find_unique_rows(codes)
        return np.ascontiguousarray(codes[first_indices].T), inverse

    def _grow_group(self, pool: RowPool, trees: range, subsets: SubsetTable) -> TreeGroup:
        codes, inverse = self._unique_rows
        bin_counts = np.array([int(feature.codes.max()) + 1 for feature in self.bins])
        samples = []
        for tree in trees:
            draw_counts, key = self._draw_bootstrap(pool, tree)
            packed_counts = np.zeros(codes.shape[1], np.int64)
            events = self.training.labels[pool.rows]
            np.add.at(packed_counts, inverse[pool.rows], pack_counts(draw_counts, events))
            row_indices = np.flatnonzero(packed_counts).astype(np.uint32)
            sample = BootstrapSample(codes, bin_counts, packed_counts, row_indices, pool.min_leaf)
            samples.append((sample, key))
        return grow_tree_group(samples, subsets)


def _build_subset_table(masks: Masks) -> SubsetTable:
    return SubsetTable(np.array(masks, order="C"), np.sqrt(masks.sum(axis=1)).astype(np.int64))
