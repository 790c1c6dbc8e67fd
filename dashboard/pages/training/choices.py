"""The user's choices, kept in the tab's session storage so that they outlive a job or a reload."""

import hashlib
import json
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc

from dashboard.access.roles import visitor
from dashboard.components.form_state import build_mapping_stores, register_mapping_stores
from dashboard.components.outcome_form import SETTINGS
from dashboard.pages.training.draft import Uploaded

type Choices = dict[str, Any]  # by a control's id, or "id.property" for a feature table

WORD_LABELS = {
    "event": "The event",
    "no_event": "Its absence",
    "people": "The patients",
    "phrase": "“71 in 100 like this …”",
}
_VALUE_CONTROLS = (*SETTINGS, "name", "title", "learner", "holdout", "seed")
_REMEMBERED_PROPERTIES = (
    *((name, "value") for name in _VALUE_CONTROLS),
    *((f"word-{key}", "value") for key in WORD_LABELS),
    ("features", "toggled"),
    ("features", "labels"),
    ("left-out", "toggled"),
    ("select", "checked"),
    ("mapping", "data"),
    ("reviewed", "data"),
)


def build_choice_stores(uploaded: Uploaded) -> list[dcc.Store]:
    """The key omits the upload's token, so a file that is sent again finds its choices."""
    schema = uploaded.schema
    parts = [visitor().account_id, uploaded.upload.name, schema.to_toml() if schema else None]
    return [
        dcc.Store(id="train-files", data=uploaded.draft.model_dump()),
        dcc.Store(id="train-key", data=hashlib.sha256(json.dumps(parts).encode()).hexdigest()),
        dcc.Store(id="train-choices"),
        dcc.Store(id="train-inspected"),
        *build_mapping_stores("train", is_restored=True),
    ]


def register(app: Dash, _: object) -> None:
    register_mapping_stores(app, "train")
    app.clientside_callback(
        ClientsideFunction("ime", "restoreChoices"),
        Output("train-initial-mapping", "data"),
        Input("train-key", "data"),
    )
    app.clientside_callback(
        ClientsideFunction("ime", "rememberChoices"),
        Output("train-choices", "data"),
        Input("train-key", "data"),
        *(
            Input(f"train-{name}", property_name, allow_optional=True)
            for name, property_name in _REMEMBERED_PROPERTIES
        ),
        Input({"type": "train-role", "value": ALL}, "value"),
        State("train-choices", "data"),
    )
