"""The patient page's frame. The widgets in it are drawn by assets/patient*.js."""

import secrets
from typing import Any

from dash import dcc, html

from dashboard.components.downloads import download_link
from dashboard.components.explanation import INTERACTIONS
from dashboard.components.layout import Child, card, link_button, note, page_body
from dashboard.components.levels import unit_beside_levels
from dashboard.components.page import Visit, address
from dashboard.components.widgets import FileDrop, Widget
from dashboard.pages.patient import clinic_list, file_report, further
from dashboard.pages.patient.answers import ASSIGN_ID_URL, SAVE_URL
from dashboard.pages.patient.result import render_state
from dashboard.pages.patient.routes import RESULT_URL
from dashboard.pages.patient.source import create_source, find_example
from dashboard.pages.patient.state import MAX_ORDER, MAX_TEXT_LENGTH, PageState, RecordSource
from dashboard.pages.patient.uploaded_file import OpenFile, open_file
from dashboard.workspace import Workspace
from explainers.cohorts.fields import Field, one_of
from explainers.cohorts.records import LONGEST_ID
from explainers.cohorts.schema import Schema


class PatientStateProvider(Widget):
    """Owns the page's state, and gives it and its result to the widgets among its children."""


class PatientForm(Widget):
    """The id and a control for each field."""


class PatientMessage(Widget):
    """Why no risk is shown."""


class PatientResult(Widget):
    """The risk and its explanation, hidden whenever they are not for the form as it stands."""


class PatientLocation(Widget):
    """Remembers the open patient or list, for the Patient tab and the model menu to lead to."""


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    service = workspace.service
    model = service.model(visit.model) if service.is_ready(visit.model) else None
    schema = model.schema if model else service.schema(visit.model)
    file = open_file(workspace, visit.model, schema, visit.query)
    drop = _render_upload(visit, schema, file)
    about_file = file_report.report(workspace, visit, schema, file) if file else None

    if file and file.is_list and "row" not in visit.query:
        strip = html.Div(drop, className="card file-strip no-print")
        return page_body(
            "Patient list",
            PatientLocation(query=dict(visit.query)),
            strip,
            html.Div(id="message"),
            about_file,
            clinic_list.layout(visit, file),
        )

    source = create_source(service, visit, schema, model.version if model else None, file)
    state = PageState(draft_id=secrets.token_hex(12))
    # Typing over the last patient could leave one of their values behind.
    new_url = address("/", model=visit.query.get("model"), new=secrets.token_hex(12))
    form = PatientForm(
        fields=[_describe_field(field) for field in schema.fields],
        maxTextLength=MAX_TEXT_LENGTH,
        maxIdLength=LONGEST_ID,
    )
    advice = note("Leave a value empty if it is unknown: the model trained without it answers.")
    record = card("Patient record", *drop, form, advice, aside=link_button("New patient", new_url))
    result = PatientResult(
        links=_render_links(workspace, visit, source),
        listPosition=clinic_list.find_position(visit, file) if file and file.is_list else None,
        interactionsTitle=INTERACTIONS,
        orders=_list_orders(model.highest_order if model else len(schema.fields)),
        views=list(further.VIEWS.items()),
        comparisons=further.list_comparisons(service, visit.model),
    )
    provider = PatientStateProvider(
        children=[
            html.Div(record, className="record no-print"),
            html.Div([PatientMessage(), about_file, result], className="stack"),
        ],
        source=source.model_dump(),
        initialResult=render_state(workspace, source, state, retry=True),
        urls={"result": RESULT_URL, "answers": SAVE_URL, "assignId": ASSIGN_ID_URL},
    )
    location = PatientLocation(
        query=dict(visit.query),
        exampleKey=source.key if source.kind == "example" else None,
        exampleModel=visit.query.get("example", visit.model),
    )
    heading = html.H1("Patient", className="spoken-only")
    return html.Div([heading, location, provider], className="patient")


def _render_upload(visit: Visit, schema: Schema, file: OpenFile | None) -> list[Child]:
    template = download_link("Download a template", address("/template.csv", model=visit.model), "")
    hint = "CSV, Excel, SPSS, FHIR and more"
    if schema.events:
        hint = "Dated events (MEDS), or these values"
    return [
        FileDrop("upload", hint, opens_page=True),
        note([file_report.summary(schema, file) if file else None, template]),
    ]


def _describe_field(field: Field) -> dict[str, Any]:
    return {
        "name": field.name,
        "label": field.label,
        "help": field.help or one_of(field.levels),
        "unit": field.unit if field.typed_in else unit_beside_levels(field),
        "levels": None if field.typed_in else field.levels,
    }


def _render_links(workspace: Workspace, visit: Visit, source: RecordSource) -> Child:
    if source.kind != "example":
        return None
    examples = workspace.service.examples(visit.model)
    origin, index, _ = find_example(workspace.service, visit)
    row = (index + 1) % len(examples) + 1 if origin == visit.model else 1
    if origin == visit.model and len(examples) == 1:
        return None
    return dcc.Link("Another example", href=visit.url(row=row, example=None))


def _list_orders(highest_order: int) -> list[tuple[int, str]]:
    names = {2: "Pairs", 3: "Pairs and triples"}
    orders = range(2, max(2, min(highest_order, MAX_ORDER)) + 1)
    return [(order, names.get(order, f"Up to {order} values")) for order in orders]
