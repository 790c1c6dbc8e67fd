"""The patient page's evaluations: which case an answer belongs to, and that case's outcome."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import bindparam, exists, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from dashboard.db.audit import audit
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, Case, CurrentAnswer, Rater, Study, is_id
from dashboard.studies.answers import (
    ANSWER_HISTORY,
    CLINIC,
    Answer,
    AnswerState,
    predicts_event,
    record_answer,
    replay_history,
    storable,
)
from dashboard.studies.loading import Outline
from dashboard.studies.ratings import distinct_labels
from explainers.cohorts.text import listed
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient

NO_ID = "No id"
NOT_EVALUATED = "You have no evaluation of this case. It may have been deleted."
MAX_CHANGES_IN_LABEL = 2

_HISTORY_BY_CASE_KEY = (
    ANSWER_HISTORY.join(Assignment)
    .join(Rater)
    .join(Case, Case.id == Assignment.case_id)
    .join(Study, (Study.id == Case.study_id) & (Study.id == Rater.study_id))
    .where(Study.name == CLINIC, Rater.account_id == bindparam("account"))
    .where(Case.key == bindparam("key"))
)
_ANSWER_COUNT_BY_RECORD_KEY = (
    select(func.count())
    .select_from(CurrentAnswer)
    .join(Assignment)
    .join(Rater)
    .join(Case, Case.id == Assignment.case_id)
    .where(Rater.account_id == bindparam("account"), Case.record_key == bindparam("key"))
    .where(~Case.id_assigned)
)


@dataclass(frozen=True)
class ClinicCase:
    """One explanation of one patient record."""

    explanation: ExplainedPatient  # its `id` is that of `format_case_id`
    record_key: str | None = None  # identifies a record that has no unique id
    changed_fields: tuple[str, ...] = ()  # in which a what-if differs from its record
    outcome: bool | None = None  # as the uploaded record has it

    @property
    def key(self) -> str:
        """Answers must not carry over to another patient, value, model or bar."""
        patient, model = self.explanation, self.explanation.model
        bars = {bar.field: round(bar.contribution * 1e6) for bar in patient.bars}
        identity = [model.name, model.version, patient.method, patient.id, patient.values, bars]
        identity += [self.record_key] if self.record_key else []
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    @property
    def label(self) -> str:
        patient = self.explanation
        if not self.changed_fields:
            return storable(patient.id)
        changes = (
            f"{patient.labels[name]} {patient.values[name] or 'unknown'}"
            for name in self.changed_fields
        )
        summary = listed(changes, most=MAX_CHANGES_IN_LABEL)
        return storable(f"{patient.id.removesuffix(')')}: {summary})")


def format_case_id(patient_id: str, is_what_if: bool) -> str:
    """A what-if must not pass for the record itself, in a table or on paper."""
    return f"{patient_id or NO_ID}{' (edited)' * is_what_if}"


def save_clinic_answer(
    database: Database, account_id: int, account_name: str, case: ClinicCase, answer: Answer
) -> None:
    """Once this returns, the answer is on disk beside the explanation that it is about."""
    explanation = case.explanation
    if all(bar.field != answer.feature for bar in explanation.bars):
        raise Refusal("This patient has no such bar to evaluate.")
    with database.write() as session:
        study_id = _get_clinic_id(session)
        rater_key = {"study_id": study_id, "account_id": account_id}
        rater_id = _find_id(session, Rater, rater_key) or _insert_once(
            session, Rater, rater_key, name=account_name
        )
        case_key = {"study_id": study_id, "key": case.key}
        case_id = _find_id(session, Case, case_key) or _insert_once(
            session,
            Case,
            case_key,
            label=_choose_label(session, study_id, case.label, explanation),
            record_key=case.record_key,
            what_if=bool(case.changed_fields),
            predicted=predicts_event(explanation.prediction),
            bars_to_rate=len(explanation.bars),
            shown=explanation.model_dump_json(),
        )
        key = {"rater_id": rater_id, "case_id": case_id}
        assignment_id = _find_id(session, Assignment, key) or _insert_once(session, Assignment, key)
        assignment = session.get_one(Assignment, assignment_id, with_for_update=True)
        is_corrected = exists().where(Assignment.case_id == case_id, Assignment.outcome_corrected)
        if case.outcome is not None and not session.scalar(select(is_corrected)):
            assignment.given_outcome = case.outcome
        record_answer(session, assignment, answer)


def load_clinic_answers(
    database: Database, account_id: int, case: ClinicCase
) -> dict[str, AnswerState]:
    """This clinician's answers about exactly this case, by feature."""
    return replay_history(
        database.fetch_rows(_HISTORY_BY_CASE_KEY, account=account_id, key=case.key)
    )


