"""Prediction for one row at a time.

A row visits about one split in eight, scattered over far more memory than the CPU cache. So the
traversal is breadth-first, prefetches splits, and has almost no data-dependent branches. That is
three times faster than a depth-first traversal.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.backends.forest.kernels.jit import kernel
from explainers.backends.forest.kernels.layout import LEFT, PROBABILITY_SCALE, RIGHT, PackedTrees
from explainers.jit import prefetch

Index = np.uint64  # unsigned, so that Numba adds no test for a negative index
PREFETCH_DISTANCE = Index(48)
UNROLLED_CHILDREN = 4
LEAVES_PER_PASS = 4_096  # with few subsets, one tree's queue would be too short to prefetch

# A mark packs the offset of a leaf's member list, a bit that is always set, and the leaf's value.
MARKED = PROBABILITY_SCALE + 1
OFFSET_SHIFT = 17


def predict_rows(trees: PackedTrees, rows: NDArray[np.uint8], totals: NDArray[np.uint32]) -> None:
    """Add each tree's leaf value to `totals`, of shape (replicates, rows, subsets).

    Group g adds to replicate `g % len(totals)`.
    """
    queue = np.empty(
        trees.sizes[:, 1].max() + int(PREFETCH_DISTANCE) + UNROLLED_CHILDREN, np.uint32
    )
    trees_per_pass = max(1, LEAVES_PER_PASS // totals.shape[2])
    marks = np.zeros(trees_per_pass * totals.shape[2] + 1, np.int64)
    traverse_rows(trees, trees_per_pass, rows, totals, queue, marks)


@kernel
def traverse_rows(
    trees: PackedTrees,
    trees_per_pass: int,
    rows: NDArray[np.uint8],
    totals: NDArray[np.uint32],
    queue: NDArray[np.uint32],
    marks: NDArray[np.int64],
) -> None:
    for group in range(len(trees.starts) - 1):
        start, end = trees.starts[group], trees.starts[group + 1]
        splits = trees.splits[start[1] : end[1]]
        members = trees.members[start[2] : end[2]]
        tree_count = end[0] - start[0]
        for first in range(0, tree_count, trees_per_pass):
            roots = range(first, min(first + trees_per_pass, tree_count))
            for row_index in range(len(rows)):
                leaf_total = mark_leaves(roots, splits, members, rows[row_index], queue, marks)
                add_marked_leaves(
                    members, marks, leaf_total, totals[group % len(totals), row_index]
                )


@kernel
def mark_leaves(
    roots: range,
    splits: NDArray[Any],
    members: NDArray[np.uint16],
    codes: NDArray[np.uint8],
    queue: NDArray[np.uint32],
    marks: NDArray[np.int64],
) -> int:
    """Mark where each of the row's leaves starts in the concatenation of their member lists."""
    for index, root in enumerate(roots):
        queue[index] = root
    head, tail, leaf_total = Index(0), Index(len(roots)), Index(0)
    while head < tail:
        split = splits[queue[head]]
        head += Index(1)
        prefetch(splits, queue[head + PREFETCH_DISTANCE])
        side = Index(codes[split.feature] > split.threshold)

        first_child = split.first_child + side * split.child_count[LEFT]
        for child in range(UNROLLED_CHILDREN):  # surplus entries are overwritten
            queue[tail + Index(child)] = first_child + Index(child)
        if split.child_count[side] > UNROLLED_CHILDREN:
            for child in range(UNROLLED_CHILDREN, split.child_count[side]):
                queue[tail + Index(child)] = first_child + Index(child)
        tail += split.child_count[side]

        prefetch(members, split.first_member[side])
        offset = np.int64(split.first_member[side]) - np.int64(leaf_total)
        marks[leaf_total] = (offset << OFFSET_SHIFT) + MARKED + split.probability[side]
        leaf_total = min(leaf_total + split.leaf_count[side], Index(len(marks) - 1))
    marks[leaf_total] = 0
    return np.int64(leaf_total)  # type: ignore[return-value]


@kernel
def add_marked_leaves(
    members: NDArray[np.uint16],
    marks: NDArray[np.int64],
    leaf_total: int,
    total: NDArray[np.uint32],
) -> None:
    """Add the leaf values in a single loop over all member lists, and clear `marks`."""
    mark = 0
    for index in range(leaf_total):
        mark = marks[index] or mark
        marks[index] = 0
        total[members[Index(index + (mark >> OFFSET_SHIFT))]] += mark & PROBABILITY_SCALE


def is_well_formed(trees: PackedTrees, n_features: int, n_subsets: int) -> bool:
    """Return whether a traversal stays in bounds and terminates. Other errors are not detected."""
    return bool(
        trees.sizes.min() > 0
        and trees.starts[-1, 1:].tolist() == [len(trees.splits), len(trees.members)]
        and int(trees.members.max()) < n_subsets
        and all(
            tree_count <= len(splits)
            and has_valid_links(
                tree_count, splits, len(members), n_features, np.zeros(len(splits), bool)
            )
            for tree_count, splits, members in trees.iter_groups()
        )
    )


@kernel
def has_valid_links(
    tree_count: int,
    splits: NDArray[Any],
    n_members: int,
    n_features: int,
    has_parent: NDArray[np.bool_],
) -> bool:
    """Check that roots have no parent and other splits at most one, so none is visited twice."""
    for split in splits:
        first = np.int64(split.first_child)
        end = first + split.child_count[LEFT] + split.child_count[RIGHT]
        if split.feature >= n_features or first < tree_count or end > len(splits):
            return False
        for side in range(2):
            if split.first_member[side] + split.leaf_count[side] > n_members:
                return False
        for child in range(first, end):
            if has_parent[child]:
                return False
            has_parent[child] = True
    return True
