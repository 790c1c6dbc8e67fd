"""Reading a study back from the database."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import repeat
from typing import Any

import numpy as np
from pydantic import Field
from sqlalchemy import ColumnElement, Select, false, literal, null, select
from sqlalchemy.orm import Session

from dashboard.db.columns import read_columns
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, Case, CurrentAnswer, PastAnswer, Rater, is_id
from dashboard.studies.bootstrap import Indices
from dashboard.studies.example import EXAMPLE_ID, EXAMPLE_TABLE
from dashboard.studies.importing import read_table5
from dashboard.studies.ratings import (
    HISTORY_VERDICTS,
    Answers,
    OwnEstimate,
    Ratings,
    StudyCase,
    distinct_labels,
)
from dashboard.studies.store import (
    Size,
    StoredStudy,
    example_study,
    get_row,
    list_studies,
    stored_explanation,
)
from explainers.explained import ExplainedPatient, Interaction


@dataclass(frozen=True)
class Scope:
    """Which of the clinic's evaluations to read; all of them by default."""

    account_id: int | None = None
    model: str | None = None  # a name for all its versions, or a `ModelStamp.reference` for one
    case_id: int | None = None


WHOLE = Scope()
ABSENT = -1


class Wanted(Enum):
    """Which answers to read. Their times add a third to the wait, so only exports get them."""

    NONE = auto()
    CURRENT = auto()
    CURRENT_WITH_TIMES = auto()
    HISTORY = auto()  # every answer ever given, oldest first


class Outline(ExplainedPatient):
    """Skips the interactions, which are most of a stored explanation and in no table."""

    interactions: tuple[Interaction, ...] = Field(default=(), validation_alias="skipped")


def load_ratings(
    database: Database, study: StoredStudy, scope: Scope = WHOLE, wanted: Wanted = Wanted.CURRENT
) -> Ratings:
    if study.id == EXAMPLE_ID:
        return _example(study)
    chosen = _conditions(study, scope)
    if study.design.source == "clinic" and wanted in (Wanted.CURRENT, Wanted.CURRENT_WITH_TIMES):
        # An evaluation whose answers were all withdrawn remains only in the history.
        chosen.append(Assignment.id.in_(select(CurrentAnswer.assignment_id).correlate(None)))
    columns = Assignment.id, Assignment.rater_id, Assignment.case_id
    estimates = Assignment.estimate_before, Assignment.estimate_after
    with database.read() as session:
        # PostgreSQL shows each query what was committed meanwhile; in this order that is harmless.
        given = read_columns(session, _answers_query(chosen, wanted))
        assigned = session.execute(select(*columns, *estimates).join(Rater).where(*chosen)).all()
        names = select(Rater.id, Rater.name).join(Assignment).where(*chosen).distinct()
        raters = dict(session.execute(names.order_by(Rater.id)).all())
        if study.design.source == "clinic":
            cases = _clinic_cases(session, chosen, scope.model)
        else:
            cases = _cases(session, Case.study_id == study.id)

    labels = distinct_labels([case.label for case in cases])
    cases = [replace(case, label=label) for case, label in zip(cases, labels, strict=True)]
    features = study.design.features or {
        name: label for case in cases if case.shown for name, label in case.shown.labels.items()
    }
    rater_place, case_place = _places(raters), _places(case.id for case in cases)
    pairs = {
        id: (rater_place[rater_id], case_place[case_id])
        for id, rater_id, case_id, _, _ in assigned
        if rater_id in rater_place and case_id in case_place
    }
    own = [
        OwnEstimate(*pairs[id], before, after)
        for id, _, _, before, after in assigned
        if before is not None and id in pairs
    ]
    answers = _answers(given, pairs, features)
    return Ratings(study.name, study.design, features, list(raters.values()), cases, answers, own)


def shown_in_full(database: Database, case: StudyCase) -> ExplainedPatient:
    with database.read() as session:
        return stored_explanation(get_row(session, Case, case.id or 0))


