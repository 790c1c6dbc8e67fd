"""A study's answers in memory: what statistics, tables and exports are made from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from dashboard.studies.answers import WITHDRAWN, Verdict
from dashboard.studies.bootstrap import Indices, Mask
from dashboard.studies.design import Design
from explainers.explained import Bar, ExplainedPatient, ModelStamp

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
AGREE, DISAGREE, CANNOT_JUDGE = range(len(VERDICTS))
HISTORY_VERDICTS = (*VERDICTS, WITHDRAWN)


@dataclass(frozen=True)
class StudyCase:
    label: str
    outcome: bool | None
    predicted: bool | None
    shown: ExplainedPatient | None = None
    decoy: bool = False
    id: int | None = None  # once stored
    what_if: bool = False  # in the clinic: the values are not the patient's own

    @property
    def predicted_rightly(self) -> bool | None:
        return None if None in (self.outcome, self.predicted) else self.outcome == self.predicted

    def rated_bars(self, design: Design) -> list[Bar]:
        return (
            [bar for bar in self.shown.bars if bar.field in design.features] if self.shown else []
        )


class Rating(NamedTuple):
    """One answer. The first four are places in the study's lists and in VERDICTS."""

    rater: int
    case: int
    feature: int
    verdict: int
    reason: str | None = None
    comment: str = ""
    at: str | None = None  # ISO 8601, in UTC


@dataclass(frozen=True, eq=False)
class Answers:
    """Ratings as columns, since a large study has over 100,000."""

    rater: Indices
    case: Indices
    feature: Indices
    verdict: Indices
    reason: NDArray[np.object_]
    comment: NDArray[np.object_]
    at: NDArray[np.object_]

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, ...]]) -> Self:
        """From rows in the order of Rating's fields."""
        table = np.array(rows, dtype=object).reshape(-1, len(Rating._fields)).T
        rater, case, feature, verdict = table[:4].astype(np.intp)
        return cls(rater, case, feature, verdict, *table[4:])

    def __getitem__(self, chosen: Mask | Indices) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))

    def in_table_order(self) -> Self:
        return self[np.lexsort((self.rater, self.feature, self.case))]

    def __len__(self) -> int:
        return len(self.rater)

    def __iter__(self) -> Iterator[Rating]:
        columns = (getattr(self, column.name).tolist() for column in fields(self))
        return map(Rating._make, zip(*columns, strict=True))


class OwnEstimate(NamedTuple):
    """A rater's own risk for a case, before seeing the model and after judging its bars."""

    rater: int
    case: int
    before: float
    after: float | None


@dataclass(frozen=True, eq=False)
class Ratings:
    name: str
    design: Design
    features: dict[str, str]  # labels by name
    raters: list[str]
    cases: list[StudyCase]
    answers: Answers
    estimates: list[OwnEstimate] = field(default_factory=list)

    @cached_property
    def decoy(self) -> Mask:
        return np.array([case.decoy for case in self.cases], dtype=bool)

    @cached_property
    def models(self) -> dict[str, ModelStamp]:
        """By reference, in order of first use. Only the clinic can have several."""
        return {case.shown.model.reference: case.shown.model for case in self.cases if case.shown}

    @property
    def real_answers(self) -> Answers:
        return self.answers[~self.decoy[self.answers.case]]


def distinct_labels(labels: Sequence[str]) -> list[str]:
    """Number the repeats, as in "7" and "7 (2)"."""
    taken = set(labels)
    seen: Counter[str] = Counter()
    distinct = []
    for label in labels:
        seen[label] += 1
        while seen[label] > 1 and f"{label} ({seen[label]})" in taken:
            seen[label] += 1
        distinct.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return distinct
