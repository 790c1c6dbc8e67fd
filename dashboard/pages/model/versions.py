"""A model's versions, and making an earlier one current again."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.layout import alert, card, note
from dashboard.components.light_table import Cell, LightTable, button, link, moment, styled
from dashboard.components.page import address, navigate
from dashboard.model_versions import load_usage, restore_version
from dashboard.workspace import Workspace
from explainers.errors import Refusal
from explainers.models.versions import VersionSummary, describe_target, list_versions


def build_versions_card(workspace: Workspace, name: str, is_coordinator: bool) -> html.Div | None:
    """Return None while the model has no version but the current one."""
    summaries = list_versions(workspace.service.store, name)
    if all(summary.is_current for summary in summaries):
        return None
    headers = ["Version", "Title and outcome", "Trained", *["Used by"] * is_coordinator, "State"]
    rows = [_build_row(workspace, name, summary, is_coordinator) for summary in summaries]
    versions_card = card(
        "Versions",
        note("New patients get the current version. Studies and evaluations keep their own."),
        html.Div(id="model-versions-message"),
        html.Div(alert("Restoring…", "info"), id="model-versions-busy", hidden=True),
        LightTable("Versions", headers, rows, id="model-versions", kind="model-versions"),
    )
    return html.Div(versions_card, className="no-print")


def build_earlier_version_alert(name: str, version: str) -> html.Div:
    current_link = dcc.Link("See the current version", href=address("/model", model=name))
    return alert([f"This is version {version}, which is not in use. ", current_link], "info")


def _build_row(
    workspace: Workspace, name: str, summary: VersionSummary, is_coordinator: bool
) -> list[Cell]:
    version = summary.version
    description = f"{summary.outcome}. {describe_target(summary.target)}"
    state: Cell = styled("Current", "state open") if summary.is_current else "Earlier"
    if is_coordinator and not (summary.is_current or summary.error):
        question = (
            f"Make version {version} the current {name}? New patients will get “{summary.title}”, "
            f"which predicts: {summary.outcome}. No version is deleted."
        )
        state = button("Restore", f"version {version}", {"version": version}, question)
    usage = [str(load_usage(workspace.database, name, version))] if is_coordinator else []
    return [
        version if summary.error else link(version, address("/model", model=name, version=version)),
        "Cannot be opened" if summary.error else [summary.title, styled(description, "note")],
        moment(summary.trained_at),
        *usage,
        state,
    ]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("model-versions-message", "children"),
        Input("model-versions", "action"),
        State("model-shown", "data"),
        running=[(Output("model-versions-busy", "hidden"), False, True)],
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def restore_selected_version(action: dict[str, Any], model: dict[str, Any]) -> Any:
        name, version = model["name"], action["version"]
        try:
            restore_version(workspace.service, workspace.database, visitor().name, name, version)
        except Refusal as refusal:
            return alert(str(refusal))
        navigate(address("/model", model=name))
        return no_update
