"""Intervals for ratings that cluster by case and by rater.

Cases and raters are resampled independently, and a rating counts as often as its case was drawn
times as often as its rater was.
"""

from math import hypot
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dashboard.studies.reliability import Floats
from explainers.explained import Range

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Counts = tuple[int, int]  # successes and trials

TAILS = (0.025, 0.975)
FEWEST_DRAWS, MOST_DRAWS = 2_000, 10_000
DRAWS_TIMES_PAIRS = 20_000_000  # small studies, where draws cost nothing, get the most
BATCH = 500


class Draws(NamedTuple):
    """Resampled means; NaN where a draw held no rating to average."""

    groups: Floats  # (groups, draws)
    raters: Floats  # (raters, draws): each rater's mean in group 0, resampling cases alone


class Bootstrap:
    def __init__(self, rater: Indices, case: Indices, raters: int, decoy: Mask) -> None:
        """Resample those of `raters` and of the cases that occur in `rater` and `case`.

        Real and decoy cases are drawn apart, so that each draw has as many of both as the study.
        """
        rated = np.bincount(case, minlength=len(decoy)) > 0
        active = np.bincount(rater, minlength=raters) > 0
        pairs = max(1, int(active.sum() * rated.sum()))
        self.draws = int(np.clip(round(DRAWS_TIMES_PAIRS // pairs, -3), FEWEST_DRAWS, MOST_DRAWS))
        self._raters = self._times_drawn(active, stream=0)
        self._cases = self._times_drawn(rated & ~decoy, stream=1)
        self._cases += self._times_drawn(rated & decoy, stream=2)

    def means(self, rater: Indices, case: Indices, values: Floats, groups: list[Mask]) -> Draws:
        """The mean of `values` within each group of ratings, in every draw."""
        pairs, pair = np.unique(rater * len(self._cases) + case, return_inverse=True)
        pair_rater, pair_case = np.divmod(pairs, len(self._cases))
        totals = [np.bincount(pair[group], values[group], len(pairs)) for group in groups]
        counts = [np.bincount(pair[group], minlength=len(pairs)) for group in groups]
        table = np.array(totals + counts, dtype=np.float32)

        sums = np.zeros((len(table), self.draws))
        own_sums = np.zeros((2, len(self._raters), self.draws))
        for index, times_drawn in enumerate(self._raters):
            own = slice(*np.searchsorted(pair_rater, [index, index + 1]))
            weighted = table[:, own] @ self._cases[pair_case[own]]
            sums += weighted * times_drawn
            own_sums[:, index] = weighted[[0, len(groups)]]
        with np.errstate(invalid="ignore"):
            return Draws(sums[: len(groups)] / sums[len(groups) :], own_sums[0] / own_sums[1])

    def sums_over_cases(self, terms: Floats) -> Floats:
        """(cases, terms) summed over the cases of each draw, as (terms, draws)."""
        used = terms.any(axis=1)
        return terms[used].T @ self._cases[used]

    def _times_drawn(self, pool: Mask, stream: int) -> NDArray[np.uint8]:
        size = int(pool.sum())
        times = np.zeros((len(pool), self.draws), dtype=np.uint8)
        rng = np.random.default_rng(stream)
        for start in range(0, self.draws if size else 0, BATCH):
            picks = rng.integers(size, size=(size, BATCH)) * BATCH + np.arange(BATCH)
            counts = np.bincount(picks.ravel(), minlength=size * BATCH)
            times[pool, start : start + BATCH] = counts.reshape(size, BATCH)
        return times


def percentile_interval(draws: Floats) -> Range | None:
    defined = draws[np.isfinite(draws)]
    if not len(defined):
        return None
    low, high = np.quantile(defined, TAILS)
    return float(low), float(high)


def wilson_interval(successes: int, trials: int) -> Range:
    """Equal to statsmodels' `proportion_confint`, whose import would triple a report's time."""
    z = NormalDist().inv_cdf(TAILS[1])
    centre = (successes + z**2 / 2) / (trials + z**2)
    half = z * (successes * (trials - successes) / trials + z**2 / 4) ** 0.5 / (trials + z**2)
    return (centre - half if successes else 0.0, centre + half if successes < trials else 1.0)


def rate_interval(successes: int, trials: int, draws: Floats) -> Range | None:
    """The bootstrap's interval, widened to Wilson's where that reaches further.

    Resampling 20 agreements out of 20 always gives 100%, which 20 ratings do not prove.
    """
    return _widened(draws, wilson_interval(successes, trials)) if trials else None


def difference_interval(first: Counts, second: Counts, draws: Floats) -> Range | None:
    """Likewise for one rate minus another, with Newcombe's joining of their Wilson intervals.

    Resampling a few decoy cases hardly varies their rate, however few bars it rests on.
    """
    (low, high), (other_low, other_high) = wilson_interval(*first), wilson_interval(*second)
    rate, other = first[0] / first[1], second[0] / second[1]
    down, up = hypot(rate - low, other_high - other), hypot(high - rate, other - other_low)
    return _widened(draws, (rate - other - down, rate - other + up))


def _widened(draws: Floats, least: Range) -> Range | None:
    resampled = percentile_interval(draws)
    return resampled and (min(least[0], resampled[0]), max(least[1], resampled[1]))
