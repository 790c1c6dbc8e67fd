"""A study's life in the database: drafted, opened, closed and deleted. Each step is audited."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Self

from sqlalchemy import delete, func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from dashboard.db.audit import audit
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, Case, CurrentAnswer, Rater, Study, is_id
from dashboard.studies.design import Design
from dashboard.studies.example import EXAMPLE, EXAMPLE_ID, example_design
from dashboard.studies.ratings import StudyCase
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient

LONGEST_NAME = 100


class State(StrEnum):
    DRAFT = "draft"
    OPEN = "open"
    CLOSED = "closed"


@dataclass(frozen=True)
class StoredStudy:
    id: int
    name: str
    state: State
    design: Design
    created_at: datetime | None

    @classmethod
    def of(cls, row: Study) -> Self:
        design = Design.model_validate_json(row.design)
        return cls(row.id, row.name, State(row.state), design, row.created_at)


@dataclass(frozen=True)
class Size:
    cases: int
    raters: int
    answers: int


def get_row[Row: (Study, Case, Rater, Assignment)](
    session: Session, table: type[Row], id: int, lock: bool = False
) -> Row:
    if table is Study and id == EXAMPLE_ID:
        raise Refusal("The paper's example is read-only.")
    row = session.get(table, id, with_for_update=lock or None) if is_id(id) else None
    if row is None:
        noun = "case" if table is Assignment else table.__name__.lower()
        raise Refusal(f"There is no such {noun}. It may have been deleted.")
    return row


def stored_explanation(case: Case) -> ExplainedPatient:
    if case.shown is None:
        raise Refusal("An imported case has no explanation to show.")
    return ExplainedPatient.model_validate_json(case.shown)


def example_study() -> StoredStudy:
    """It is in no table, so nothing can change it."""
    return StoredStudy(EXAMPLE_ID, EXAMPLE, State.CLOSED, example_design(), None)


def get_study(database: Database, study_id: int) -> StoredStudy:
    if study_id == EXAMPLE_ID:
        return example_study()
    with database.read() as session:
        return StoredStudy.of(get_row(session, Study, study_id))


def study_named(database: Database, name: str) -> StoredStudy:
    if name == EXAMPLE:
        return example_study()
    with database.read() as session:
        row = session.scalar(select(Study).filter_by(name=clean_name(name, "study")))
        if row is None:
            names = ", ".join([*session.scalars(select(Study.name).order_by(Study.id)), EXAMPLE])
            raise Refusal(f"There is no study named “{name}”. There are: {names}.")
        return StoredStudy.of(row)


def list_studies(database: Database) -> list[tuple[StoredStudy, Size]]:
    """Newest first."""
    counts = [
        select(func.count(Case.id)).where(Case.study_id == Study.id, ~Case.decoy),
        select(func.count(Rater.id)).where(Rater.study_id == Study.id),
        select(func.count())
        .select_from(CurrentAnswer)
        .join(Assignment)
        .join(Rater)
        .where(Rater.study_id == Study.id),
    ]
    query = select(Study, *(count.scalar_subquery() for count in counts)).order_by(Study.id.desc())
    with database.read() as session:
        return [(StoredStudy.of(row), Size(*size)) for row, *size in session.execute(query)]


def clean_name(name: str, of: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise Refusal(f"Give the {of} a name.")
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A {of}'s name can have up to {LONGEST_NAME} ordinary characters.")
    return name


def create_study(
    database: Database,
    actor: str,
    name: str,
    design: Design,
    cases: Sequence[StudyCase],
    state: State = State.DRAFT,
) -> StoredStudy:
    with database.write() as session:
        study = add_study(session, name, design, state)
        add_cases(session, study.id, design, cases)
        audit(session, actor, f"created study ({state})", study.name)
        return StoredStudy.of(study)


def add_study(session: Session, name: str, design: Design, state: State) -> Study:
    with _free_name(session, name) as name:
        session.add(study := Study(name=name, state=state, design=design.model_dump_json()))
    return study


def add_cases(
    session: Session, study_id: int, design: Design, cases: Sequence[StudyCase]
) -> list[int]:
    rows = [
        Case(
            study_id=study_id,
            key=str(number),
            label=case.label,
            outcome=case.outcome,
            predicted=case.predicted,
            decoy=case.decoy,
            bars_to_rate=len(case.rated_bars(design)),
            shown=case.shown and case.shown.model_dump_json(),
        )
        for number, case in enumerate(cases, 1)
    ]
    session.add_all(rows)
    session.flush()
    return [row.id for row in rows]


def redesign_draft(
    database: Database,
    actor: str,
    study_id: int,
    name: str,
    design: Design,
    cases: Sequence[StudyCase],
) -> StoredStudy:
    with database.write() as session:
        study = get_row(session, Study, study_id, lock=True)
        require_draft(StoredStudy.of(study))
        with _free_name(session, name) as name:
            study.name, study.design = name, design.model_dump_json()
        session.execute(delete(Case).filter_by(study_id=study_id))
        add_cases(session, study_id, design, cases)
        audit(session, actor, "redesigned study", study.name)
        return StoredStudy.of(study)


def require_draft(study: StoredStudy) -> None:
    if study.state != State.DRAFT:
        raise Refusal("This study has been opened, so its design and cases are frozen.")


def set_open(database: Database, actor: str, study_id: int, is_open: bool) -> None:
    """A closed study may open again, but none returns to being a draft."""
    with database.write() as session:
        study = get_row(session, Study, study_id, lock=True)
        if not StoredStudy.of(study).design.takes_raters:
            raise Refusal("Only a study that is rated through links can be opened or closed.")
        if study.state == State.DRAFT and not is_open:
            raise Refusal("This study is still a draft, so there is nothing to close.")
        study.state = State.OPEN if is_open else State.CLOSED
        audit(session, actor, "opened study" if is_open else "closed study", study.name)


@contextmanager
def _free_name(session: Session, name: str) -> Iterator[str]:
    name = clean_name(name, "study")
    taken = Refusal(f"There is already a study named “{name}”. Choose another name.")
    if name == EXAMPLE:
        raise taken
    try:
        yield name
        session.flush()
    except IntegrityError:
        raise taken from None
