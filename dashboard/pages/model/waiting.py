"""A bundled model's first build."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.exceptions import PreventUpdate

from dashboard.access.roles import STAFF, allow
from dashboard.components.layout import alert, empty_state, progress
from dashboard.components.page import address, navigate
from dashboard.jobs.types import JobStatus
from dashboard.workspace import Workspace

POLL_MILLISECONDS = 500


def building(job: JobStatus) -> html.Div:
    return html.Div(
        [
            html.Div(_status(job), id="model-building"),
            html.Button("Try again", id="model-retry", className="button", hidden=not job.finished),
            dcc.Interval(
                id="model-poll", interval=POLL_MILLISECONDS, max_intervals=0 if job.finished else -1
            ),
        ],
        className="stack",
    )


def _status(job: JobStatus) -> html.Div:
    if job.finished:
        return alert(f"The model could not be built. {job.message}")
    why = "This happens once. Its card will appear here."
    return empty_state("Building the model", why, progress(job.done, job.step))


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("model-building", "children"),
        Input("model-poll", "n_intervals"),
        Input("model-retry", "n_clicks"),
        State("model-shown", "data"),
        prevent_initial_call=True,
        # Dash drops an answer that a newer poll overtakes, so a busy server's would never show.
        running=[(Output("model-poll", "disabled"), True, False)],
    )
    @allow(STAFF)
    def follow_build(_: int, clicks: int | None, shown: dict[str, Any]) -> Any:
        if not ctx.triggered[0]["value"]:
            raise PreventUpdate
        retry = ctx.triggered_id == "model-retry"
        job = workspace.jobs.ensure_built(shown["name"], retry)
        if job.finished or retry:
            set_props("model-poll", {"max_intervals": 0})
            navigate(address("/model", model=shown["name"]))
            return no_update
        return _status(job)
