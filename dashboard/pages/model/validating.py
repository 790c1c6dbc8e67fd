"""Validating the model on a file of other patients."""

import json
import time
from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, dcc, html
from dash.exceptions import PreventUpdate

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.form_state import (
    build_mapping_stores,
    register_clearing,
    register_mapping_stores,
)
from dashboard.components.layout import Child, alert, card, note, progress, refusal_alert
from dashboard.components.mapping_editor import build_mapping_editor, parse_mapping
from dashboard.components.outcome_form import (
    build_outcome_form,
    collect_settings,
    get_settings,
    list_outcome_inputs,
    parse_endpoint,
    register_outcome_form,
)
from dashboard.components.widgets import COHORT_HINT, FileDrop
from dashboard.db.audit import audit
from dashboard.jobs import tasks
from dashboard.jobs.types import JobNotReady, JobRequest, Queue, Subscriber
from dashboard.pages.model.performance import report
from dashboard.workspace import Workspace
from explainers.cohorts.files.limits import COHORT
from explainers.cohorts.files.table import Table
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.preparation import read_cohort_table
from explainers.cohorts.report import inspect_file, inspect_table
from explainers.cohorts.schema import Endpoint
from explainers.cohorts.text import counted, shortened
from explainers.errors import Refusal

POLL_MILLISECONDS = 500
MAX_INLINE_BYTES = 250_000
Selection = dict[str, Any]  # the model's name and version, and the upload's token


def upload_card() -> html.Section:
    how = "One row a patient, with the model's features and the outcome. The file is not stored."
    upload = [
        note(f"{how} Print this page to keep the result."),
        FileDrop(id="model-file", hint=COHORT_HINT),
        html.Div(id="model-endpoint"),
        dcc.Interval("model-validation-poll", POLL_MILLISECONDS, n_intervals=0, max_intervals=0),
    ]
    return card(
        "Validate on your own cohort",
        html.Div(upload, className="stack no-print"),
        dcc.Loading(
            html.Div(id="model-validation", className="stack"),
            color="var(--dark)",
            delay_show=POLL_MILLISECONDS,
        ),
    )


class ValidationFile:
    """An upload, read for one version of a model with the user's mapping."""

    def __init__(self, workspace: Workspace, selection: Selection, mapping: object) -> None:
        self.model = workspace.service.model(selection["name"], selection["version"])
        self.token: str = selection["token"]
        self.upload = workspace.uploads.get(self.token)
        self.mapping: ImportMapping = parse_mapping(mapping)

    def read_table(self) -> Table:
        upload = self.upload
        return read_cohort_table(upload.data, upload.name, self.model.schema, self.mapping)


def _build_frame(selection: Selection) -> html.Div:
    parts = [
        dcc.Store(id="model-chosen", data=selection),
        *build_mapping_stores("model"),
        html.Div(note("Reading the file…"), id="model-outcome", className="stack"),
        html.Div(id="model-mapping-slot"),
        html.Div(dmc.Button("Validate", id="model-validate")),
    ]
    # The key makes React discard the controls of the previous file.
    return html.Div(parts, className="stack", key=selection["token"])


def _build_form(file: ValidationFile) -> list[Child]:
    """The outcome's columns are filled in if they are named as in a cohort that the model knows."""
    table, schema = file.read_table(), file.model.schema
    known = [schema.endpoint, *(external.endpoint for external in schema.external)]
    endpoint = next((it for it in known if it and it.column in table.headers), None)
    question = f"Which columns say whether {schema.outcome.people} {schema.outcome.phrase}?"
    size = f"The file has {counted(len(table.rows), 'row')}."
    return [
        html.P([html.B(shortened(file.upload.name)), f" · {size} {question}"]),
        build_outcome_form("model", table, get_settings(endpoint)),
    ]


def _build_editor(
    workspace: Workspace, file: ValidationFile, token: str, outcome_headers: list[str]
) -> Child:
    schema, mapping, upload = file.model.schema, file.mapping, file.upload
    try:
        summary = inspect_table(file.read_table(), schema, mapping, outcome_headers=outcome_headers)
    except Refusal:
        summary = inspect_file(upload.data, upload.name, COHORT, schema, mapping)
    return build_mapping_editor(workspace, "model-mapping-editor", token, schema, mapping, summary)


