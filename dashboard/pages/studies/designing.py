"""What happens on the design form."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, State, ctx, no_update

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.layout import Child, alert, progress
from dashboard.components.page import navigate
from dashboard.jobs import tasks
from dashboard.jobs.types import JobNotReady, JobRequest, Queue, Subscriber
from dashboard.pages.studies.frame import study_url
from dashboard.studies import store
from dashboard.studies.answers import storable
from dashboard.studies.design import Plan
from dashboard.studies.drawing import read_case_list
from dashboard.studies.loading import Wanted, load_ratings
from dashboard.workspace import Workspace
from explainers.cohorts.records import Reading, Record
from explainers.cohorts.text import counted, listed
from explainers.errors import Refusal
from explainers.models.model import Model

VALUES = ("name", "model", "features", "source", "cases", "seed", "decoys")
TEXTS = ("note", "consent", "debrief")
FORM = {
    **{name: State(f"design-{name}", "value") for name in VALUES + TEXTS},
    "estimates": State("design-estimates", "checked"),
    "with_decoys": State("design-with-decoys", "checked"),
    "file": State("design-upload", "file"),
    "draft": State("design-draft", "data"),
}
Form = dict[str, Any]


def save_design(workspace: Workspace, form: Form, retry: bool) -> store.StoredStudy:
    """Return the saved draft. Raises JobNotReady until its cases have been explained."""
    name, plan = store.clean_name(form["name"] or "", "study"), _plan(form)
    if (build := workspace.jobs.ensure_built(form["model"], retry=retry)).state != "done":
        raise JobNotReady(build)
    model = workspace.service.model(form["model"])
    records = _listed(workspace, form, model) if form["source"] == "list" else None
    values = [[record.id, record.outcome, record.values] for record in records or ()]
    key = json.dumps(["study", model.name, model.version, plan.model_dump_json(), values])
    is_inline = tasks.is_inline(model, len(records) if records else plan.cases + plan.decoys)
    task, arguments = tasks.select_study_cases, (plan, records)
    request = JobRequest(Queue.BATCH, key, task, arguments, model.name, model.version, is_inline)
    design, cases = workspace.jobs.get_result(request, Subscriber(key, retry=retry))
    database, actor = workspace.database, visitor().name
    if form["draft"] is None:
        return store.create_study(database, actor, name, design, cases)
    return store.redesign_draft(database, actor, form["draft"], name, design, cases)


def _plan(form: Form) -> Plan:
    def number(field: str, label: str, least: int) -> int:
        if type(value := form[field]) is not int or value < least:
            raise Refusal(f"{label}: give a whole number, {least} or more.")
        return value

    drawn = form["source"] != "list"
    return Plan(
        cases=number("cases", "Number of cases", 1) if drawn else 0,
        seed=number("seed", "Seed", 0) if drawn else 0,
        decoys=number("decoys", "Number of decoys", 1) if form["with_decoys"] else 0,
        rated=tuple(form["features"] or ()),
        estimates=bool(form["estimates"]),
        **{name: storable(form[name] or "").strip() for name in TEXTS},
    )


def _read_upload(workspace: Workspace, file: dict[str, str], model: str) -> Reading:
    if "error" in file:
        raise Refusal(file["error"])
    upload = workspace.uploads.get(file["token"])
    return read_case_list(upload.data, upload.name, workspace.service.schema(model))


def _listed(workspace: Workspace, form: Form, model: Model) -> list[Record]:
    if form["file"]:
        return _read_upload(workspace, form["file"], model.name).records
    draft = None if form["draft"] is None else store.get_study(workspace.database, form["draft"])
    # A draft keeps its list as bands, which another model or version may draw differently.
    if draft is None or draft.design.source != "list" or draft.design.model != model.stamp:
        raise Refusal("Upload the list of cases for this model.")
    cases = load_ratings(workspace.database, draft, wanted=Wanted.NONE).cases
    return [
        Record(case.label, row, case.shown.values, outcome=case.outcome)
        for row, case in enumerate(cases, 1)
        if case.shown
    ]


def _list_summary(workspace: Workspace, file: dict[str, str], model: str) -> Child:
    try:
        reading = _read_upload(workspace, file, model)
    except Refusal as refusal:
        return alert(str(refusal))
    known = sum(record.outcome is not None for record in reading.records)
    labels = [workspace.service.schema(model).field(name).label for name in reading.missing]
    doubts = [f"No column for {listed(labels)}: unknown in every case."] * bool(labels)
    doubts += reading.notices
    found = f"{file['name']}: {counted(len(reading.records), 'patient')}, {known} with an outcome."
    return alert(" ".join([found, *doubts]), "warning" if doubts else "info")


def register(app: Dash, workspace: Workspace) -> None:
    app.clientside_callback(
        ClientsideFunction("ime", "foldDesign"),
        [
            Output(f"design-{part}", "hidden")
            for part in ("held-out", "listed", "decoy-count", "decoy-texts")
        ],
        Input("design-source", "value"),
        Input("design-with-decoys", "checked"),
    )

    @app.callback(
        Output("design-features", "children"),
        Output("design-features", "value"),
        Output("design-preset-offer", "hidden"),
        Input("design-model", "value"),
        Input("design-preset", "n_clicks"),
        State("design-features", "value"),
    )
    @allow(COORDINATORS)
    def offer_features(model: str, _: int, chosen: list[str]) -> tuple[Child, list[str], bool]:
        schema = workspace.service.schema(model)
        papers = list(load_ratings(workspace.database, store.example_study()).features)
        kept = {"design-preset": papers, "design-model": []}.get(ctx.triggered_id, chosen)
        boxes = [dmc.Checkbox(label=field.label, value=field.name) for field in schema.fields]
        return (
            dmc.SimpleGrid(boxes, cols=2, verticalSpacing=8, mt=8),
            [name for name in schema.names if name in kept] or list(schema.names),
            not set(papers) <= set(schema.names),
        )

    @app.callback(
        Output("design-list", "children"),
        Input("design-upload", "file"),
        Input("design-model", "value"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def check_list(file: dict[str, str] | None, model: str) -> Child:
        return _list_summary(workspace, file, model) if file else None

    @app.callback(
        output=[Output("design-message", "children"), Output("design-poll", "max_intervals")],
        inputs={
            "_": Input("design-save", "n_clicks"),
            "polls": Input("design-poll", "n_intervals"),
        },
        state={"form": FORM},
        running=[(Output("design-save", "loading"), True, False)],
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def save(_: int, polls: int | None, form: Form) -> tuple[Child, object]:
        try:
            saved = save_design(workspace, form, retry=ctx.triggered_id == "design-save")
        except JobNotReady as error:
            status = error.status
            if status.finished:
                return alert(status.message), no_update
            # One more tick at a time, so that two attempts to save never overlap.
            return progress(status.done, f"Preparing the model: {status.step}"), (polls or 0) + 1
        except Refusal as refusal:
            return alert(str(refusal)), no_update
        navigate(study_url(saved.id))
        return None, no_update
