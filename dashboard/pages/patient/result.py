"""Everything that the page shows for one state. assets/patient.js draws it, all at once."""

from dataclasses import dataclass, replace
from typing import Any

from dash import html

from dashboard.components.evaluation import evaluation_panel
from dashboard.components.explanation import (
    contribution_card,
    interaction_list,
    outcome_noun,
    risk_card,
    written,
)
from dashboard.components.layout import Child, Children, alert, empty_state, note, print_button
from dashboard.jobs.types import JobNotReady, Subscriber
from dashboard.pages.patient import further
from dashboard.pages.patient.answers import SAVE_URL, CaseRequest, create_case
from dashboard.pages.patient.explaining import DEFAULT_ORDER, PatientResults, render_job_status
from dashboard.pages.patient.state import (
    PageState,
    RecordSource,
    ResolvedForm,
    ResolvedPatient,
    resolve_patient,
)
from dashboard.studies.clinic import count_unidentified_answers, load_clinic_answers
from dashboard.workspace import Workspace
from explainers.cohorts.records import Record
from explainers.cohorts.schema import Schema
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient
from explainers.models.model import Model


@dataclass(frozen=True)
class ResultCards:
    main: Children
    change: str = ""
    interactions: Children = None
    further: Children = None
    case: dict[str, Any] | None = None  # what an answer is posted with
    is_waiting: bool = False  # for a job, so the page asks again


def render_state(
    workspace: Workspace, source: RecordSource, state: PageState, retry: bool
) -> dict[str, Any]:
    """With `retry`, a job that has failed is started again."""
    # The version that the form was made from, even if the model has been trained again since.
    schema = workspace.service.schema(source.model, source.version)
    patient = resolve_patient(workspace.service, schema, source, state)
    form, record = patient.form, patient.record
    subscriber = Subscriber(state.draft_id, state.revision, retry)
    cards = _render_cards(PatientResults(workspace, subscriber), source, state, patient)
    workspace.jobs.cancel_superseded(subscriber)
    problems = [html.P(text) for text in form.problems]
    if patient.is_other_patient:
        cards = replace(cards, change="The id has changed, so this counts as another patient.")
    return {
        "state": state.model_dump(),
        "form": {"id": form.id, "texts": form.texts},
        "record": record and {"id": record.id, "texts": record.texts},
        "record_has_unique_id": bool(record and record.has_unique_id),
        "hints": {name: f"Used as {level or 'unknown'}" for name, level in form.values.items()},
        "errors": {
            name: error.removeprefix(f"{schema.field(name).label}: ")
            for name, error in form.errors.items()
        },
        "message": html.Div(alert(problems) if problems else None, id="message"),
        "notices": [alert(text, "info") for text in form.notices],
        "is_what_if": bool(patient.changed_fields),
        "is_other_patient": patient.is_other_patient,
        "unidentified": _find_unidentified_answers(workspace, source, patient),
        **vars(cards),
    }


def _find_unidentified_answers(
    workspace: Workspace, source: RecordSource, patient: ResolvedPatient
) -> dict[str, object] | None:
    """Those given before the id was. Only the user knows whether it is still the same patient."""
    if patient.record_key or source.has_unique_id:
        return None
    count = count_unidentified_answers(workspace.database, source.account_id, patient.draft_key)
    return {"count": count, "record_key": patient.draft_key} if count else None


def _render_cards(
    results: PatientResults, source: RecordSource, state: PageState, patient: ResolvedPatient
) -> ResultCards:
    form, change = patient.form, "Changed." if patient.changed_fields else ""
    if form.problems:
        advice = "Mend the value in the form, or empty it if it is unknown."
        if not any(form.texts.values()):
            advice = "Upload another file, or fill in the form."
        return ResultCards(empty_state("No risk is shown", advice), change)
    if not form.is_explainable:
        advice = "Upload a record, or fill in the form."
        return ResultCards(empty_state("No patient to explain", advice), change)
    try:
        return _render_explanation(results, source, state, patient)
    except JobNotReady as error:
        status = error.status
        return ResultCards(render_job_status(status), change, is_waiting=not status.finished)


def _render_explanation(
    results: PatientResults, source: RecordSource, state: PageState, patient: ResolvedPatient
) -> ResultCards:
    form, model = patient.form, results.load_model(source.model, source.version)
    request = CaseRequest(
        account_id=source.account_id,
        model=model.name,
        version=model.version,
        id=form.id,
        record_key=patient.record_key,
        changed_fields=patient.changed_fields,
        values=form.values,
        order=state.order,
        outcome=None if patient.changed_fields else patient.outcome,
    )
    case = create_case(results, model, request)
    # `key` lets the outbox match its answers to this case after `order`, say, has changed.
    explanation, posted_case = case.explanation, request.model_dump() | {"key": case.key}
    answers = load_clinic_answers(results.workspace.database, source.account_id, case)
    record = Record(form.id, 0, form.values, form.texts)
    context = further.Looking(results, model, record, explanation, source.ignored_headers)
    view, is_view_waiting = _render_view(context, state)
    change, is_change_waiting = _describe_change(results, model, patient, explanation)
    return ResultCards(
        main=[
            print_button("Print report"),
            _render_report_head(model.schema, form, explanation, change),
            risk_card(explanation),
            contribution_card(
                explanation, evaluation_panel(explanation, answers, SAVE_URL, posted_case)
            ),
        ],
        change=change,
        interactions=[interaction_list(explanation), _render_order_caution(state.order)],
        further=view,
        case=posted_case,
        is_waiting=is_view_waiting or is_change_waiting,
    )


def _render_view(context: further.Looking, state: PageState) -> tuple[Children, bool]:
    """Also return whether the view waits for a job."""
    try:
        return further.view(context, state.view, state.other), False
    except JobNotReady as error:
        return render_job_status(error.status), not error.status.finished
    except Refusal as error:
        return alert(str(error), "warning"), False


def _describe_change(
    results: PatientResults, model: Model, patient: ResolvedPatient, explanation: ExplainedPatient
) -> tuple[str, bool]:
    """Also return whether the record's own risk waits for a job."""
    if not (patient.record and patient.changed_fields):
        return "", False
    before, after = patient.record.values, explanation.values
    changes = (
        f"{explanation.labels[name]} {before[name] or 'unknown'} → {after[name] or 'unknown'}"
        for name in patient.changed_fields
    )
    text = f"Changed: {', '.join(changes)}."
    try:
        risk = written(explanation, results.predict_risk(model, Record("", 0, before)))
    except JobNotReady as error:
        return text, not error.status.finished
    return f"{text} The {outcome_noun(explanation)} was {risk}.", False


def _render_order_caution(order: int) -> Child:
    if order <= DEFAULT_ORDER:
        return None
    return note("Among four or more values, chance in the fit soon outgrows any real interaction.")


def _render_report_head(
    schema: Schema, form: ResolvedForm, explanation: ExplainedPatient, change: str
) -> html.Div:
    """On paper only, where the form is not."""
    values = []
    for field in schema.fields:
        text, level = form.texts[field.name].strip(), form.values[field.name]
        unit = f" {field.unit}" if field.unit and text[-1:].isdigit() else ""
        value = f"{text}{unit} (used as {level})" if level and text != level else level
        values.append(f"{field.label}: {value or 'unknown'}")
    model = explanation.model
    return html.Div(
        [
            html.H1(f"Report: {explanation.id}"),
            note(f"{model.title} ({model.name}, version {model.version})"),
            html.P(html.B(f"What-if. {change}")) if change else None,
            html.P(" ".join(["  ·  ".join(values), *form.notices])),
        ],
        className="report-head print-only",
    )
