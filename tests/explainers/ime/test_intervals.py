import numpy as np
import pytest
from scipy import stats
from sklearn.naive_bayes import BernoulliNB

from explainers import Explainer, Forest
from explainers.ime.intervals import HALF_SAMPLE_COUNT, Replicates, approximate_t_quantile


def simulate_cohort(seed, row_count=400):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (row_count, 3))
    return X, rng.random(row_count) < 1 / (
        1 + np.exp(1.5 - 0.6 * X[:, 0] - 0.4 * X[:, 1] * X[:, 2])
    )


def test_t_quantile_matches_scipy():
    degrees = np.arange(3.0, 100)
    assert approximate_t_quantile(degrees) == pytest.approx(stats.t.ppf(0.95, degrees), rel=0.005)


@pytest.mark.parametrize("cohort_std", [0.7, 1.5, 5])
def test_coverage_holds_for_any_ratio_of_cohort_to_tree_variance(cohort_std):
    rng = np.random.default_rng(0)
    values = rng.normal(0, 2, (25 + HALF_SAMPLE_COUNT * 4, 4000))
    values[25:] += rng.normal(0, cohort_std, (HALF_SAMPLE_COUNT, 4000)).repeat(4, axis=0)
    margins = Replicates((1 / 25,) * 25, per_half_sample=4).compute_margin(values)
    errors = rng.normal(0, cohort_std, 4000) + values[:25].mean(axis=0)
    assert np.mean(abs(errors) < margins) == pytest.approx(0.9, abs=0.025)


def test_ranges_cover_the_mean_over_cohorts_90_percent_of_the_time():
    rows = np.indices((3, 3, 3)).reshape(3, -1).T
    actual = {"risk": [], "contributions": [], "alone": [], "interactions": []}
    for seed in range(30):
        explainer = Explainer(Forest(48), ranges=True, seed=seed).fit(*simulate_cohort(seed))
        batch = explainer.explain(rows)
        actual["risk"].append(batch.prediction_ranges)
        actual["contributions"].append(batch.ranges)
        actual["alone"].append(batch.alone_ranges)
        actual["interactions"].append(
            [[t.range for t in sorted(explanation.terms())] for explanation in batch]
        )

    for name, ranges in actual.items():
        low, high = np.moveaxis(np.array(ranges), -1, 0)
        truth = np.mean(low + high, axis=0) / 2
        assert 0.85 < np.mean((low <= truth) & (truth <= high)) < 0.96, name


def test_a_classifiers_range_matches_the_binomial_error_of_a_rate():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 2, (2000, 1)), rng.random(2000) < 0.3
    widths = [
        np.ptp(
            Explainer(BernoulliNB(), ranges=True, seed=seed)
            .fit(X, y)
            .explain([[1]])
            .prediction_ranges
        )
        for seed in range(5)
    ]
    assert np.mean(widths) == pytest.approx(
        2 * stats.t.ppf(0.95, 15) * np.sqrt(0.21 / 1000), rel=0.2
    )