def catalogue(database: Database) -> list[tuple[StoredStudy, Size]]:
    """Every study, newest first, and then the paper's example."""
    example = _example(study := example_study())
    size = Size(len(example.cases), len(example.raters), len(example.answers))
    return [*list_studies(database), (study, size)]


def _example(study: StoredStudy) -> Ratings:
    ratings = read_table5(EXAMPLE_TABLE.read_bytes(), EXAMPLE_TABLE.name).ratings
    return replace(ratings, name=study.name, design=study.design)


def _answers_query(chosen: list[ColumnElement[bool]], wanted: Wanted) -> Select[*tuple[Any, ...]]:
    table = PastAnswer if wanted == Wanted.HISTORY else CurrentAnswer
    order = PastAnswer.id if wanted == Wanted.HISTORY else literal(0)
    at = null() if wanted == Wanted.CURRENT else table.at
    said = table.feature, table.verdict, table.reason, table.comment, at.label("at")
    query = select(order.label("order"), table.assignment_id, *said).select_from(table)
    query = query.join(Assignment).join(Rater).where(*chosen)
    return query.limit(0) if wanted == Wanted.NONE else query


def _answers(
    given: list[list[Any]], pairs: Mapping[int, tuple[int, int]], features: Iterable[str]
) -> Answers:
    """`pairs` has the places of the rater and the case for each assignment that is kept."""
    order, assignment, feature, verdict, reason, comment, at = given
    pair = _places_among(pairs, assignment)
    rater, case = np.array([*pairs.values(), (ABSENT, ABSENT)], dtype=np.intp)[pair].T
    times = [time and f"{time[:10]}T{time[11:19]}+00:00" for time in at]
    places = _places_among(features, feature), _places_among(HISTORY_VERDICTS, verdict)
    texts = (np.array(column, dtype=object) for column in (reason, comment, times))
    as_given = np.argsort(order, kind="stable")
    return Answers(rater, case, *places, *texts)[as_given[pair[as_given] != ABSENT]]


def _conditions(study: StoredStudy, scope: Scope) -> list[ColumnElement[bool]]:
    wanted = [
        (Rater.study_id, study.id),
        (Rater.account_id, scope.account_id),
        (Assignment.case_id, scope.case_id),
    ]
    return [column == id if is_id(id) else false() for column, id in wanted if id is not None]


def _cases(session: Session, *conditions: ColumnElement[bool]) -> list[StudyCase]:
    return [
        StudyCase(
            label=row.label,
            outcome=row.outcome,
            predicted=row.predicted,
            shown=Outline.model_validate_json(row.shown) if row.shown else None,
            decoy=row.decoy,
            what_if=row.what_if,
            id=row.id,
        )
        for row in session.scalars(select(Case).where(*conditions).order_by(Case.id))
    ]


def _clinic_cases(
    session: Session, chosen: list[ColumnElement[bool]], model: str | None
) -> list[StudyCase]:
    """Only those that the chosen clinicians evaluated, with the outcome where theirs agree."""
    evaluated = select(Assignment.case_id).join(Rater).where(*chosen)
    outcomes: defaultdict[int | None, set[bool]] = defaultdict(set)
    for case_id, outcome in session.execute(evaluated.add_columns(Assignment.given_outcome)):
        if outcome is not None:
            outcomes[case_id].add(outcome)
    return [
        replace(case, outcome=next(iter(given)) if len(given := outcomes[case.id]) == 1 else None)
        for case in _cases(session, Case.id.in_(evaluated))
        if case.shown and model in (None, case.shown.model.name, case.shown.model.reference)
    ]


def _places(keys: Iterable[Hashable]) -> dict[Hashable, int]:
    return {key: place for place, key in enumerate(keys)}


def _places_among(keys: Iterable[Hashable], column: list[Hashable]) -> Indices:
    return np.fromiter(map(_places(keys).get, column, repeat(ABSENT)), np.intp, len(column))
