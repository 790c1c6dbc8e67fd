import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
lazy from shapiq import KernelSHAP

from explainers.ime import sampling
from explainers.ime.coalitions import count_subsets, enumerate_subsets, find_masks
from explainers.ime.designs import build_exact_design
from explainers.ime.sampling import build_sampled_design, get_min_budget


def predict_logistic(masks):
    """Return predictions for 20 rows of a logistic model, which has interactions of every order."""
    coefficients = np.random.default_rng(0).normal(size=(20, masks.shape[1]))
    return 1 / (1 + np.exp(0.5 - coefficients @ masks.T))


def compute_rms(values):
    return np.sqrt(np.mean(np.square(values)))


@settings(max_examples=25)
@given(st.integers(6, 100), st.integers(0, 20), st.integers(0, 9))
def test_sampled_design_respects_the_budget_sums_exactly_and_is_exact_for_pairs(
    n, extra_budget, seed
):
    budget = get_min_budget(n) + extra_budget
    design, rng = build_sampled_design(n, budget, seed), np.random.default_rng(seed)
    masks, exact_count = design.masks, count_subsets(n, 2)

    assert budget - 1 <= len(masks) - exact_count <= budget
    assert_array_equal(find_masks(masks, masks), np.arange(len(masks)))
    assert_array_equal(masks[:exact_count], enumerate_subsets(n, 2))
    noise = rng.random(len(masks))
    assert (noise @ design.weights).sum() == pytest.approx(noise[-1] - noise[0], abs=1e-12)
    terms = np.triu(rng.normal(size=(n, n)))
    predictions = (masks @ terms * masks).sum(axis=1)
    assert_allclose(predictions @ design.weights, (terms + terms.T).sum(axis=0) / 2, atol=1e-8)
    assert design.estimate_sampling_errors(predictions[None]).max() < 1e-8


def test_budget_that_covers_all_subsets_is_exact():
    assert build_sampled_design(6, 64 - count_subsets(6, 2), 0) is build_exact_design(6)


@pytest.mark.parametrize(("budget", "cuts_per_fit"), [(150, 2200), (601, 2200), (600, 120)])
def test_estimated_sampling_error_matches_the_actual_error(budget, cuts_per_fit, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_CUTS_PER_FIT", cuts_per_fit)
    exact = predict_logistic(build_exact_design(12).masks) @ build_exact_design(12).weights
    designs = [build_sampled_design.__wrapped__(12, budget, seed) for seed in range(8)]
    actual_error = compute_rms(
        [predict_logistic(design.masks) @ design.weights - exact for design in designs]
    )
    estimated_error = compute_rms(
        [design.estimate_sampling_errors(predict_logistic(design.masks)) for design in designs]
    )

    assert actual_error < 0.1 * compute_rms(exact)
    assert 0.7 < estimated_error / actual_error < 1.6


def test_the_error_is_below_kernel_shaps_at_the_same_budget():
    masks = enumerate_subsets(11, 11)
    predictions = predict_logistic(masks)
    exact, design = (
        predictions @ build_exact_design(11).weights,
        build_sampled_design(11, 400 - count_subsets(11, 2), 0),
    )
    reference = []
    for seed, row in enumerate(predictions):
        approximator = KernelSHAP(n=11, pairing_trick=True, random_state=seed)
        values = approximator.approximate(
            400, lambda coalitions, r=row: r[find_masks(coalitions > 0, masks)] - r[0]
        )
        reference.append([values[(feature,)] for feature in range(11)])

    assert compute_rms(predict_logistic(design.masks) @ design.weights - exact) < 0.7 * compute_rms(
        reference - exact
    )
