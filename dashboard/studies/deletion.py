"""Deleting for good. Answers, their history and estimates go with their case, rater or study."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exists
from sqlalchemy.orm import Session

from dashboard.db.audit import audit
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, Case, Rater, Study
from dashboard.db.tombstones import delete_permanently
from dashboard.studies.answers import CLINIC
from dashboard.studies.store import get_row


def delete_case(database: Database, actor: str, case_id: int) -> None:
    with _erasing(database) as session:
        case = get_row(session, Case, case_id)
        delete_permanently(session, Case, Case.id == case_id)
        audit(session, actor, "deleted a case", session.get_one(Study, case.study_id).name)


def delete_rater(database: Database, actor: str, rater_id: int) -> None:
    with _erasing(database) as session:
        rater = get_row(session, Rater, rater_id)
        study = session.get_one(Study, rater.study_id)
        delete_permanently(session, Rater, Rater.id == rater_id)
        if study.name == CLINIC:  # a patient is kept only for the sake of an evaluation
            evaluated = exists().where(Assignment.case_id == Case.id)
            delete_permanently(session, Case, Case.study_id == study.id, ~evaluated)
        audit(session, actor, f"deleted rater {rater_id}", study.name)


def delete_study(database: Database, actor: str, study_id: int) -> None:
    """The clinic is emptied instead, since the patient page goes on saving into it."""
    with _erasing(database) as session:
        study = get_row(session, Study, study_id, lock=True)
        if study.name == CLINIC:
            delete_permanently(session, Rater, Rater.study_id == study_id)
            delete_permanently(session, Case, Case.study_id == study_id)
        else:
            delete_permanently(session, Study, Study.id == study_id)
        audit(session, actor, "deleted study", study.name)


@contextmanager
def _erasing(database: Database) -> Iterator[Session]:
    with database.write() as session:
        yield session
    database.truncate_write_ahead_log()