def count_unidentified_answers(database: Database, account_id: int, record_key: str) -> int:
    """The number of answers that were given about a record while it had no unique id."""
    [[count]] = database.fetch_rows(_ANSWER_COUNT_BY_RECORD_KEY, account=account_id, key=record_key)
    return int(count)


def assign_patient_id(
    database: Database, account_id: int, record_key: str, patient_id: str
) -> None:
    """Store the cases of `record_key`, with their answers, under `patient_id` instead."""
    own_cases = (
        select(Case, Assignment)
        .join(Assignment)
        .join(Rater)
        .where(Case.record_key == record_key, ~Case.id_assigned, Rater.account_id == account_id)
    )
    with database.write() as session:
        for case, assignment in session.execute(own_cases.with_for_update()).all():
            stored = ExplainedPatient.model_validate_json(case.shown or "")
            explanation = stored.model_copy(update={"id": format_case_id(patient_id, case.what_if)})
            key = ClinicCase(explanation).key
            existing_id = _find_id(session, Case, {"study_id": case.study_id, "key": key})
            if existing_id is None:
                changes = case.label.partition(" (edited")[1:] if case.what_if else ()
                label = storable("".join([patient_id, *changes]))
                case.label = _choose_label(session, case.study_id, label, explanation)
                case.key, case.id_assigned, case.shown = key, True, explanation.model_dump_json()
                continue
            own = {"rater_id": assignment.rater_id, "case_id": existing_id}
            if _find_id(session, Assignment, own):
                raise Refusal(
                    f"You have already evaluated “{explanation.id}” with these values, so the "
                    "answers were not moved."
                )
            assignment.case_id = existing_id
            session.flush()
            session.delete(case)


def set_clinic_outcome(
    database: Database, actor: str, case_id: int, outcome: bool | None, account_id: int | None
) -> None:
    """An outcome is learnt years after the evaluation. Without an account, it is set for all."""
    raters = select(Rater.id).join(Study).where(Study.name == CLINIC)
    if account_id is not None:
        raters = raters.where(Rater.account_id == account_id)
    query = select(Assignment).where(Assignment.case_id == case_id, Assignment.rater_id.in_(raters))
    with database.write() as session:
        assignments = session.scalars(query).all() if is_id(case_id) else []
        if not assignments:
            raise Refusal(NOT_EVALUATED)
        for assignment in assignments:
            assignment.given_outcome, assignment.outcome_corrected = outcome, True
        audit(session, actor, "changed the outcome of a case", CLINIC)


def _get_clinic_id(session: Session) -> int:
    return session.scalars(select(Study.id).filter_by(name=CLINIC)).one()


def _choose_label(
    session: Session, study_id: int, label: str, explanation: ExplainedPatient
) -> str:
    """Number `label`, as in "7 (2)", if another case of the same model version has it."""
    is_similar = (Case.label == label) | Case.label.startswith(f"{label} (", autoescape=True)
    rows = session.execute(
        select(Case.label, Case.shown).filter_by(study_id=study_id).where(is_similar)
    )
    used_labels = [
        other_label
        for other_label, stored in rows
        if Outline.model_validate_json(stored or "").model.reference == explanation.model.reference
    ]
    return distinct_labels([*used_labels, label])[-1]


def _find_id(
    session: Session, table: type[Rater | Case | Assignment], key: Mapping[str, object]
) -> int | None:
    return session.scalar(select(table.id).filter_by(**key))


def _insert_once(
    session: Session,
    table: type[Rater | Case | Assignment],
    key: Mapping[str, object],
    **columns: object,
) -> int:
    """Return the id of the row with `key`, even if another server adds it at the same moment."""
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    session.execute(insert(table).values(**key, **columns).on_conflict_do_nothing())
    return session.scalars(select(table.id).filter_by(**key)).one()
