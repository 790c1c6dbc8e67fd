"""A tree's mean prediction when the features outside each subset come from a background.

Evaluating every combination of a subset and a background row would cost subsets times rows.
Instead, both descend the tree as index lists, which each split partitions.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explainers.backends.forest.kernels.growth import partition_items
from explainers.backends.forest.kernels.jit import kernel
from explainers.backends.forest.kernels.layout import LEFT, RIGHT, PackedTrees
from explainers.ime.coalitions import Floats, Masks


class PerturbationInputs(NamedTuple):
    masks: Masks  # (features, subsets)
    subsets: NDArray[np.uint32]
    codes: NDArray[np.uint8]  # (features, background rows)
    weights: Floats  # of those rows, summing to 1
    rows: NDArray[np.uint32]


def predict_perturbed(
    trees: PackedTrees,
    rows: NDArray[np.uint8],
    masks: Masks,
    background: NDArray[np.uint8],
    weights: Floats,
    totals: Floats,
) -> None:
    """Add to `totals`, shaped as for `predict_rows`. `packed_trees` must hold a single subset."""
    inputs = PerturbationInputs(
        np.array(masks.T, order="C"),
        np.arange(len(masks), dtype=np.uint32),
        np.array(background.T, order="C"),
        weights / weights.sum(),
        np.arange(len(background), dtype=np.uint32),
    )
    stack = np.empty((2 * trees.sizes[:, 1].max() + 3, 6), np.int64)
    for group_index, group in enumerate(trees.iter_groups()):
        for codes, total in zip(rows, totals[group_index % len(totals)], strict=True):
            traverse_perturbed(group.tree_count, group.splits, codes, inputs, total, stack)


@kernel
def traverse_perturbed(
    tree_count: int,
    splits: NDArray[Any],
    codes: NDArray[np.uint8],
    inputs: PerturbationInputs,
    total: Floats,
    stack: NDArray[np.int64],
) -> None:
    """Each stack frame is a side of a split, with the subsets and background rows that reach it."""
    for root in range(tree_count):
        top = push_frame(stack, 0, root, LEFT, 0, len(inputs.subsets), 0, len(inputs.rows))
        while top:
            top -= 1
            frame = stack[top]
            parent, side = splits[frame[0]], frame[1]
            first_subset, end_subset, first_row, end_row = frame[2], frame[3], frame[4], frame[5]
            subsets = inputs.subsets[first_subset:end_subset]
            rows = inputs.rows[first_row:end_row]
            if not parent.child_count[side]:
                add_leaf(parent.probability[side], subsets, rows, inputs.weights, total)
                continue
            index = parent.first_child + side * parent.child_count[LEFT]
            feature, threshold = splits[index].feature, splits[index].threshold
            row_side = RIGHT if codes[feature] > threshold else LEFT
            first_with_feature = first_subset + partition_items(subsets, inputs.masks[feature], 0)
            # Pushed first and so visited last: it reorders the rows that the other two partition.
            top = push_frame(
                stack, top, index, row_side, first_with_feature, end_subset, first_row, end_row
            )
            if first_with_feature > first_subset:
                middle = first_row + partition_items(rows, inputs.codes[feature], threshold)
                top = push_frame(
                    stack, top, index, LEFT, first_subset, first_with_feature, first_row, middle
                )
                top = push_frame(
                    stack, top, index, RIGHT, first_subset, first_with_feature, middle, end_row
                )


@kernel
def push_frame(
    stack: NDArray[np.int64],
    top: int,
    split: int,
    side: int,
    first_subset: int,
    end_subset: int,
    first_row: int,
    end_row: int,
) -> int:
    if first_subset == end_subset or first_row == end_row:
        return top
    frame = stack[top]
    frame[0], frame[1], frame[2], frame[3] = split, side, first_subset, end_subset
    frame[4], frame[5] = first_row, end_row
    return top + 1


@kernel
def add_leaf(
    probability: int,
    subsets: NDArray[np.uint32],
    rows: NDArray[np.uint32],
    weights: Floats,
    total: Floats,
) -> None:
    weight_sum = 0.0
    for row in rows:
        weight_sum += weights[row]
    for subset in subsets:
        total[subset] += weight_sum * probability
