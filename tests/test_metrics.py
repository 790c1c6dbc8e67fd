import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, brier_score_loss, confusion_matrix, roc_auc_score

from explainers import metrics
from explainers.metrics import Predicted


def simulated(seed, size=400, slope=0.8):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.5, 1.2, size)
    events = rng.random(size) < expit(slope * log_odds)
    return Predicted(expit(log_odds), events, rng.uniform(1, 3, size) + events)


patient = st.tuples(st.sampled_from([0, 0.1, 0.25, 0.5, 0.7, 1]), st.booleans(), st.floats(0.1, 20))


@given(st.lists(patient, min_size=1, max_size=30))
def test_weighted_scores_match_scikit_learn_with_ties(rows):
    risks, events, weights = map(np.array, zip(*rows, strict=True))
    patients = Predicted(risks.astype(float), events, weights)
    brier, accuracy, auc = (
        metrics.brier(patients),
        metrics.accuracy(patients),
        metrics.auc(patients),
    )
    assert brier.value == pytest.approx(
        brier_score_loss(events, risks, sample_weight=weights, labels=[False, True])
    )
    assert accuracy.value == pytest.approx(
        accuracy_score(events, risks > 0.5, sample_weight=weights)
    )
    if len(set(events)) == 2:
        assert auc.value == pytest.approx(roc_auc_score(events, risks, sample_weight=weights))
    else:
        assert auc is None
    for estimate in filter(None, [brier, accuracy, auc]):
        assert 0 <= estimate.low <= estimate.value + 1e-9 <= estimate.high + 2e-9 <= 1 + 3e-9
    for estimate in (metrics.calibration_slope(patients), metrics.calibration_intercept(patients)):
        assert estimate is None or np.isfinite([estimate.low, estimate.high]).all()


def test_calibration_slope_is_scikit_learns_weighted_coefficient():
    patients = simulated(0)
    fitted = LogisticRegression(alpha=0, tol=1e-10).fit(
        logit(patients.risks)[:, None], patients.events, sample_weight=patients.weights
    )
    assert metrics.calibration_slope(patients).value == pytest.approx(fitted.coef_[0, 0], abs=1e-5)


def test_calibration_intercept_makes_the_mean_risk_the_event_rate():
    patients = simulated(1)
    shifted = expit(logit(patients.risks) + metrics.calibration_intercept(patients).value)
    assert patients.mean(shifted) == pytest.approx(patients.mean(patients.events))


def test_calibration_intercept_converges_when_the_risks_are_far_too_low():
    patients = Predicted(np.full(10, 0.001), np.arange(10) < 5, np.ones(10))
    assert metrics.calibration_intercept(patients).value == pytest.approx(-logit(0.001))


def test_no_slope_where_risks_are_constant_or_separate_the_outcomes():
    events = np.array([False, False, True, True])
    for risks in ([0.4] * 4, [0.1, 0.2, 0.8, 0.9]):
        assert metrics.calibration_slope(Predicted(np.array(risks), events, np.ones(4))) is None


def test_a_perfect_ranking_of_few_patients_is_not_called_certain():
    patients = Predicted(np.arange(10) / 10, np.arange(10) > 4, np.ones(10))
    assert metrics.auc(patients).value == pytest.approx(1)
    assert metrics.auc(patients).low < 0.7


def test_net_benefit_follows_the_confusion_matrix():
    patients = simulated(2)
    (_, false), (_, true) = confusion_matrix(
        patients.events, patients.risks >= 0.3, sample_weight=patients.weights, normalize="all"
    )
    assert metrics.net_benefit(patients, 0.3) == pytest.approx(true - false * 0.3 / 0.7)


@pytest.mark.parametrize(
    "metric",
    ["auc", "brier", "accuracy", "event_rate", "calibration_slope", "calibration_intercept"],
)
def test_intervals_cover_about_95_in_100(metric):
    measure = getattr(metrics, metric)
    truth = measure(simulated(0, size=200_000)).value
    estimates = [measure(simulated(seed)) for seed in range(1, 301)]
    assert 0.91 <= np.mean([e.low <= truth <= e.high for e in estimates]) <= 0.985
