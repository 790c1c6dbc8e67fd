"""Saving the patient page's answers."""

from dash import Dash
from flask import Flask, abort
from pydantic import BaseModel, Field

from dashboard.access.roles import STAFF, allow, get_account_id, visitor
from dashboard.components.evaluation import Letter, posted_letter
from dashboard.jobs.types import Subscriber
from dashboard.pages.patient.explaining import PatientResults
from dashboard.studies.answers import Answer
from dashboard.studies.clinic import (
    ClinicCase,
    assign_patient_id,
    format_case_id,
    save_clinic_answer,
)
from dashboard.workspace import Workspace
from explainers.cohorts.records import LONGEST_ID, Record
from explainers.models.model import Model

SAVE_URL = "/clinic/answers"
ASSIGN_ID_URL = "/clinic/id"


class CaseRequest(BaseModel):
    """Enough to compute the explanation again, so that no number is taken from the browser."""

    account_id: int
    model: str
    version: str
    id: str = Field(max_length=LONGEST_ID)
    record_key: str | None = Field(max_length=500)
    changed_fields: tuple[str, ...]
    values: dict[str, str | None]
    order: int
    outcome: bool | None


class IdRequest(BaseModel):
    id: str = Field(min_length=1, max_length=LONGEST_ID)


def create_case(results: PatientResults, model: Model, case: CaseRequest) -> ClinicCase:
    values = {f.name: f.read(case.values.get(f.name) or "") for f in model.schema.fields}
    changed_fields = tuple(name for name in values if name in case.changed_fields)
    record = Record(format_case_id(case.id, bool(changed_fields)), 0, values)
    explanation = results.explain_record(model, record, order=case.order)
    return ClinicCase(explanation, case.record_key, changed_fields, case.outcome)


def require_account(account_id: int) -> None:
    """A request that waited out a lapsed sign-in must not pass to whoever signed in next."""
    if account_id != get_account_id():
        abort(401, "Someone else is now signed in.")


def register(app: Dash, workspace: Workspace) -> None:
    server: Flask = app.server

    @server.post(SAVE_URL)
    @allow(STAFF)
    def save_clinic_evaluation() -> dict[str, bool]:
        posted = posted_letter(Letter[CaseRequest, Answer])
        require_account(posted.case.account_id)
        model = workspace.service.model(posted.case.model, posted.case.version)
        # If the explanation has left the cache and needs a job, the outbox retries after the 503.
        results = PatientResults(workspace, Subscriber(SAVE_URL, retry=True))
        case = create_case(results, model, posted.case)
        save_clinic_answer(
            workspace.database, get_account_id(), visitor().name, case, posted.answer
        )
        return {"saved": True}

    # It goes through the outbox too, and so arrives after the answers that it moves.
    @server.post(ASSIGN_ID_URL)
    @allow(STAFF)
    def assign_id() -> dict[str, bool]:
        posted = posted_letter(Letter[tuple[int, str], IdRequest])
        account_id, record_key = posted.case
        require_account(account_id)
        assign_patient_id(workspace.database, account_id, record_key, posted.answer.id)
        return {"saved": True}
