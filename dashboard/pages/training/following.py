"""A training in progress. Its id is in the address, so a reload finds it again."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update, set_props

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.layout import Child, alert, empty_state, link_button, progress
from dashboard.components.page import Visit, address, navigate
from dashboard.jobs.types import JobStatus
from dashboard.workspace import Workspace
from explainers.errors import Refusal

POLL_MILLISECONDS = 500


def running(workspace: Workspace) -> list[Child]:
    return [
        alert(
            [
                f"{job.model} is being trained. ",
                dcc.Link("See its progress", href=address("/train", job=job.id)),
            ],
            "info",
        )
        for job in workspace.jobs.list_trainings()
    ]


def job_card(workspace: Workspace, visit: Visit) -> html.Div:
    job = _job(workspace, visit.query["job"])
    back = link_button("Back to the cohort", visit.url(job=None))
    if job.state == "done":
        card = empty_state(
            f"{job.model} is ready",
            f"This is version {job.version}. Read how well it does before you rely on it.",
            link_button("See its model card", address("/model", model=job.model), primary=True),
            link_button("Explain a patient", address("/", model=job.model)),
        )
    elif job.state == "cancelled":
        card = empty_state("Training was cancelled", "No model was made or changed.", back)
    elif job.state == "failed":
        card = empty_state("Training failed", f"{job.message} No model was made or changed.", back)
    else:
        card = empty_state(
            f"Training {job.model}",
            "It goes on if you leave or reload this page.",
            html.Div(progress(job.done, job.step), id="train-progress"),
            html.Button("Cancel", id="train-cancel", className="button"),
            dcc.Interval(id="train-poll", interval=POLL_MILLISECONDS),
            dcc.Store(id="train-job", data={"id": job.id, "url": visit.url()}),
        )
    return html.Div(card, id="train-state", className="train-job")


def _job(workspace: Workspace, job_id: str) -> JobStatus:
    job = workspace.jobs.get_status(job_id)
    if job is None or job.kind != "train":
        raise Refusal("There is no such training. Finished ones are forgotten after a week.")
    return job


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("train-progress", "children"),
        Input("train-poll", "n_intervals"),
        State("train-job", "data"),
        prevent_initial_call=True,
        # Dash drops an answer that a newer poll overtakes, so a busy server's would never show.
        running=[(Output("train-poll", "disabled"), True, False)],
    )
    @allow(COORDINATORS)
    def follow(_: int, shown: dict[str, str]) -> Any:
        job = _job(workspace, shown["id"])
        if job.finished:
            set_props("train-poll", {"max_intervals": 0})
            navigate(shown["url"])
            return no_update
        return progress(job.done, job.step)

    # Apart from `follow`, whose next poll could otherwise take the click's place.
    @app.callback(
        Output("train-cancel", "disabled"),
        Input("train-cancel", "n_clicks"),
        State("train-job", "data"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def cancel(clicks: int | None, shown: dict[str, str]) -> bool:
        if clicks:
            workspace.jobs.cancel_training(_job(workspace, shown["id"]).id, visitor().name)
        return bool(clicks)
