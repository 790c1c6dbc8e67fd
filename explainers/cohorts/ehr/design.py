"""Who is a case, who is a control, who is held out, and where each one's cutoff may fall."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from explainers.cohorts.ehr.timelines import Days, Places, Timelines
from explainers.cohorts.text import counted
from explainers.errors import Refusal

Flags = NDArray[np.bool_]

SHORTEST_LEAD, LONGEST_LEAD = 183, 548  # 6 and 18 months, in days
AFTER_DEATH = 61
MOST_CONTROLS_PER_CASE = 20  # more would add time and almost no precision
FEWEST = 20  # of cases and of controls
BALANCING_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class Calendar:
    """How likely each day is as a control's cutoff, before the control's own limits apply."""

    origin: float
    cumulative: NDArray[np.float64]  # the weight of all earlier days; one longer than the days

    @classmethod
    def of(cls, earliest: Days, latest: Days) -> Self:
        """The chances of the cases, each of whose cutoffs is uniform between these days."""
        origin = float(earliest.min())
        days = int(latest.max() - origin) + 1
        ends = ((earliest - origin).astype(np.intp), (latest - origin).astype(np.intp) + 1)
        covered = _spread(*ends, np.ones(len(earliest)), days) > 0
        chances = _spread(*ends, 1 / (latest - earliest + 1), days) * covered
        return cls(origin, np.append(0, np.cumsum(chances)))

    def allows(self, earliest: Days, latest: Days) -> Flags:
        start, end = self._span(earliest, latest)
        return np.asarray(self.cumulative[end] > self.cumulative[start])

    def balanced(self, earliest: Days, latest: Days) -> Self:
        """Reweighted so that the controls, taken together, follow the cases' dates.

        A control's cutoff must lie within that patient's records, and 18 months before their
        end. Left alone, that would make controls earlier than cases, which a model could learn.
        """
        start, end = self._span(earliest, latest)
        target = np.diff(self.cumulative)
        factor = np.ones_like(target)
        for _ in range(BALANCING_ROUNDS):
            cumulative = np.append(0, np.cumsum(target * factor))
            reach = _spread(start, end, 1 / (cumulative[end] - cumulative[start]), len(target))
            # The upper bound stops the few controls who reach a date from all being sent to it.
            factor = np.clip(len(start) / target.sum() / np.maximum(reach, 1e-12), 1e-3, 20)
        return type(self)(self.origin, np.append(0, np.cumsum(target * factor)))

    def draw(self, earliest: Days, latest: Days, shares: NDArray[np.float64]) -> Days:
        start, end = self._span(earliest, latest)
        low, high = self.cumulative[start], self.cumulative[end]
        days = np.searchsorted(self.cumulative, low + shares * (high - low), "right") - 1
        return np.clip(days, start, end - 1).astype(np.float64) + self.origin

    def _span(self, earliest: Days, latest: Days) -> tuple[Places, Places]:
        start, end = (
            np.clip(day - self.origin, 0, len(self.cumulative) - 1).astype(np.intp)
            for day in (earliest, latest + 1)
        )
        return start, end


def _spread(start: Places, end: Places, amounts: Days, days: int) -> NDArray[np.float64]:
    """For each day, the sum of the amounts whose span holds it."""
    steps = np.bincount(start, amounts, days + 1) - np.bincount(end, amounts, days + 1)
    return np.maximum(np.cumsum(steps)[:-1], 0.0)


@dataclass(frozen=True, eq=False)
class Design:
    """One row for each patient, so a split of the rows is a split by patient."""

    patients: Places
    is_case: Flags
    held_out: Flags
    earliest: Days
    latest: Days
    calendar: Calendar
    seed: int
    notices: list[str]

    @classmethod
    def of(cls, timelines: Timelines, holdout: float, seed: int) -> Self:
        rng = np.random.default_rng([seed, 0])
        first, diagnosis = timelines.first, timelines.diagnosis
        diagnosed = ~np.isnan(diagnosis)
        sound = ~(timelines.last > timelines.death + AFTER_DEATH)
        earliest = np.where(diagnosed, np.maximum(first, diagnosis - LONGEST_LEAD), first)
        latest = np.where(diagnosed, diagnosis - SHORTEST_LEAD, timelines.last - LONGEST_LEAD)
        usable = sound & (earliest <= latest)
        notices = _left_out(
            (~sound, "patient", "with entries over two months after death"),
            (
                sound & diagnosed & ~usable,
                "case",
                "with no entry 6 months before a dated diagnosis",
            ),
            (sound & ~diagnosed & ~usable, "control", "with under 18 months of records"),
        )
        cases = rng.permutation(np.flatnonzero(usable & diagnosed))
        _check_enough(len(cases), "case", notices)
        test_cases = round(holdout * len(cases))
        calendar = Calendar.of(earliest[cases[test_cases:]], latest[cases[test_cases:]])

        controls = rng.permutation(np.flatnonzero(usable & ~diagnosed))
        in_time = calendar.allows(earliest[controls], latest[controls])
        notices += _left_out((~in_time, "control", "whose records miss the cases' dates"))
        controls = controls[in_time]
        _check_enough(len(controls), "control", notices)
        if len(controls) > (most := MOST_CONTROLS_PER_CASE * len(cases)):
            notices.append(f"Sampled {most:,} of {len(controls):,} controls.")
            controls = controls[:most]
        test_controls = round(holdout * len(controls))
        calendar = calendar.balanced(*(day[controls[test_controls:]] for day in (earliest, latest)))

        patients = np.sort(np.append(cases, controls))
        held_out = np.isin(patients, np.append(cases[:test_cases], controls[:test_controls]))
        limits = earliest[patients], latest[patients]
        return cls(patients, diagnosed[patients], held_out, *limits, calendar, seed, notices)

    def cutoffs(self, draw: int) -> Days:
        shares = np.random.default_rng([self.seed, 1, draw]).random(len(self.patients))
        uniform = self.earliest + np.floor(shares * (self.latest - self.earliest + 1))
        return np.where(
            self.is_case, uniform, self.calendar.draw(self.earliest, self.latest, shares)
        )


def _left_out(*groups: tuple[Flags, str, str]) -> list[str]:
    return [
        f"Left out {counted(int(who.sum()), noun)} {why}." for who, noun, why in groups if who.any()
    ]


def _check_enough(count: int, noun: str, notices: list[str]) -> None:
    if count < FEWEST:
        found = f"The events give {counted(count, noun)}, and training needs at least {FEWEST}."
        raise Refusal(" ".join([found, *notices]))
