"""What was read from an uploaded file, and the editor of its import mapping."""

from dash import Dash, Input, State, html

from dashboard.access.roles import STAFF, allow
from dashboard.components.layout import Child, alert, link_button
from dashboard.components.mapping_editor import build_mapping_editor, parse_mapping
from dashboard.components.page import Visit, address, navigate, query_of
from dashboard.pages.patient.uploaded_file import (
    OpenFile,
    save_mapping,
    save_upload_failure,
)
from dashboard.workspace import Workspace
from explainers.cohorts.files.limits import PATIENT_LIST
from explainers.cohorts.report import ImportReport, inspect_file
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import counted, listed, shortened
from explainers.errors import Refusal
from explainers.suggestions import better_fit

EDITOR_ID = "patient-mapping"


def summary(schema: Schema, file: OpenFile) -> html.Span:
    if file.is_list:
        read = f"{counted(len(file.records), 'patient')} read"
        read += f", and {file.refused_count:,} refused (below)" if file.refused_count else ""
    elif file.records:
        known = sum(value is not None for value in file.records[0].values.values())
        read = f"{known} of {len(schema.fields)} values read"
    elif file.reading:
        read = "not usable as it came"
    else:
        read = "not read"
    return html.Span(f"{shortened(file.name, 40) or 'The file'} · {read}", className="file-summary")


def report(workspace: Workspace, visit: Visit, schema: Schema, file: OpenFile) -> html.Div:
    parts: list[Child] = []
    missing = file.reading.missing if file.reading else []
    # The mapping is the whole list's, so it is edited there and not on one of its patients.
    has_editor = "file" in visit.query and not (file.is_list and "row" in visit.query)
    if missing:
        labels = listed(schema.field(name).label for name in missing)
        advice = "Match a column below, or it" if has_editor else "It"
        parts.append(
            alert(f"The file has no column for {labels}. {advice} counts as unknown.", "warning")
        )
    if missing or not file.reading:
        parts.append(_better_model(workspace, visit, file))
    parts += [alert(notice, "info") for notice in (file.reading.notices if file.reading else [])]
    if has_editor:
        token = visit.query["file"]
        import_report = _inspect_upload(workspace, token, schema, file)
        parts.append(
            build_mapping_editor(workspace, EDITOR_ID, token, schema, file.mapping, import_report)
        )
    parts = [part for part in parts if part is not None]
    return html.Div(parts, className="stack no-print file-report")


def _inspect_upload(
    workspace: Workspace, token: str, schema: Schema, file: OpenFile
) -> ImportReport:
    if file.reading:
        return file.reading.report
    try:
        upload = workspace.uploads.get(token)
    except Refusal:  # it has expired, as `file.error` says
        return ImportReport()
    return inspect_file(upload.data, upload.name, PATIENT_LIST, schema, file.mapping)


def _better_model(workspace: Workspace, visit: Visit, file: OpenFile) -> Child:
    entry = better_fit(workspace.service, visit.model, file.headers)
    if entry is None:
        return None
    switch = link_button("Use that model", visit.url(model=entry.name))
    return alert([f"This file fits another model: {entry.title}. ", switch], "info")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("upload", "file"), State("location", "search"), prevent_initial_call=True)
    @allow(STAFF)
    def open_upload(file: dict[str, str] | None, search: str) -> None:
        model = query_of(search).get("model")
        if file and "token" in file:
            navigate(address("/", model=model, file=file["token"]))
        elif file:  # the last patient must go, or their risk would seem to be this file's
            failure = save_upload_failure(workspace, file["error"])
            navigate(address("/", model=model, failed=failure))

    @app.callback(Input(EDITOR_ID, "value"), State("location", "search"), prevent_initial_call=True)
    @allow(STAFF)
    def apply_mapping(value: object, search: str) -> None:
        query = query_of(search)
        model = query.get("model") or workspace.service.models()[0].name
        token = save_mapping(workspace, model, query, parse_mapping(value))
        navigate(address("/", **{**query, "match": token}))
