"""The statistics of a study. Decoy cases count only in the comparison with real ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dashboard.studies.bootstrap import (
    Bootstrap,
    Indices,
    Mask,
    difference_interval,
    percentile_interval,
    rate_interval,
)
from dashboard.studies.ratings import AGREE, CANNOT_JUDGE, VERDICTS, Answers, Ratings
from dashboard.studies.reliability import Coefficients, Floats, coefficients, subject_terms
from explainers.errors import Refusal
from explainers.explained import Range


@dataclass(frozen=True)
class Agreement:
    agreed: int
    disagreed: int
    cannot_judge: int
    interval: Range | None

    @property
    def ratings(self) -> int:
        return self.agreed + self.disagreed

    @property
    def rate(self) -> float | None:
        return self.agreed / self.ratings if self.ratings else None


class Statistic(NamedTuple):
    value: float | None  # None: undefined
    interval: Range | None = None


@dataclass(frozen=True)
class DecoyControl:
    agreement: Agreement
    real_minus_decoy: Statistic


@dataclass(frozen=True)
class EstimateShift:
    """Means over the real cases that a rater estimated both times."""

    pairs: int
    shift: Statistic
    absolute_shift: Statistic
    towards_model: Statistic
    brier_before: Statistic
    brier_after: Statistic
    brier_change: Statistic
    brier_model: Statistic


@dataclass(frozen=True)
class Results:
    overall: Agreement
    by_feature: dict[str, Agreement]
    by_model: dict[str, Agreement]  # by reference; empty unless several versions are pooled
    by_rater: dict[str, Agreement]  # those who have answered
    predicted_rightly: Agreement
    predicted_wrongly: Agreement
    left_out: tuple[str, ...]
    without_left_out: Agreement | None
    between_raters: dict[str, Statistic]  # by the names of Coefficients
    decoys: DecoyControl | None
    estimates: EstimateShift | None
    cases: int  # real ones with an answer
    draws: int


def analyse(ratings: Ratings, left_out: Sequence[str] = ()) -> Results:
    """`left_out` adds a second rate without those features; every other figure keeps them."""
    left_out = left_out or ratings.design.left_out
    names = list(ratings.features)
    for name in left_out:
        if name not in names:
            raise Refusal(f"“{name}” is not rated in this study. Rated: {', '.join(names)}.")
    answers = ratings.answers
    real = ~ratings.decoy[answers.case]
    rightly = np.array([case.predicted_rightly for case in ratings.cases], float)[answers.case]
    pooled_models = list(ratings.models) if len(ratings.models) > 1 else []
    case_models = np.array([case.shown and case.shown.model.reference for case in ratings.cases])
    groups = [
        real,
        ~real,
        real & (rightly == 1),
        real & (rightly == 0),
        real & ~np.isin(answers.feature, [names.index(name) for name in left_out]),
        *(real & (answers.feature == index) for index in range(len(names))),
        *(real & (case_models == reference)[answers.case] for reference in pooled_models),
    ]
    judged = answers.verdict != CANNOT_JUDGE
    bootstrap = _bootstrap(ratings, answers.rater[judged], answers.case[judged])
    agrees = (answers.verdict == AGREE).astype(float)
    draws = bootstrap.means(answers.rater, answers.case, agrees, [g & judged for g in groups])
    overall, decoy, right, wrong, without, *parts = (
        _agreement(answers.verdict[group], resampled)
        for group, resampled in zip(groups, draws.groups, strict=True)
    )
    control = _difference(overall, decoy, draws.groups[0] - draws.groups[1])
    return Results(
        overall=overall,
        by_feature=dict(zip(names, parts[: len(names)], strict=True)),
        by_model=dict(zip(pooled_models, parts[len(names) :], strict=True)),
        by_rater={
            ratings.raters[rater]: _agreement(
                answers.verdict[real & (answers.rater == rater)], draws.raters[rater]
            )
            for rater in np.unique(answers.rater[real])
        },
        predicted_rightly=right,
        predicted_wrongly=wrong,
        left_out=tuple(left_out),
        without_left_out=without if left_out else None,
        between_raters=_between_raters(ratings, answers[real & judged], bootstrap),
        decoys=DecoyControl(decoy, control) if ratings.decoy.any() else None,
        estimates=_estimate_shift(ratings),
        cases=len(np.unique(answers.case[real])),
        draws=bootstrap.draws,
    )


def _bootstrap(ratings: Ratings, rater: Indices, case: Indices) -> Bootstrap:
    return Bootstrap(rater, case, len(ratings.raters), ratings.decoy)


def _agreement(verdicts: Indices, draws: Floats) -> Agreement:
    agreed, disagreed, cannot_judge = np.bincount(verdicts, minlength=len(VERDICTS)).tolist()
    interval = rate_interval(agreed, agreed + disagreed, draws)
    return Agreement(agreed, disagreed, cannot_judge, interval)


def _difference(first: Agreement, second: Agreement, draws: Floats) -> Statistic:
    if first.rate is None or second.rate is None:
        return Statistic(None)
    counts = (first.agreed, first.ratings), (second.agreed, second.ratings)
    return Statistic(first.rate - second.rate, difference_interval(*counts, draws))


def _statistic(value: float | Floats, draws: Floats) -> Statistic:
    if not np.isfinite(value):
        return Statistic(None)
    interval = percentile_interval(draws)
    # Draws that never vary, as with one case or no dissent, say nothing about precision.
    varies = interval is not None and not np.isclose(*interval)
    return Statistic(float(value), interval if varies else None)


def _between_raters(ratings: Ratings, judged: Answers, boot: Bootstrap) -> dict[str, Statistic]:
    """A subject is one bar of one case, and its categories are agree and disagree."""
    features = len(ratings.features)
    bars, bar = np.unique(judged.case * features + judged.feature, return_inverse=True)
    counts = np.bincount(bar * 2 + judged.verdict, minlength=len(bars) * 2).reshape(-1, 2)
    terms = subject_terms(counts.astype(float))
    by_case = np.zeros((len(ratings.cases), terms.shape[1]))
    np.add.at(by_case, bars // max(features, 1), terms)
    values = coefficients(by_case.sum(axis=0))
    draws = coefficients(boot.sums_over_cases(by_case))
    return dict(zip(Coefficients._fields, map(_statistic, values, draws, strict=True), strict=True))


def _estimate_shift(ratings: Ratings) -> EstimateShift | None:
    rows = [
        (*estimate, case.shown.prediction, case.outcome)
        for estimate in ratings.estimates
        if estimate.after is not None
        and (case := ratings.cases[estimate.case]).shown
        and not case.decoy
    ]
    if not rows:
        return None
    columns = np.array(rows, dtype=float).T
    rater, case_index = columns[:2].astype(np.intp)
    before, after, model, outcome = columns[2:]
    bootstrap = _bootstrap(ratings, rater, case_index)

    def mean(values: Floats) -> Statistic:
        known: Mask = np.isfinite(values)
        draws = bootstrap.means(rater, case_index, values, [known]).groups[0]
        return _statistic(values[known].mean() if known.any() else np.nan, draws)

    return EstimateShift(
        pairs=len(rows),
        shift=mean(after - before),
        absolute_shift=mean(abs(after - before)),
        towards_model=mean(abs(before - model) - abs(after - model)),
        brier_before=mean((before - outcome) ** 2),
        brier_after=mean((after - outcome) ** 2),
        brier_change=mean((after - outcome) ** 2 - (before - outcome) ** 2),
        brier_model=mean((model - outcome) ** 2),
    )
