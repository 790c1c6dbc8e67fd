"""Deleting a model for good."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, no_update

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.layout import alert, card, note
from dashboard.components.page import address, navigate
from dashboard.db.audit import audit
from dashboard.workspace import Workspace
from explainers.cohorts.text import counted
from explainers.errors import Refusal


def card_for(workspace: Workspace, name: str) -> html.Div:
    versions = counted(len(workspace.service.store.versions(name)), "version")
    consequences = (
        f"This removes {name} for good: {versions} and the coded cohort. Evaluations and studies "
        "keep the explanations that were shown, but these can no longer be verified."
    )
    if workspace.service.entry(name).bundled:
        consequences = f"This removes {versions} of {name}. It is built again when next used."
    steps = [
        note(consequences),
        dmc.TextInput(id="model-delete-name", label=f"Type {name} to confirm", autoComplete="off"),
        dmc.Button("Delete for good", id="model-delete", color="var(--error)"),
        html.Div(id="model-delete-message"),
    ]
    details = html.Details(
        [html.Summary("Delete this model"), dmc.Stack(steps, gap="xs", mt="xs", maw=420)]
    )
    return html.Div(card(None, details), className="no-print")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("model-delete-message", "children"),
        Input("model-delete", "n_clicks"),
        State("model-delete-name", "value"),
        State("model-shown", "data"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def delete_model(_: int, typed: str | None, shown: dict[str, Any]) -> Any:
        name = shown["name"]
        if (typed or "").strip() != name:
            return alert(f"Nothing was deleted. Type {name} first.")
        try:
            workspace.service.delete(name)
        except Refusal as refusal:
            return alert(str(refusal))
        with workspace.database.write() as session:
            audit(session, visitor().name, "deleted model", name)
        navigate(address("/model", model=workspace.service.models()[0].name))
        return no_update
