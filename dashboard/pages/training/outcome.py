"""Step 2: what the model is to predict."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html
from dash.exceptions import PreventUpdate

from dashboard.access.roles import COORDINATORS, allow
from dashboard.components.layout import Child, refusal_alert
from dashboard.components.mapping_editor import parse_mapping
from dashboard.components.outcome_form import (
    SETTINGS,
    build_outcome_form,
    get_settings,
    register_outcome_form,
)
from dashboard.pages.training.choices import Choices
from dashboard.pages.training.draft import Draft, Uploaded
from dashboard.pages.training.parts import step, while_working
from dashboard.workspace import Workspace
from explainers.cohorts.files.table import Table
from explainers.cohorts.text import counted
from explainers.errors import Refusal


def outcome_step() -> html.Section:
    return step(
        2,
        "Outcome",
        while_working("train-outcome", "Reading the file…"),
        html.Div(dmc.Button("Review the features", id="train-to-review")),
    )


def register(app: Dash, workspace: Workspace) -> None:
    def open_files(files: dict[str, Any], mapping: object) -> Uploaded:
        return Uploaded(workspace, Draft(**files | {"mapping": parse_mapping(mapping)}))

    def read_table(files: dict[str, Any], mapping: object) -> Table:
        return open_files(files, mapping).table

    states = [State("train-files", "data"), State("train-mapping", "data")]
    register_outcome_form(app, "train", states, read_table)

    @app.callback(
        Output("train-outcome", "children"),
        Output("train-file-size", "children"),
        Input("train-source", "data"),
        *states,
        State("train-choices", "data"),
    )
    @allow(COORDINATORS)
    def show_outcome_form(
        source: object, files: dict[str, Any], mapping: object, choices: Choices | None
    ) -> tuple[Child, str]:
        if source is None:
            raise PreventUpdate
        try:
            uploaded = open_files(files, mapping)
            table, schema, choices = uploaded.table, uploaded.schema, choices or {}
            settings = get_settings(schema.endpoint if schema else None)
            if choices.get("train-column"):
                settings = {setting: choices.get(f"train-{setting}") for setting in SETTINGS}
                settings["values"] = choices.get("train-role")
            size = f" · {counted(len(table.rows), 'row')} · {counted(len(table.headers), 'column')}"
            return build_outcome_form("train", table, settings), size
        except Refusal as refusal:
            return refusal_alert(refusal), ""
