"""Prediction for many rows at once, one row per SIMD lane.

The totals equal those of row_prediction.py. Every split is visited once per LANES rows, so this is
faster for many rows and small trees.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explainers.backends.forest.kernels.jit import kernel
from explainers.backends.forest.kernels.layout import LEFT, RIGHT, PackedTrees

LANES = 128
Lanes = NDArray[np.uint16]  # the last axis is LANES long
ON, OFF = np.uint16(0xFFFF), np.uint16(0)

# Measured break-even points against `predict_rows`.
MIN_BATCH_ROWS = 56
MAX_MEMBERS_PER_TREE = 64  # per subset; about a third of the tree's leaves


class BatchBuffers(NamedTuple):
    """Scratch arrays. Each side of a split on the current path has the slot 2 * depth + side."""

    codes: Lanes  # for each feature
    active: Lanes  # per slot: ON where the row reaches it
    carried: Lanes  # per slot: the value of a row whose leaf, for all subsets, is higher up
    leaf_values: Lanes  # for the subsets that end on the current side
    probabilities: Lanes  # per subset, from the current tree
    stack: NDArray[np.int64]  # each split still to visit, and its parent's slot


def is_batch_faster(trees: PackedTrees, n_rows: int, n_subsets: int) -> bool:
    tree_count, _, members = (trees.starts[-1] - trees.starts[0]).tolist()
    return bool(
        n_rows >= MIN_BATCH_ROWS and members <= MAX_MEMBERS_PER_TREE * n_subsets * tree_count
    )


def pad_to_lanes(n_rows: int) -> int:
    """Round `n_rows` up to a multiple of LANES."""
    return n_rows + -n_rows % LANES


def predict_batch(trees: PackedTrees, rows: NDArray[np.uint8], totals: NDArray[np.uint32]) -> None:
    """Add each tree's leaf value to `totals`, of shape (replicates, subsets, padded rows).

    Group g adds to replicate `g % len(totals)`.
    """
    n_features, max_splits = rows.shape[1], int(trees.sizes[:, 1].max())
    slot_count = 2 * min(max_splits, 256 * n_features) + 2  # no path repeats a threshold
    buffers = BatchBuffers(
        _allocate_lanes(n_features),
        _allocate_lanes(slot_count),
        _allocate_lanes(slot_count),
        _allocate_lanes(),
        _allocate_lanes(totals.shape[1]),
        np.empty((max_splits, 2), np.int64),
    )
    buffers.active[0] = ON
    traverse_groups(trees, rows, totals, buffers)


def _allocate_lanes(*shape: int) -> Lanes:
    """Allocate zeros aligned to a cache line, so that no vector load spans two."""
    buffer = np.zeros(prod(shape) * LANES + 32, np.uint16)
    offset = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[offset : offset - 32].reshape(*shape, LANES)


@kernel
def traverse_groups(
    trees: PackedTrees,
    rows: NDArray[np.uint8],
    totals: NDArray[np.uint32],
    buffers: BatchBuffers,
) -> None:
    for first in range(0, len(rows), LANES):
        for lane in range(min(LANES, len(rows) - first)):
            for feature in range(len(buffers.codes)):
                buffers.codes[feature, lane] = rows[first + lane, feature]
        for group in range(len(trees.starts) - 1):
            start, end = trees.starts[group], trees.starts[group + 1]
            splits = trees.splits[start[1] : end[1]]
            members = trees.members[start[2] : end[2]]
            for root in range(end[0] - start[0]):
                traverse_tree(root, splits, members, buffers)
                for subset in range(len(buffers.probabilities)):
                    total = totals[group % len(totals), subset, first:]
                    probabilities = buffers.probabilities[subset]
                    for lane in range(LANES):
                        total[lane] += probabilities[lane]
                        probabilities[lane] = 0


@kernel
def traverse_tree(
    root: int, splits: NDArray[Any], members: NDArray[np.uint16], buffers: BatchBuffers
) -> None:
    """Writing the subsets' probabilities dominates, so a side without children is skipped.

    Its rows' leaf value is carried down the other side, which has the same subsets.
    """
    buffers.stack[0, 0], buffers.stack[0, 1], top = root, 0, 1
    while top:
        top -= 1
        split, parent_slot = splits[buffers.stack[top, 0]], buffers.stack[top, 1]
        child_slot = (parent_slot | 1) + 1
        if child_slot >= len(buffers.active):  # only in a malformed tree
            continue
        skipped_side = (
            LEFT if not split.child_count[LEFT] else RIGHT if not split.child_count[RIGHT] else -1
        )
        for side in range(2):
            if side == skipped_side:
                continue
            apply_split(split, side, parent_slot, child_slot + side, buffers)
            first = np.uint64(split.first_member[side])
            for member in range(first, first + split.leaf_count[side]):
                probabilities = buffers.probabilities[np.uint64(members[member])]
                for lane in range(LANES):
                    probabilities[lane] |= buffers.leaf_values[lane]
            first_child = split.first_child + side * split.child_count[LEFT]
            for child in range(first_child, first_child + split.child_count[side]):
                buffers.stack[top, 0], buffers.stack[top, 1] = child, child_slot + side
                top += 1


@kernel
def apply_split(split: Any, side: int, parent_slot: int, slot: int, buffers: BatchBuffers) -> None:
    """Fill in `slot` and `leaf_values` for one side. The casts keep each lane 16 bits wide."""
    codes = buffers.codes[split.feature]
    parent_active = buffers.active[parent_slot]
    parent_carried = buffers.carried[parent_slot]
    active, carried = buffers.active[slot], buffers.carried[slot]
    lowest = np.uint16(side * (split.threshold + 1))
    span = np.uint16(255 if side == RIGHT else split.threshold)
    probability = split.probability[side]
    other_probability = OFF if split.child_count[1 - side] else split.probability[1 - side]
    for lane in range(LANES):
        is_active = parent_active[lane]
        is_taken = is_active if np.uint16(codes[lane] - lowest) <= span else OFF
        value = np.uint16(parent_carried[lane] | (is_active ^ is_taken) & other_probability)
        active[lane] = is_taken
        carried[lane] = value
        buffers.leaf_values[lane] = value | is_taken & probability