def _build_result(
    workspace: Workspace, file: ValidationFile, endpoint: Endpoint, retry: bool
) -> list[Child]:
    model, name = file.model, file.upload.name
    settings = [endpoint.model_dump_json(), file.mapping.model_dump_json()]
    key = json.dumps(["validation", file.token, model.name, model.version, *settings])
    is_inline = tasks.is_inline(model) and len(file.upload.data) <= MAX_INLINE_BYTES
    arguments = file.upload.data, name, endpoint, file.mapping
    request = JobRequest(
        Queue.BATCH, key, tasks.validate_model, arguments, model.name, model.version, is_inline
    )
    subscriber = Subscriber(f"validation {file.token}", time.monotonic_ns(), retry)
    try:
        validation = workspace.jobs.get_result(request, subscriber)
    finally:
        workspace.jobs.cancel_superseded(subscriber)
    with workspace.database.write() as session:
        audit(session, visitor().name, "validated model", f"{model.name} {model.version}")
    return [html.H3(f"On {name}"), *report(validation, model.schema)]


def register(app: Dash, workspace: Workspace) -> None:
    def read_table(selection: Selection, mapping: object) -> Table:
        return ValidationFile(workspace, selection, mapping).read_table()

    states = [State("model-chosen", "data"), State("model-mapping", "data")]
    register_outcome_form(app, "model", states, read_table)
    register_mapping_stores(app, "model")
    _register_validation(app, workspace)
    file_input = Input("model-file", "file")
    register_clearing(app, "model-endpoint", [file_input])

    @app.callback(
        Output("model-endpoint", "children"),
        file_input,
        State("model-shown", "data"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def take_file(file: dict[str, str], shown: Selection) -> Child:
        if "error" in file:
            return alert(file["error"])
        return _build_frame(shown | {"token": file["token"]})

    @app.callback(Output("model-outcome", "children"), Input("model-source", "data"), *states)
    @allow(COORDINATORS)
    def show_outcome_form(source: object, selection: Selection, mapping: object) -> list[Child]:
        if source is None:
            raise PreventUpdate
        try:
            return _build_form(ValidationFile(workspace, selection, mapping))
        except Refusal as refusal:
            return [refusal_alert(refusal)]

    @app.callback(
        Output("model-mapping-slot", "children"),
        Input("model-mapping", "data"),
        *(
            Input(f"model-{it}", "value", allow_optional=True)
            for it in ("column", "time", "competing")
        ),
        State("model-chosen", "data"),
    )
    @allow(COORDINATORS)
    def show_editor(mapping: object, *values: Any) -> Child:
        if mapping is None:
            raise PreventUpdate
        *headers, selection = values
        with suppress(Refusal):  # the form shows it
            file = ValidationFile(workspace, selection, mapping)
            return _build_editor(workspace, file, selection["token"], list(filter(None, headers)))
        return None


def _register_validation(app: Dash, workspace: Workspace) -> None:
    file_input, outcome_inputs = Input("model-file", "file"), list_outcome_inputs("model")
    mapping_input = Input("model-mapping", "data", allow_optional=True)
    register_clearing(app, "model-validation", [file_input, mapping_input, *outcome_inputs])

    # With every setting as an input, a change supersedes a result that is still on its way.
    @app.callback(
        Output("model-validation", "children"),
        Output("model-validation-poll", "max_intervals"),
        inputs={
            "clicks": Input("model-validate", "n_clicks", allow_optional=True),
            "polls": Input("model-validation-poll", "n_intervals"),
            "_file": file_input,
            "mapping": mapping_input,
            "controls": outcome_inputs,
            "selection": State("model-chosen", "data", allow_optional=True),
        },
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def validate(
        clicks: int | None,
        polls: int,
        _file: object,
        mapping: object,
        controls: list[Any],
        selection: Selection,
    ) -> tuple[list[Child], int]:
        triggers = ctx.triggered_prop_ids
        is_requested = "model-validate.n_clicks" in triggers or "model-mapping.data" in triggers
        is_poll = list(triggers) == ["model-validation-poll.n_intervals"]
        if not clicks or not (is_requested or is_poll) or "model-file.file" in triggers:
            return [], polls
        try:
            endpoint = parse_endpoint(collect_settings(controls))
            file = ValidationFile(workspace, selection, mapping)
            return _build_result(workspace, file, endpoint, retry=not is_poll), polls
        except JobNotReady as error:
            if error.status.finished:
                return [alert(error.status.message)], polls
            return [progress(error.status.done, "Validating")], polls + 1
        except Refusal as refusal:
            return [refusal_alert(refusal)], polls
