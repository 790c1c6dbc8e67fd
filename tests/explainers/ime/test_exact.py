from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
lazy from shapiq import ExactComputer

from explainers.ime.coalitions import count_subsets, enumerate_subsets, find_masks
from explainers.ime.designs import build_exact_design, build_explain_design
from explainers.ime.interactions import compute_interactions, list_subset_members

SEEDS = st.integers(0, 1000)


def draw_predictions(n_features, seed):
    return np.random.default_rng(seed).random(2**n_features)


@given(st.integers(1, 9), SEEDS)
def test_eq_5_equals_eq_6_and_sums_to_the_prediction_minus_the_prior(n, seed):
    predictions, design = draw_predictions(n, seed), build_exact_design(n)
    masks, terms = design.masks[1:], compute_interactions(predictions, n, n)[1:]
    expected = terms / masks.sum(axis=1) @ masks

    assert_allclose(predictions @ design.weights, expected, atol=1e-11)
    assert (predictions @ design.weights).sum() == pytest.approx(
        predictions[-1] - predictions[0], abs=1e-12
    )


@given(st.integers(1, 5), st.integers(1, 5), SEEDS)
def test_interactions_follow_the_recursion_of_eq_4(n, order, seed):
    predictions = draw_predictions(n, seed)[: count_subsets(n, order)]
    expected = {}
    for subset, prediction in zip(list_subset_members(n, order), predictions, strict=True):
        proper_subsets = (
            part for size in range(len(subset)) for part in combinations(subset, size)
        )
        expected[subset] = prediction - sum(expected[part] for part in proper_subsets)

    assert_allclose(
        compute_interactions(predictions, n, order), list(expected.values()), atol=1e-12
    )


def test_contributions_and_interactions_match_shapiq():
    predictions, design = draw_predictions(6, 0), build_exact_design(6)
    reference = ExactComputer(
        n_players=6,
        game=lambda masks: (
            predictions[find_masks(masks.astype(bool), design.masks)] - predictions[0]
        ),
    )
    shapley, moebius = reference("SV", order=1), reference("Moebius", order=6)

    assert_allclose(
        predictions @ design.weights, [shapley[(index,)] for index in range(6)], atol=1e-12
    )
    expected = [moebius[subset] for subset in list_subset_members(6, 6)[1:]]
    assert_allclose(compute_interactions(predictions, 6, 6)[1:], expected, atol=1e-12)


@given(st.integers(1, 6), SEEDS)
def test_explain_is_the_loss_from_leaving_one_feature_out(n, seed):
    predictions, design = draw_predictions(n, seed), build_explain_design(n)
    without_one = predictions[find_masks(~np.eye(n, dtype=bool), enumerate_subsets(n, n))]
    assert_allclose(
        predictions[find_masks(design.masks, enumerate_subsets(n, n))] @ design.weights,
        predictions[-1] - without_one,
    )


def test_pairwise_interactions_of_100_features_need_only_singles_and_pairs():
    masks = enumerate_subsets(100, 2)
    terms = compute_interactions(0.3 * masks[:, 7] * masks[:, 93] + 0.1 * masks[:, 7], 100, 2)
    actual = {
        subset: term
        for subset, term in zip(list_subset_members(100, 2), terms, strict=True)
        if term
    }
    assert actual == pytest.approx({(7,): 0.1, (7, 93): 0.3})
