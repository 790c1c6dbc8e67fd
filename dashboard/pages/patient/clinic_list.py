"""A file of many patients: a list to sort, search, open and download."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, no_update
from flask import Flask, Response, request

from dashboard.access.roles import STAFF, allow, visitor
from dashboard.components.downloads import download, download_link
from dashboard.components.layout import (
    Child,
    alert,
    card,
    empty_state,
    note,
    print_button,
    progress,
)
from dashboard.components.light_table import link
from dashboard.components.page import Visit, address
from dashboard.components.widgets import LongTable
from dashboard.db.audit import audit_read
from dashboard.figures.wording import in_hundred, percent, points
from dashboard.jobs import tasks
from dashboard.jobs.types import JobNotReady, JobRequest, Queue, Subscriber
from dashboard.pages.patient.explaining import PatientResults, render_job_status
from dashboard.pages.patient.uploaded_file import OpenFile, open_file
from dashboard.workspace import Workspace
from explainers.cohorts.records import Reading, Record
from explainers.cohorts.text import counted
from explainers.errors import Refusal, Unavailable
from explainers.export import FIRST_VALUE, refusal_table, result_header
from explainers.models.model import Model
from explainers.spreadsheets import csv_file, workbook_file

MAX_PART_COUNT = 8
POLL_MILLISECONDS = 400
MAIN_REASONS = 3
Query = Mapping[str, str]


def layout(visit: Visit, file: OpenFile) -> html.Div:
    parts: list[Child] = []
    if file.records:
        parts += [
            html.Div(_render_progress(len(file.records), 0, "Working"), id="list"),
            dcc.Store("list-query", data={**visit.query, "model": visit.model}),
            dcc.Store("list-retry"),
            dcc.Interval("list-poll", POLL_MILLISECONDS, n_intervals=0, max_intervals=0),
        ]
    if file.reading and file.reading.refused:
        parts.append(_refused(visit, file.reading, file.refused_count))
    return html.Div(parts, className="stack")


def find_position(visit: Visit, file: OpenFile) -> dict[str, Any]:
    """The props of `ListPosition` in assets/patient-navigation.js."""
    row = visit.query["row"]
    return {
        "listKey": _build_list_key(visit.query),
        "listUrl": visit.url(row=None),
        "row": int(row) if row.isdecimal() and len(row) < 10 else 0,
        "rows": [record.row for record in file.records],
    }


def _build_list_key(query: Query) -> str:
    return f"list {query['file']}"


def _render_progress(count: int, fraction: float, step: str) -> html.Div:
    title = f"Explaining {counted(count, 'patient')}"
    return empty_state(title, "The list will appear here.", progress(fraction, step))


def _refused(visit: Visit, reading: Reading, count: int) -> html.Section:
    """A row that the form could mend is a link to it."""
    rows = [
        [
            link(str(row.row), visit.url(row=row.row))
            if row.entered and not row.out_of_scope
            else row.row,
            row.id,
            row.message,
        ]
        for row in reading.refused
    ]
    table = LongTable("list-refused", "the refused rows", ["Row", "Id", "Cause"], rows)
    return card(f"No risk for {counted(count, 'patient')}", table)


def _read_list(workspace: Workspace, query: Query) -> Reading:
    file = open_file(workspace, query["model"], workspace.service.schema(query["model"]), query)
    if file is None or file.reading is None:
        raise Refusal(str(file.error) if file else "No file is open.")
    return file.reading


def _explain_list(
    workspace: Workspace, query: Query, reading: Reading, retry: bool
) -> tuple[Model, list[Any]]:
    """Return the result rows, or raise JobNotReady.

    Each part of the list is one job, so other jobs run in between, and is cached for all servers.
    """
    subscriber, records = Subscriber(_build_list_key(query), retry=retry), reading.records
    model = PatientResults(workspace, subscriber).load_model(query["model"])
    patterns, is_inline = model.patterns(records), tasks.is_inline(model, len(records))
    part_size = tasks.BATCH_SIZE * math.ceil(len(records) / tasks.BATCH_SIZE / MAX_PART_COUNT)
    rows: list[Any] = []
    while part := records[len(rows) : len(rows) + part_size]:
        source = [query["file"], query.get("match", ""), model.name, model.version]
        key = json.dumps(["list", *source, len(rows), len(part)])
        arguments = part, reading.missing, patterns
        request = JobRequest(
            Queue.BATCH, key, tasks.explain_list, arguments, model.name, model.version, is_inline
        )
        get_rows = partial(workspace.jobs.get_result, request, subscriber)
        try:
            rows += workspace.cached([key], get_rows, list[Any])
        except JobNotReady as error:
            fraction = (len(rows) + error.status.done * len(part)) / len(records)
            raise JobNotReady(replace(error.status, done=fraction)) from None
    return model, rows


def _row(model: Model, url: str, record: Record, result: list[Any]) -> list[Any]:
    risk, low, high = result[2:5]
    fields = model.schema.fields
    first = FIRST_VALUE + len(fields)
    shares = zip(fields, record.values.values(), result[first : first + len(fields)], strict=True)
    known = sorted((share for share in shares if share[1]), key=lambda share: -abs(share[2]))
    written = percent(risk) if model.stamp.absolute_risk else in_hundred(risk)
    unknown = len(fields) - len(known)
    return [
        {"text": record.id, "href": url},
        {"text": written, "size": risk, "style": "strong"},
        "" if low is None else f"{in_hundred(low)}–{in_hundred(high)}",
        ", ".join(f"{f.phrase(level or '')} ({points(n)})" for f, level, n in known[:MAIN_REASONS]),
        {"text": unknown or "", "size": unknown},
    ]


def _list(query: Query, model: Model, reading: Reading, results: list[Any]) -> html.Section:
    stamp, here = model.stamp, address("/", **query)
    noun, meaning = "Score", "A score ranks patients, and is not a risk."
    if stamp.absolute_risk:
        noun = "Risk"
        meaning = (
            f"A risk is the share of similar {stamp.outcome.people} who {stamp.outcome.phrase}."
        )
    caution = "Synthetic, for demonstration" if stamp.synthetic else "Research estimates"
    pairs = zip(reading.records, results, strict=True)
    patients = LongTable(
        "list-patients",
        "the patients",
        ["Id", noun, "Likely range", "Main reasons, in points", "Unknown values"],
        [_row(model, f"{here}&row={record.row}", record, result) for record, result in pairs],
        memory=_build_list_key(query),
        keys=[record.row for record in reading.records],
    )
    downloads = [
        print_button(),
        download_link("Download CSV", address("/results.csv", **query)),
        download_link("Download Excel", address("/results.xlsx", **query)),
    ]
    advice = note(f"Choose a patient to see why. {meaning} {caution}, not a basis for treatment.")
    provenance = html.P(
        f"{stamp.title} ({stamp.name}, version {stamp.version})", className="note print-only"
    )
    return card(counted(len(results), "patient"), provenance, patients, advice, aside=downloads)


def register(app: Dash, workspace: Workspace) -> None:
    server: Flask = app.server

    @app.callback(
        Output("list", "children"),
        Output("list-poll", "max_intervals"),
        Input("list-poll", "n_intervals"),
        Input("list-retry", "data"),
        State("list-query", "data"),
    )
    @allow(STAFF)
    def poll_list(polls: int, _: object, query: Query) -> tuple[Child, Any]:
        reading, retry = _read_list(workspace, query), ctx.triggered_id != "list-poll"
        try:
            model, results = _explain_list(workspace, query, reading, retry)
        except JobNotReady as error:
            status = error.status
            if status.finished:
                return render_job_status(status, "list-retry"), no_update
            if status.kind == Queue.BUILD:
                return render_job_status(status), polls + 1
            return _render_progress(len(reading.records), status.done, status.step), polls + 1
        except Unavailable:
            raise  # the browser repeats the callback
        except Refusal as error:
            return alert(str(error)), no_update
        return _list(query, model, reading, results), no_update

    @server.get("/results.<any(csv, xlsx):kind>")
    @allow(STAFF)
    def download_results(kind: str) -> Response:
        return _results_file(workspace, request.args, kind)


def _results_file(workspace: Workspace, query: Query, kind: str) -> Response:
    reading = _read_list(workspace, query)
    try:
        model, rows = _explain_list(workspace, query, reading, retry=False)
    except JobNotReady:
        raise Refusal("The results are not ready yet. Open the list first.") from None
    header = result_header(model.schema.names)
    action = f"exported results for {counted(len(rows), 'patient')}"
    audit_read(workspace.database, visitor().name, action, model.name)
    name = f"{model.name}-results.{kind}"
    if kind == "xlsx":
        return download(
            workbook_file({"Results": [header, *rows], "Refused": refusal_table(reading)}), name
        )
    # A CSV has one sheet, and a refused patient must not just be absent from it.
    blank = [None] * (len(header) - 2)
    refused = [[row.id, row.row, *blank, row.message] for row in reading.refused]
    return download(
        csv_file([[*header, "refused"], *([*row, None] for row in rows), *refused]), name
    )
