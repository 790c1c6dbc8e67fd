"""All that a rater can see and do.

Nothing returned here holds an outcome, a decoy flag, a patient's id or another rater's answer,
so no page built from it can let one slip.
"""

from dataclasses import dataclass
from random import SystemRandom
from typing import Literal

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from dashboard.db.base import now
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, Case, CurrentAnswer, Rater, Study
from dashboard.studies.answers import Answer, AnswerState, load_answer_states, record_answer
from dashboard.studies.store import State, StoredStudy, get_row, stored_explanation
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient

Moment = Literal["before", "after"]


@dataclass(frozen=True)
class Step:
    assignment_id: int
    bars: int
    answered: int
    done: bool


@dataclass(frozen=True)
class Sitting:
    study: StoredStudy
    rater_name: str
    started: bool
    cases: int
    steps: list[Step]  # in this rater's order; empty until they start

    @property
    def first_unfinished(self) -> int | None:
        """A case's number as the rater knows it, from 1."""
        return next((number for number, step in enumerate(self.steps, 1) if not step.done), None)


@dataclass(frozen=True)
class CaseView:
    values: list[tuple[str, str | None]]  # label and value
    shown: ExplainedPatient | None  # None until the rater's own estimate is locked
    answers: dict[str, AnswerState]
    estimate_before: float | None = None
    estimate_after: float | None = None


def labelled_values(shown: ExplainedPatient) -> list[tuple[str, str | None]]:
    return [(shown.labels[name], value) for name, value in shown.values.items()]


def sitting(database: Database, rater_id: int) -> Sitting:
    answered = select(func.count()).where(CurrentAnswer.assignment_id == Assignment.id)
    query = (
        select(
            Assignment.id, Case.bars_to_rate, answered.scalar_subquery(), Assignment.estimate_after
        )
        .join(Case)
        .where(Assignment.rater_id == rater_id)
        .order_by(Assignment.id)
    )
    with database.read() as session:
        rater = get_row(session, Rater, rater_id)
        study = StoredStudy.of(get_row(session, Study, rater.study_id))
        asks = study.design.plan.estimates
        steps = [
            Step(id, bars, count, done=count == bars and (after is not None or not asks))
            for id, bars, count, after in session.execute(query)
        ]
        cases = session.scalars(select(func.count(Case.id)).filter_by(study_id=study.id)).one()
        return Sitting(study, rater.name, rater.started_at is not None, cases, steps)


def start(database: Database, rater_id: int, consents: bool) -> None:
    """Fix this rater's order of cases. Starting again, as from a second tab, changes nothing."""
    with database.write() as session:
        study = _open_study(session, rater_id)
        rater = get_row(session, Rater, rater_id, lock=True)
        session.refresh(rater)
        if rater.started_at is not None:
            return
        if study.design.plan.decoys and not consents:
            raise Refusal("Tick the box to say that you agree to take part.")
        rater.started_at = now()
        cases = session.scalars(select(Case.id).filter_by(study_id=study.id)).all()
        # Not from the study's seed: a rater could work that order out, and so find the decoys.
        order = SystemRandom().sample(cases, len(cases))
        if rows := [{"rater_id": rater_id, "case_id": case_id} for case_id in order]:
            session.execute(insert(Assignment), rows)


def view_case(database: Database, rater_id: int, assignment_id: int) -> CaseView:
    with database.read() as session:
        study = _open_study(session, rater_id)
        assignment = _own(session, rater_id, assignment_id)
        shown = _shown(session, assignment)
        return CaseView(
            values=labelled_values(shown),
            shown=None if _is_hidden(study, assignment) else shown,
            answers=load_answer_states(session, assignment.id),
            estimate_before=assignment.estimate_before,
            estimate_after=assignment.estimate_after,
        )


def save_answer(database: Database, rater_id: int, assignment_id: int, answer: Answer) -> None:
    with database.write() as session:
        study = _open_study(session, rater_id)
        assignment = _own(session, rater_id, assignment_id, lock=True)
        if _is_hidden(study, assignment):
            raise Refusal("Give your own estimate for this case first.")
        bars = {bar.field for bar in _shown(session, assignment).bars}
        if answer.feature not in bars & set(study.design.features):
            raise Refusal("This case has no such bar to rate.")
        record_answer(session, assignment, answer)


def save_estimate(
    database: Database, rater_id: int, assignment_id: int, moment: Moment, risk: float
) -> None:
    """The first estimate is locked for good. The second follows the bars, and may be changed."""
    if not 0 <= risk <= 1:
        raise Refusal("Give a number from 0 to 100.")
    with database.write() as session:
        study = _open_study(session, rater_id)
        assignment = _own(session, rater_id, assignment_id, lock=True)
        if not study.design.plan.estimates:
            raise Refusal("This study does not ask for estimates.")
        if moment == "before":
            if assignment.estimate_before not in (None, risk):
                raise Refusal("Your first estimate for this case is already locked. Reload it.")
            assignment.estimate_before = risk
            return
        bars = session.get_one(Case, assignment.case_id).bars_to_rate
        answer_count = select(func.count()).where(CurrentAnswer.assignment_id == assignment.id)
        if session.scalars(answer_count).one() < bars:
            raise Refusal("Answer every bar first, then estimate again.")
        assignment.estimate_after = risk


def _open_study(session: Session, rater_id: int) -> StoredStudy:
    study = StoredStudy.of(get_row(session, Study, get_row(session, Rater, rater_id).study_id))
    if study.state != State.OPEN:
        raise Refusal("This study is not open for answers.")
    return study


def _own(session: Session, rater_id: int, assignment_id: int, lock: bool = False) -> Assignment:
    assignment = get_row(session, Assignment, assignment_id, lock)
    if assignment.rater_id != rater_id:
        raise Refusal("This case is not one of yours. Open your own link again.")
    return assignment


def _shown(session: Session, assignment: Assignment) -> ExplainedPatient:
    return stored_explanation(get_row(session, Case, assignment.case_id))


def _is_hidden(study: StoredStudy, assignment: Assignment) -> bool:
    return study.design.plan.estimates and assignment.estimate_before is None
