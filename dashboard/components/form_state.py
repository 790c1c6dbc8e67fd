"""What the training and validation forms keep in the browser, through assets/form-state.js."""

from collections.abc import Sequence

from dash import ClientsideFunction, Dash, Input, Output, State, dcc


def build_mapping_stores(page: str, *, is_restored: bool = False) -> list[dcc.Store]:
    """Callbacks listen to these stores, since the editor itself is redrawn after each decision.

    "page-mapping" is the whole mapping; "page-source" is its encoding, sheet and dictionary.
    With `is_restored`, a callback of the page sets "page-initial-mapping".
    """
    return [
        dcc.Store(id=f"{page}-initial-mapping", data=None if is_restored else {}),
        dcc.Store(id=f"{page}-mapping"),
        dcc.Store(id=f"{page}-source"),
    ]


def register_mapping_stores(app: Dash, page: str) -> None:
    app.clientside_callback(
        ClientsideFunction("ime", "publishMapping"),
        Output(f"{page}-mapping", "data"),
        Output(f"{page}-source", "data"),
        Input(f"{page}-mapping-editor", "value", allow_optional=True),
        Input(f"{page}-initial-mapping", "data"),
        State(f"{page}-mapping", "data"),
        State(f"{page}-source", "data"),
    )


def register_clearing(app: Dash, output_id: str, inputs: Sequence[Input]) -> None:
    """Empty `output_id` as soon as one of `inputs` changes, without waiting for the server."""
    app.clientside_callback(
        ClientsideFunction("ime", "clearOutput"),
        Output(output_id, "children", allow_duplicate=True),
        *inputs,
        prevent_initial_call=True,
    )
