"""Answers in the layout of the paper's Table 5: a row a case, a column a feature."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dashboard.studies.bootstrap import Indices
from dashboard.studies.ratings import CANNOT_JUDGE, DISAGREE, VERDICTS, Ratings, StudyCase

MARKS = ("✓", "×", "?")  # in the order of VERDICTS
CLASS_CODES = {True: 1, False: 2, None: None}  # the paper's
FEATURES_ACROSS_A_PAGE = 13


@dataclass(frozen=True, eq=False)
class Table5:
    features: dict[str, str]
    cases: list[StudyCase]
    counts: Indices  # (cases, features, verdicts)

    @property
    def sums(self) -> list[int]:
        """Disagreements by feature: the table's last row."""
        sums: list[int] = self.counts[:, :, DISAGREE].sum(axis=0).tolist()
        return sums

    @property
    def is_pooled(self) -> bool:
        return bool((self.counts.sum(axis=2) > 1).any())

    def page_widths(self) -> list[Self]:
        """The same table in parts that each fit across a sheet of paper."""
        named = list(self.features.items())
        starts = range(0, max(len(named), 1), FEATURES_ACROSS_A_PAGE)
        return [
            replace(self, features=dict(named[part]), counts=self.counts[:, part])
            for part in (slice(start, start + FEATURES_ACROSS_A_PAGE) for start in starts)
        ]

    def cells(self) -> list[list[str]]:
        pooled = self.is_pooled
        return [[_cell(counts, pooled) for counts in row] for row in self.counts.tolist()]

    def rows(self) -> list[tuple[str | int | None, ...]]:
        pairs = zip(self.cases, self.cells(), strict=True)
        return [(*coded_heading(case), *cells) for case, cells in pairs]

    def legend(self) -> str:
        if self.is_pooled:
            marks = "✓3: all 3 who judged it agree. ×1/3: 1 of 3 disagrees. ?: none could judge."
        else:
            marks = "✓ agrees. × disagrees. ? cannot judge."
        return f"{marks} Blank: not rated. Sum: disagreements."


def table5(ratings: Ratings, rater: int | None = None) -> Table5:
    """Pooled, or for the rater at that place, who is shown only the cases that they answered."""
    answers = ratings.answers if rater is None else ratings.answers[ratings.answers.rater == rater]
    listed = np.arange(len(ratings.cases)) if rater is None else np.unique(answers.case)
    counts = np.zeros((len(listed), len(ratings.features), len(VERDICTS)), dtype=np.intp)
    np.add.at(counts, (np.searchsorted(listed, answers.case), answers.feature, answers.verdict), 1)
    real = ~ratings.decoy[listed]
    cases = [_mark_model(ratings, ratings.cases[index]) for index in listed[real]]
    return Table5(ratings.features, cases, counts[real])


def _mark_model(ratings: Ratings, case: StudyCase) -> StudyCase:
    if len(ratings.models) == 1 or case.shown is None:
        return case
    return replace(case, label=f"{case.label} [{case.shown.model.reference}]")


def coded_heading(case: StudyCase) -> tuple[str, int | None, int | None]:
    return case.label, CLASS_CODES[case.outcome], CLASS_CODES[case.predicted]


def class_words(ratings: Ratings, case: StudyCase | None = None) -> dict[bool | None, str]:
    outcome = case.shown.model.outcome if case and case.shown else ratings.design.outcome
    if outcome is None:
        return {True: "Event", False: "No event", None: ""}
    return {True: outcome.event, False: outcome.no_event, None: ""}


def class_legend(ratings: Ratings) -> str:
    """The clinic's cases may come from models with different outcomes."""
    named = {tuple(class_words(ratings, case).values()) for case in ratings.cases}
    event, no_event, _ = named.pop() if len(named) == 1 else class_words(ratings).values()
    return f"Class and prediction: 1 = {event}, 2 = {no_event}."


def _cell(counts: list[int], pooled: bool) -> str:
    agreed, disagreed, cannot_judge = counts
    if not pooled:
        return MARKS[0] * agreed + MARKS[1] * disagreed + MARKS[2] * cannot_judge
    if disagreed:
        return f"×{disagreed}/{agreed + disagreed}"
    return f"✓{agreed}" if agreed else MARKS[CANNOT_JUDGE] * (cannot_judge > 0)
