"""Growing one tree for all subsets at once.

A node's random order of the features depends only on its path. So a subset's tree is that of an
ordinary random forest, and is independent of the other subsets that are grown with it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explainers.backends.forest.kernels.jit import kernel
from explainers.backends.forest.kernels.layout import (
    LEFT,
    MEMBER,
    PROBABILITY_SCALE,
    RIGHT,
    SPLIT,
    TreeGroup,
)
from explainers.backends.forest.kernels.split_search import (
    LEAF,
    BootstrapSample,
    SplitSearch,
    SubsetTable,
    choose_split,
    get_draw_count,
    get_event_count,
    hash_key,
    initialize_node,
    may_split,
)

# A split that has been chosen, and whose two sides are still to be grown.
TASK = np.dtype(
    [
        ("split", "i8"),
        ("first_row", "i8"),
        ("end_row", "i8"),
        ("first_member", "i8"),
        ("end_member", "i8"),
        ("packed_counts", "i8", 2),
        ("key", "u8"),
    ]
)
SPLITS, MEMBERS, PENDING_TASKS = 0, 1, 2
INITIAL_CAPACITY = 1 << 21


class GrowthBuffers(NamedTuple):
    splits: NDArray[Any]
    members: NDArray[np.uint16]
    pending: NDArray[Any]  # a stack of TASK; the last element holds the current task
    used: NDArray[np.int64]  # the used length of each of those three arrays
    scratch: NDArray[np.uint16]


def grow_tree_group(
    samples: Sequence[tuple[BootstrapSample, int]], subsets: SubsetTable
) -> TreeGroup:
    """Grow a tree from each bootstrap sample and its random key."""
    n_subsets, n_features = subsets.masks.shape
    search = SplitSearch.allocate(n_subsets, n_features)
    max_capacity = (
        sum(n_subsets * (len(sample.row_indices) + 2) for sample, _ in samples) + 2 * n_features
    )
    capacity = min(max_capacity, INITIAL_CAPACITY)
    while True:
        buffers = GrowthBuffers(
            np.empty(capacity, SPLIT),
            np.empty(2 * capacity, MEMBER),
            np.empty(capacity // 64 + 64 * n_features, TASK),
            np.array([len(samples), 0, 0]),
            np.empty(n_subsets, MEMBER),
        )
        if all(
            grow_tree(sample, subsets, search, buffers, root, np.uint64(key))
            for root, (sample, key) in enumerate(samples)
        ):
            break
        capacity *= 4
    splits = buffers.splits[: buffers.used[SPLITS]]
    members = buffers.members[: buffers.used[MEMBERS]]
    return TreeGroup(len(samples), splits, members)


@kernel
def grow_tree(
    sample: BootstrapSample,
    subsets: SubsetTable,
    search: SplitSearch,
    buffers: GrowthBuffers,
    root: int,
    key: np.uint64,
) -> bool:
    """Return False if `buffers` are too small for the tree."""
    n_subsets, n_features = subsets.masks.shape
    if not has_capacity(buffers, n_subsets, n_features):
        return False
    initialize_root(sample, n_subsets, buffers, root, key)
    while buffers.used[PENDING_TASKS]:
        if not has_capacity(buffers, n_subsets, n_features):
            return False
        buffers.used[PENDING_TASKS] -= 1
        buffers.pending[-1] = buffers.pending[buffers.used[PENDING_TASKS]]
        grow_sides(sample, subsets, search, buffers, buffers.pending[-1])
    return True


@kernel
def has_capacity(buffers: GrowthBuffers, n_subsets: int, n_features: int) -> bool:
    """Return whether `buffers` can hold both sides of one more split."""
    return bool(
        buffers.used[SPLITS] + 2 * n_features <= len(buffers.splits)
        and buffers.used[MEMBERS] + n_subsets <= len(buffers.members)
        and buffers.used[PENDING_TASKS] + 2 * n_features < len(buffers.pending)
    )


@kernel
def initialize_root(
    sample: BootstrapSample, n_subsets: int, buffers: GrowthBuffers, root: int, key: np.uint64
) -> None:
    """Start with a split that sends every row, in every subset, to its left."""
    first = buffers.used[MEMBERS]
    for subset in range(n_subsets):
        buffers.members[first + subset] = subset
    buffers.used[MEMBERS] += n_subsets
    buffers.splits[root].feature, buffers.splits[root].threshold = 0, 255
    task = buffers.pending[0]
    task.split, task.key = root, key
    task.first_row, task.end_row = 0, len(sample.row_indices)
    task.first_member, task.end_member = first, first + n_subsets
    task.packed_counts[LEFT], task.packed_counts[RIGHT] = sample.packed_counts.sum(), 0
    buffers.used[PENDING_TASKS] = 1


@kernel
def grow_sides(
    sample: BootstrapSample,
    subsets: SubsetTable,
    search: SplitSearch,
    buffers: GrowthBuffers,
    task: Any,
) -> None:
    split = buffers.splits[task.split]
    split.first_child = buffers.used[SPLITS]
    members = buffers.members[task.first_member : task.end_member]
    middle = -1
    for side in range(2):
        packed_count = task.packed_counts[side]
        split.probability[side] = round(
            PROBABILITY_SCALE * get_event_count(packed_count) / max(get_draw_count(packed_count), 1)
        )
        split.child_count[side] = 0
        split.leaf_count[side], split.first_member[side] = len(members), task.first_member
        if not may_split(packed_count, sample.min_leaf):
            continue
        if middle < 0:
            row_indices = sample.row_indices[task.first_row : task.end_row]
            middle = task.first_row + partition_items(
                row_indices, sample.codes[split.feature], split.threshold
            )
        first, end = (task.first_row, middle) if side == LEFT else (middle, task.end_row)
        key = hash_key(task.key, 256 + 2 * split.feature + side)
        initialize_node(search, key)
        for index, subset in enumerate(members):
            masks, max_features = subsets.masks[subset], subsets.max_features[subset]
            search.choices[index] = choose_split(
                sample, sample.row_indices[first:end], packed_count, search, masks, max_features
            )
            search.counts[search.choices[index]] += 1
        if search.counts[LEAF] < len(members):
            sort_members(search, buffers, members, split, side)
            add_children(search, buffers, split, side, first, end, packed_count, key)


@kernel
def partition_items(items: NDArray[Any], codes: NDArray[Any], threshold: int) -> int:
    """Move the items whose code is at most the threshold to the front, and count them."""
    left_count = np.uint64(0)
    for index in range(len(items)):
        item = items[index]
        items[index] = items[left_count]
        items[left_count] = item
        left_count += np.uint64(codes[item] <= threshold)  # branchless, to avoid mispredictions
    return np.int64(left_count)  # type: ignore[return-value]


@kernel
def sort_members(
    search: SplitSearch, buffers: GrowthBuffers, members: NDArray[np.uint16], split: Any, side: int
) -> None:
    """Counting-sort the node's subsets by choice, leaving each choice's end offset in `counts`.

    A member list is only permuted in place, so a node shares its split's list unless the other side
    already depends on that list's order.
    """
    split.leaf_count[side] = search.counts[LEAF]
    if side == RIGHT and split.child_count[LEFT]:
        split.first_member[side] = buffers.used[MEMBERS]
        buffers.used[MEMBERS] += len(members)
    start = split.first_member[side]
    for choice in range(len(search.counts)):
        search.counts[choice], start = start, start + search.counts[choice]
    for index in range(len(members)):
        buffers.scratch[index] = members[index]
    for index in range(len(members)):
        buffers.members[search.counts[search.choices[index]]] = buffers.scratch[index]
        search.counts[search.choices[index]] += 1


@kernel
def add_children(
    search: SplitSearch,
    buffers: GrowthBuffers,
    split: Any,
    side: int,
    first_row: int,
    end_row: int,
    packed_count: int,
    key: np.uint64,
) -> None:
    """Add one child split for each feature that some subset chose."""
    for index in range(len(search.scores)):
        if search.counts[index] == search.counts[index + 1]:
            continue
        child = buffers.splits[buffers.used[SPLITS]]
        task = buffers.pending[buffers.used[PENDING_TASKS]]
        child.feature, child.threshold = search.order[index], search.thresholds[index]
        task.split, task.key = buffers.used[SPLITS], key
        task.first_row, task.end_row = first_row, end_row
        task.first_member, task.end_member = search.counts[index], search.counts[index + 1]
        task.packed_counts[LEFT] = search.left_counts[index]
        task.packed_counts[RIGHT] = packed_count - search.left_counts[index]
        split.child_count[side] += 1
        buffers.used[SPLITS] += 1
        buffers.used[PENDING_TASKS] += 1
