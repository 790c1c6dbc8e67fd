"""Finding a model's own patients in a validation cohort, from level codes and outcomes alone.

A model stores no ids, and banded patients are often equal by chance. If two cohorts are
independent samples, each combination of values is divided between them at random. Shared patients
make that division more even than chance allows. Cohorts from different populations only make it
less even, so they raise no false alarm.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from explainers.cohorts.cohort import Cohort
from explainers.errors import Refusal

type Counts = NDArray[np.intp]
type Statistic = Callable[[Counts, Counts], NDArray[np.float64]]

SIGNIFICANCE = 5e-4  # for each Chernoff bound, which overstates a p-value about tenfold
MAX_CHANCE_MATCH_FRACTION = 0.1  # of own patients who equal another, if matches are to identify
MIN_CONTAINED_FRACTION = 0.99
_TILTS = np.geomspace(0.01, 30, 24)


class OwnPatientsError(Refusal):
    """A validation file has the model's own patients, and no others that can be told from them."""


def flag_own_patients(own: Cohort, other: Cohort) -> NDArray[np.bool_]:
    """Return which rows of `other` to leave out. Raise if that cannot give an honest remainder."""
    own = own.select_rows(~own.is_copy)
    value_codes = _encode_values(own, other)
    statuses = [np.where(cohort.weights > 0, cohort.y, 2) for cohort in (own, other)]
    outcome_codes = pd.factorize(3 * value_codes + np.concatenate(statuses))[0]
    own_count = len(own.y)
    # Without the outcome too, since follow-up may have gone on since training.
    by_values, by_outcome = (_tabulate(codes, own_count) for codes in (value_codes, outcome_codes))
    if not (_is_too_even(*by_outcome) or _is_too_even(*by_values)):
        return np.zeros(len(other.y), bool)
    own_counts = by_values[0]
    if own_counts[own_counts > 1].sum() <= MAX_CHANCE_MATCH_FRACTION * own_count:
        is_own = own_counts[value_codes[own_count:]] > 0
    elif np.minimum(*by_outcome).sum() >= MIN_CONTAINED_FRACTION * own_count:
        # Rows with equal values and outcome are interchangeable, so the counts decide.
        codes = pd.Series(outcome_codes[own_count:])
        is_own = codes.groupby(codes).cumcount().to_numpy() < by_outcome[0][codes]
    else:
        is_own = np.ones(len(other.y), bool)
    if is_own.all():
        raise OwnPatientsError(
            "The file holds the model's own patients: its values match the model's cohort far "
            "more closely than chance allows, so the figures would flatter it. Validate on a file "
            "of new patients only. The model's card has its figures on held-out patients."
        )
    return np.asarray(is_own)


def _encode_values(own: Cohort, other: Cohort) -> Counts:
    """Number each combination of the features that `other` records; `own` comes first."""
    codes = np.zeros(len(own.y) + len(other.y), np.intp)
    capacity = 1
    for field in own.schema.fields:
        own_levels, other_levels = (cohort.X[field.name].array.codes for cohort in (own, other))
        if (other_levels < 0).all():
            continue
        radix = len(field.levels) + 1
        if capacity * radix > 2**62:
            codes, capacity = pd.factorize(codes)[0], len(codes)
        codes = codes * radix + np.concatenate([own_levels, other_levels]) + 1
        capacity *= radix
    return pd.factorize(codes)[0]


def _tabulate(codes: Counts, own_count: int) -> tuple[Counts, Counts]:
    size = codes.max() + 1
    own_codes, other_codes = codes[:own_count], codes[own_count:]
    return np.bincount(own_codes, minlength=size), np.bincount(other_codes, minlength=size)


def _is_too_even(own_counts: Counts, other_counts: Counts) -> bool:
    smaller, totals = min(own_counts, other_counts, key=np.sum), own_counts + other_counts
    fraction = smaller.sum() / totals.sum()
    # The cohorts' sizes determine the last combination's division, so it is no evidence.
    smaller, totals = (np.delete(counts, totals.argmax()) for counts in (smaller, totals))
    statistics: list[Statistic] = [
        # Few unmatched rows in the smaller cohort: it is a subset of the larger.
        lambda count, total: np.maximum(2.0 * count - total, 0),
        # Many matched rows, where most combinations are rare.
        lambda count, total: -np.minimum(count, total - count).astype(float),
        # A small chi-squared, where most combinations are common.
        lambda count, total: (count - fraction * total) ** 2 / (fraction * (1 - fraction) * total),
    ]
    return any(
        _bound_log_probability(statistic, smaller, totals, fraction) < np.log(SIGNIFICANCE)
        for statistic in statistics
    )


def _bound_log_probability(
    statistic: Statistic, counts: Counts, totals: Counts, fraction: float
) -> float:
    """Chernoff's bound on so low a sum of `statistic`, with counts ~ Binomial(totals, fraction)."""
    bounds = _TILTS * statistic(counts, totals).sum()
    for total, frequency in zip(*np.unique_counts(totals), strict=True):
        possible = np.arange(total + 1)
        log_masses = (
            gammaln(total + 1)
            - gammaln(possible + 1)
            - gammaln(total - possible + 1)
            + possible * np.log(fraction)
            + (total - possible) * np.log1p(-fraction)
        )
        penalties = np.outer(_TILTS, statistic(possible, np.asarray(total)))
        bounds += frequency * logsumexp(log_masses - penalties, axis=1)
    return float(bounds.min())
