import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier

from explainers.backends.forest.kernels import growth
from explainers.backends.forest.kernels.batch_prediction import pad_to_lanes, predict_batch
from explainers.backends.forest.kernels.layout import PROBABILITY_SCALE, PackedTrees
from explainers.backends.forest.kernels.row_prediction import is_well_formed, predict_rows
from explainers.backends.forest.kernels.split_search import (
    BootstrapSample,
    SubsetTable,
    pack_counts,
)
from explainers.ime.coalitions import enumerate_subsets


def grow_trees(codes, y, draw_counts, masks, max_features, min_leaf, key=0):
    columns = np.array(codes.T, np.uint8, order="C")
    row_indices = np.flatnonzero(draw_counts).astype(np.uint32)
    bin_counts = codes.max(axis=0).astype(np.int64) + 1
    sample = BootstrapSample(
        columns, bin_counts, pack_counts(draw_counts, y), row_indices, min_leaf
    )
    return PackedTrees.from_groups(
        [growth.grow_tree_group([(sample, key)], SubsetTable(np.array(masks), max_features))]
    )


def predict_probabilities(trees, codes, n_subsets):
    totals = np.zeros((1, len(codes), n_subsets), np.uint32)
    predict_rows(trees, codes.astype(np.uint8), totals)
    return totals[0] / PROBABILITY_SCALE


def draw_rows(seed, row_count, features, level_count):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, level_count, (row_count, features))
    y = (rng.random(row_count) < (codes[:, 0] + 1) / (level_count + 1)).astype(np.int64)
    return codes, y, rng


@pytest.mark.parametrize("level_count", [2, 7, 256])
def test_trees_match_scikit_learn_without_randomness_or_ties(level_count):
    codes, y, rng = draw_rows(level_count, 500, 4, level_count)
    draw_counts = rng.integers(0, 1000, 500) * (rng.random(500) < 0.8)  # varied, so nothing ties
    masks, test_codes = enumerate_subsets(4, 4)[1:], rng.integers(0, level_count, (300, 4))
    actual = predict_probabilities(
        grow_trees(codes, y, draw_counts, masks, masks.sum(axis=1), 25), test_codes, len(masks)
    )

    for column, mask in enumerate(masks):
        tree = DecisionTreeClassifier(min_samples_leaf=25).fit(codes[:, mask], y, draw_counts)
        assert_allclose(actual[:, column], tree.predict_proba(test_codes[:, mask])[:, 1], atol=1e-5)


@settings(max_examples=40)
@given(
    st.integers(0, 99), st.integers(2, 150), st.integers(1, 7), st.integers(1, 6), st.integers(1, 9)
)
def test_tree_is_independent_of_other_subsets_and_features(
    seed, row_count, n, level_count, min_leaf
):
    codes, y, rng = draw_rows(seed, row_count, n, level_count)
    draw_counts = np.bincount(rng.integers(row_count, size=row_count), minlength=row_count)
    masks = enumerate_subsets(n, n)
    max_features = np.sqrt(masks.sum(axis=1)).astype(np.int64)
    trees = grow_trees(codes, y, draw_counts, masks, max_features, min_leaf, seed)
    assert is_well_formed(trees, n, len(masks))

    index = rng.integers(len(masks))
    masked_codes = codes * masks[index]
    single_tree = grow_trees(
        masked_codes, y, draw_counts, masks[[index]], max_features[[index]], min_leaf, seed
    )
    assert_array_equal(
        predict_probabilities(trees, codes, len(masks))[:, index],
        predict_probabilities(single_tree, masked_codes, 1)[:, 0],
    )


@settings(max_examples=40)
@given(
    st.integers(0, 99),
    st.integers(1, 300),
    st.integers(1, 6),
    st.sampled_from([1, 2, 5, 256]),
    st.integers(1, 9),
)
def test_batch_prediction_matches_row_prediction(seed, row_count, n, level_count, min_leaf):
    codes, y, rng = draw_rows(seed, row_count, n, level_count)
    masks = enumerate_subsets(n, n)
    max_features = np.sqrt(masks.sum(axis=1)).astype(np.int64)
    trees = grow_trees(codes, y, rng.integers(1, 3, row_count), masks, max_features, min_leaf, seed)
    totals = np.zeros((1, len(masks), pad_to_lanes(row_count)), np.uint32)
    predict_batch(trees, codes.astype(np.uint8), totals)

    assert_array_equal(
        totals[0].T[:row_count] / PROBABILITY_SCALE, predict_probabilities(trees, codes, len(masks))
    )


def test_split_search_skips_constant_features():
    codes = np.zeros((40, 9), np.int64)
    codes[20:, 4] = 1
    for key in range(10):
        trees = grow_trees(
            codes, codes[:, 4], np.ones(40, np.int64), [[True] * 9], np.array([1]), 1, key
        )
        assert_array_equal(predict_probabilities(trees, codes, 1)[:, 0], codes[:, 4])


def test_tree_is_regrown_when_the_buffers_are_too_small(monkeypatch):
    codes, y, _ = draw_rows(0, 300, 5, 20)
    masks = enumerate_subsets(5, 5)
    arguments = codes, y, np.ones(300, np.int64), masks, np.full(len(masks), 2), 1
    expected = grow_trees(*arguments)
    monkeypatch.setattr(growth, "INITIAL_CAPACITY", 16)
    regrown = grow_trees(*arguments)

    assert_array_equal(regrown.splits, expected.splits)
    assert_array_equal(regrown.members, expected.members)
