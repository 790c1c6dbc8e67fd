"""Choosing a split at one node, for every subset that reaches it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explainers.backends.forest.kernels.jit import kernel

# Three counts (distinct rows, draws, events) are packed in one int64, so one addition updates all.
COUNT_BITS = 21
MAX_COUNT = (1 << COUNT_BITS) - 1

UNSCORED, CONSTANT, UNSPLITTABLE = -3.0, -2.0, -1.0  # any real split scores 0 or more
LEAF = 0  # a choice is LEAF, or 1 + the chosen feature's index in the node's order


class BootstrapSample(NamedTuple):
    """One tree's bootstrap sample, with rows that have equal codes merged into one unique row."""

    codes: NDArray[np.uint8]  # (features, unique rows)
    bin_counts: NDArray[np.int64]  # (features,)
    packed_counts: NDArray[np.int64]  # (unique rows,)
    row_indices: NDArray[np.uint32]  # the drawn unique rows, partitioned in place by node
    min_leaf: int  # in distinct training rows, as in scikit-learn


class SubsetTable(NamedTuple):
    masks: NDArray[np.bool_]  # (subsets, features)
    max_features: NDArray[np.int64]  # (subsets,): the number of features compared per node


class SplitSearch(NamedTuple):
    """Scratch arrays. The first four are indexed by the node's random order of the features."""

    order: NDArray[np.int64]
    scores: NDArray[np.float64]
    thresholds: NDArray[np.int64]
    left_counts: NDArray[np.int64]
    histogram: NDArray[np.int64]
    choices: NDArray[np.uint8]  # for each subset at the node
    counts: NDArray[np.int64]  # the number of subsets that made each choice

    @classmethod
    def allocate(cls, n_subsets: int, n_features: int) -> SplitSearch:
        order, thresholds, left_counts, counts = np.zeros((4, n_features + 1), np.int64)
        scores, histogram = np.zeros(n_features), np.zeros(256, np.int64)
        choices = np.zeros(n_subsets, np.uint8)
        return cls(order, scores, thresholds, left_counts, histogram, choices, counts)


def pack_counts(draws: NDArray[np.int64], events: NDArray[np.int64]) -> NDArray[np.int64]:
    """Pack, for each row, whether it was drawn, its draw count, and its draw count as an event."""
    packed_counts: NDArray[np.int64] = (
        (draws > 0) + (draws << COUNT_BITS) + (draws * events << 2 * COUNT_BITS)
    )
    return packed_counts


@kernel
def get_row_count(packed_count: int) -> int:
    return packed_count & MAX_COUNT


@kernel
def get_draw_count(packed_count: int) -> int:
    return packed_count >> COUNT_BITS & MAX_COUNT


@kernel
def get_event_count(packed_count: int) -> int:
    return packed_count >> 2 * COUNT_BITS


@kernel
def may_split(packed_count: int, min_leaf: int) -> bool:
    is_impure = 0 < get_event_count(packed_count) < get_draw_count(packed_count)
    return get_row_count(packed_count) >= 2 * min_leaf and is_impure


@kernel
def hash_key(key: np.uint64, salt: int) -> np.uint64:
    """SplitMix64 (Steele et al. 2014)."""
    key += np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return key ^ key >> np.uint64(31)


@kernel
def initialize_node(search: SplitSearch, key: np.uint64) -> None:
    """Shuffle the features by the node's `key`, and reset the scores and counts."""
    order = search.order
    for index in range(len(search.scores)):
        swap_index = (hash_key(key, index) >> np.uint64(32)) * np.uint64(index + 1) >> np.uint64(32)
        order[index] = order[swap_index]
        order[swap_index] = index
    search.scores[:] = UNSCORED
    search.counts[:] = 0


@kernel
def score_feature(
    sample: BootstrapSample,
    row_indices: NDArray[np.uint32],
    packed_count: int,
    search: SplitSearch,
    index: int,
) -> None:
    """Find the feature's best threshold by the Gini index."""
    feature = search.order[index]
    codes, histogram = sample.codes[feature], search.histogram
    for row_index in row_indices:
        histogram[codes[row_index]] += sample.packed_counts[row_index]

    best_score, left, previous_code = CONSTANT, 0, 0
    for code in range(sample.bin_counts[feature]):
        count = histogram[code]
        if count == 0:
            continue
        histogram[code] = 0
        if left:
            score = score_split(left, packed_count - left, sample.min_leaf)
            if score > best_score:
                best_score = score
                search.thresholds[index] = (previous_code + code) // 2
                search.left_counts[index] = left
        left += count
        previous_code = code
    search.scores[index] = best_score


@kernel
def score_split(left: int, right: int, min_leaf: int) -> float:
    """Return a score that increases as the Gini impurity of the two sides decreases."""
    if min(get_row_count(left), get_row_count(right)) < min_leaf:
        return UNSPLITTABLE
    left_score = get_event_count(left) ** 2 / get_draw_count(left)
    return left_score + get_event_count(right) ** 2 / get_draw_count(right)


@kernel
def choose_split(
    sample: BootstrapSample,
    row_indices: NDArray[np.uint32],
    packed_count: int,
    search: SplitSearch,
    masks: NDArray[np.bool_],
    max_features: int,
) -> int:
    """Choose among the subset's first `max_features` features, or more while all are constant."""
    choice, best_score = LEAF, CONSTANT
    for index in range(len(masks)):
        if not masks[search.order[index]]:
            continue
        if search.scores[index] == UNSCORED:
            score_feature(sample, row_indices, packed_count, search, index)
        if search.scores[index] > best_score:
            choice, best_score = index + 1, search.scores[index]
        max_features -= 1
        if max_features <= 0 and best_score > CONSTANT:
            break
    return choice if best_score > UNSPLITTABLE else LEAF
