"""Confirmation before the training page replaces a model."""

import hashlib

from dash import Dash, Input, Output, State, dcc, html

from dashboard.components.layout import alert, note
from dashboard.model_versions import find_replacement
from dashboard.workspace import Workspace
from explainers.cohorts.schema import Schema
from explainers.models.versions import get_target

CONFIRMED_KEY = State("train-replace-confirmed", "data", allow_optional=True)


def build_replacement_prompt(
    workspace: Workspace, name: str, schema: Schema, confirmed_key: str | None
) -> html.Div | None:
    """Return None if `name` is unused, or if exactly this replacement has been confirmed."""
    store, target = workspace.service.store, get_target(schema)
    replacement = find_replacement(store, workspace.database, name, target)
    if replacement is None:
        return None
    key = hashlib.sha256(repr((name, replacement.current.version, target)).encode()).hexdigest()
    if key == confirmed_key:
        return None
    details = [
        element
        for label, text in replacement.list_details()
        for element in (html.Dt(label), html.Dd(text))
    ]
    consequences = note(
        "New patients will get the new version. Studies and evaluations keep the old one, which "
        "you can restore on the model's page. To offer both, change the name and press Train."
    )
    button = html.Button("Replace the model", id="train-replace", className="button")
    content = [
        html.B(replacement.heading),
        html.Dl(details, className="model-replacement"),
        html.Div([consequences, button], className="alert-action"),
        dcc.Store(id="train-replace-key", data=key),
        dcc.Store(id="train-replace-confirmed"),
    ]
    return alert(content, "warning")


def register_replacement_prompt(app: Dash) -> None:
    """The Replace button records the confirmation, and then presses Train again."""
    app.clientside_callback(
        """(clicks, key, trainClicks) => {
            if (!clicks) throw window.dash_clientside.PreventUpdate;
            return [key, true, trainClicks + 1];
        }""",
        Output("train-replace-confirmed", "data"),
        Output("train-replace", "disabled"),
        Output("train-start", "n_clicks"),
        Input("train-replace", "n_clicks"),
        State("train-replace-key", "data"),
        State("train-start", "n_clicks"),
        prevent_initial_call=True,
    )
    app.clientside_callback(  # after a failed request, Replace can be pressed again
        "(isLoading) => Boolean(isLoading)",
        Output("train-replace", "disabled", allow_duplicate=True),
        Input("train-start", "loading"),
        prevent_initial_call=True,
    )
