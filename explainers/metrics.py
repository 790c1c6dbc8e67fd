"""How well risks match outcomes, for patients who carry censoring weights.

Intervals are 95%, from each patient's influence on the figure (DeLong's method for the AUC, the
sandwich estimator for calibration). They take the weights as given.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import brentq
lazy from statsmodels.genmod.families import Binomial
lazy from statsmodels.genmod.generalized_linear_model import GLM
lazy from statsmodels.stats.proportion import proportion_confint

from explainers.explained import Frozen

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

Z_95 = 1.959964
SMALLEST_RISK = 0.001  # a risk of exactly 0 or 1 has no log-odds


class Estimate(Frozen):
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Predicted:
    """Patients whose outcome is known, with the risks that a model gave them."""

    risks: Floats
    events: Flags
    weights: Floats

    def among(self, rows: Flags) -> Self:
        return type(self)(self.risks[rows], self.events[rows], self.weights[rows])

    def mean(self, values: Floats | Flags) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def has_both_outcomes(self) -> bool:
        return bool(self.events.any() and not self.events.all())


def auc(patients: Predicted) -> Estimate | None:
    """The chance that a patient with the event has a higher risk than one without; ties halve."""
    if not patients.has_both_outcomes:
        return None
    _, rank = np.unique(patients.risks, return_inverse=True)
    cases = patients.weights * patients.events
    controls = patients.weights * ~patients.events
    cases, controls = cases / cases.sum(), controls / controls.sum()
    controls_below = _share_below(rank, controls)
    cases_above = 1 - _share_below(rank, cases)
    value = float(np.clip(cases @ controls_below, 0, 1))
    influence = cases * (controls_below - value) + controls * (cases_above - value)
    # A perfect ranking leaves no spread to measure, yet few patients cannot make it certain.
    if np.linalg.norm(influence) < 1e-9 and value != 0.5:
        return _estimate_proportion(value, min(_effective_size(cases), _effective_size(controls)))
    return _within_unit(value, float(np.linalg.norm(influence)))


def brier(patients: Predicted) -> Estimate:
    """The mean squared difference between risk and outcome."""
    losses = (patients.risks - patients.events) ** 2
    value = patients.mean(losses)
    influence = patients.weights * (losses - value) / patients.weights.sum()
    return _within_unit(value, float(np.linalg.norm(influence)))


def accuracy(patients: Predicted) -> Estimate:
    """How often the likelier outcome is the true one."""
    right = (patients.risks > 0.5) == patients.events
    return _estimate_proportion(patients.mean(right), _effective_size(patients.weights))


def event_rate(patients: Predicted) -> Estimate:
    return _estimate_proportion(patients.mean(patients.events), _effective_size(patients.weights))


def calibration_slope(patients: Predicted) -> Estimate | None:
    """1 is ideal; below 1 the risks are too extreme, above 1 too timid."""
    log_odds = _log_odds(np.clip(patients.risks, SMALLEST_RISK, 1 - SMALLEST_RISK))
    cases, controls = log_odds[patients.events], log_odds[~patients.events]
    if (
        not patients.has_both_outcomes
        or cases.min() >= controls.max()
        or controls.min() >= cases.max()
    ):
        return None  # the risks separate the outcomes, so the slope is infinite
    return _fit_last_coefficient(patients, np.column_stack([np.ones_like(log_odds), log_odds]))


def calibration_intercept(patients: Predicted) -> Estimate | None:
    """0 is ideal; above 0 the risks are too low overall. The slope is held at 1."""
    log_odds = _log_odds(np.clip(patients.risks, SMALLEST_RISK, 1 - SMALLEST_RISK))
    if not patients.has_both_outcomes:
        return None
    # From another start, the GLM's iteration diverges when the risks are far too low or high.
    root = brentq(lambda x: patients.mean(_probability(log_odds + x) - patients.events), -50, 50)
    return _fit_last_coefficient(patients, np.ones((len(log_odds), 1)), log_odds, start=root)


def net_benefit(patients: Predicted, threshold: float) -> float:
    """True positives per patient, less false positives priced at the threshold's odds."""
    gains = np.where(patients.events, 1, -threshold / (1 - threshold))
    return patients.mean(gains * (patients.risks >= threshold))


def _share_below(rank: NDArray[np.intp], shares: Floats) -> Floats:
    at_rank = np.bincount(rank, shares)
    return np.asarray((np.cumsum(at_rank) - at_rank / 2)[rank], np.float64)


def _effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _estimate_proportion(value: float, sample_size: float) -> Estimate:
    """With Wilson's interval, which has a positive width at 0 and 1."""
    low, high = proportion_confint(min(value, 1) * sample_size, sample_size, method="wilson")
    return Estimate(value=value, low=low, high=high)


def _within_unit(value: float, error: float) -> Estimate:
    """An interval taken on the log-odds scale, so that it stays between 0 and 1."""
    if not 0 < value < 1:
        return Estimate(value=value, low=value, high=value)
    reach = Z_95 * error / (value * (1 - value))
    low, high = _probability(_log_odds(np.array(value)) + np.array([-reach, reach]))
    return Estimate(value=value, low=low, high=high)


def _log_odds(risks: Floats) -> Floats:
    return np.asarray(np.log(risks / (1 - risks)))


def _probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def _fit_last_coefficient(
    patients: Predicted, design: Floats, offset: Floats | None = None, start: float = 0
) -> Estimate | None:
    """Fit a weighted logistic regression from `start`. Returns None if it does not converge."""
    model = GLM(patients.events * 1.0, design, Binomial(), offset, var_weights=patients.weights)
    with np.errstate(all="ignore"):  # nearly separated outcomes give a fitted risk of 0 or 1
        result = model.fit(np.full(design.shape[1], start), cov_type="HC0")
        low, high = result.conf_int()[-1]
    if not (result.converged and np.isfinite(high - low)):
        return None
    return Estimate(value=result.params[-1], low=low, high=high)
