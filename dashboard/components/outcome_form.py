"""Saying which of a cohort's columns give the outcome, for training and for validation."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
import pydantic
from dash import ALL, Dash, Input, Output, State, html

from dashboard.access.roles import COORDINATORS, allow
from dashboard.components.layout import Child, note
from explainers.cohorts.files.table import Table
from explainers.cohorts.outcome_values import (
    MAX_OUTCOME_VALUES,
    count_values,
    detect_event,
    infer_no_event_values,
    match_values,
)
from explainers.cohorts.outcomes import find_column
from explainers.cohorts.schema import Endpoint, OutcomeRole
from explainers.cohorts.text import counted, listed, quoted, shortened
from explainers.errors import Refusal

type OutcomeSettings = dict[str, Any]  # by `SETTINGS`, and "values" for the other values' roles

SETTINGS = ("column", "event", "time", "horizon", "competing", "competing_event")
MAX_LISTED_HEADERS = 200  # typing finds the others
ROLE_LABELS: dict[OutcomeRole, str] = {
    "event": "Event",
    "no event": "No event",
    "competing": "Competing event",
    "unknown": "Unknown: leave out",
}


def get_settings(endpoint: Endpoint | None) -> OutcomeSettings:
    if endpoint is None:
        return {}
    roles = dict.fromkeys(endpoint.others, "no event")
    settings = endpoint.model_dump(exclude={"others"})
    if endpoint.competing_event and not endpoint.has_competing_column:
        roles[endpoint.competing_event] = "competing"
        settings |= {"competing": None, "competing_event": None}
    return settings | {"values": roles | endpoint.values}


def build_outcome_form(page: str, table: Table, settings: OutcomeSettings) -> html.Div:
    """A control with the id "page-setting" for each of `SETTINGS`, filled in from `settings`."""
    headers = list(dict.fromkeys(filter(None, table.headers)))
    settings = settings if settings.get("column") in headers else {}
    selected = {
        setting: settings.get(setting) if settings.get(setting) in headers else None
        for setting in ("column", "time", "competing")
    }
    event = _describe_values(table, selected["column"], settings.get("event"))
    competing = _describe_values(table, selected["competing"], settings.get("competing_event"))

    def build_column_menu(setting: str, label: str, description: str) -> dmc.Select:
        return dmc.Select(
            id=f"{page}-{setting}",
            label=label,
            description=description,
            data=headers,
            value=selected[setting],
            searchable=True,
            limit=MAX_LISTED_HEADERS,
            placeholder="Choose a column" if setting == "column" else "None",
            clearable=setting != "column",
            allowDeselect=setting != "column",
            clearButtonProps={"aria-label": f"Clear {label.lower()}"},
        )

    controls = [
        build_column_menu("column", "Outcome", "The column that says what happened."),
        dmc.Select(
            id=f"{page}-event",
            label="Event",
            description="The value whose risk is predicted.",
            allowDeselect=False,
            **event,
        ),
        build_column_menu("time", "Follow-up time", "Optional. To the event or the last contact."),
        dmc.NumberInput(
            id=f"{page}-horizon",
            label="Horizon",
            description="In that column's unit: 5 years is 60 months.",
            value=(selected["time"] and settings.get("horizon")) or "",
            hideControls=True,
            allowNegative=False,
        ),
        build_column_menu("competing", "Competing event", "Optional. Such as an earlier death."),
        dmc.Select(
            id=f"{page}-competing_event",
            label="Competing value",
            description="The value that means it happened.",
            allowDeselect=False,
            **competing,
        ),
    ]
    roles = _build_role_menus(page, event["data"], event["value"], settings.get("values") or {})
    return html.Div(
        [html.Div(controls, className="outcome-form"), html.Div(roles, id=f"{page}-roles")]
    )


def _describe_values(table: Table, header: str | None, declared: str | None) -> dict[str, Any]:
    """Return the properties of the menu that lists the values of the column `header`."""
    if not header:
        return {"data": [], "value": None, "disabled": True, "placeholder": ""}
    counts = count_values(table.columns[find_column(table, header)])
    if not 0 < len(counts) <= MAX_OUTCOME_VALUES:
        placeholder = f"{counted(len(counts), 'different value')}: not an outcome"
        return {"data": [], "value": None, "disabled": True, "placeholder": placeholder}
    # Nothing is selected unless it is beyond doubt: the wrong event would invert every risk.
    event = declared or detect_event(header, list(counts), has_time=True)
    options = [
        {"value": cell, "label": f"{shortened(cell, 40)} ({counted(count, 'patient')})"}
        for cell, count in counts.items()
    ]
    value = next(iter(match_values(list(counts), event)), None) if event else None
    return {"data": options, "value": value, "disabled": False, "placeholder": "Choose a value"}


def _build_role_menus(
    page: str, options: Sequence[Mapping[str, str]], event: str | None, roles: Mapping[str, str]
) -> list[Child]:
    if event is None:
        return []
    labels = {option["value"]: option["label"] for option in options}
    events: dict[str, OutcomeRole] = dict.fromkeys(match_values(list(labels), event), "event")
    remaining = [value for value in labels if value not in events]
    defaults = dict.fromkeys(infer_no_event_values(events, remaining), "no event")
    if len(defaults) == len(remaining):
        return []
    menus = [
        dmc.Select(
            id={"type": f"{page}-role", "value": value},
            label=labels[value],
            data=[{"value": role, "label": label} for role, label in ROLE_LABELS.items()],
            value=roles.get(value) or defaults.get(value),
            placeholder="Choose its meaning",
            allowDeselect=False,
        )
        for value in remaining
    ]
    advice = (
        "With a follow-up time, a patient lost to follow-up had no event until then. "
        "Without one, the outcome is unknown."
    )
    heading = html.H3("What do the outcome's other values mean?")
    return [html.Div([heading, note(advice), html.Div(menus)], className="outcome-roles")]


def list_outcome_inputs(page: str) -> list[Input]:
    """A callback with these inputs passes their values to `collect_settings`."""
    controls = [Input(f"{page}-{setting}", "value", allow_optional=True) for setting in SETTINGS]
    menus = {"type": f"{page}-role", "value": ALL}
    return [*controls, Input(menus, "value"), Input(menus, "id")]


def collect_settings(values: Sequence[Any]) -> OutcomeSettings:
    *controls, roles, ids = values
    pairs = zip(SETTINGS, controls, strict=True)
    settings = {setting: value for setting, value in pairs if value not in (None, "")}
    return settings | {"values": {id["value"]: role for id, role in zip(ids, roles, strict=True)}}


def parse_endpoint(settings: OutcomeSettings) -> Endpoint:
    if "column" not in settings:
        raise Refusal("Choose the column that holds the outcome.")
    if "event" not in settings:
        raise Refusal("Choose the value that is the event. A guess could invert every risk.")
    if unassigned := [quoted(value) for value, role in settings["values"].items() if not role]:
        raise Refusal(f"Choose the meaning of the outcome's {listed(unassigned)}.")
    if "competing" in settings and "competing_event" not in settings:
        raise Refusal("Choose the value that means the competing event happened.")
    try:
        return Endpoint(**settings)
    except pydantic.ValidationError:
        raise Refusal("Give the horizon as a number, such as 60.") from None


def register_outcome_form(
    app: Dash, page: str, states: Sequence[State], read_table: Callable[..., Table]
) -> None:
    """List a column's values once it is selected. `read_table` takes the values of `states`."""
    properties = ("data", "value", "disabled", "placeholder")

    def register_value_menu(column: str, value: str) -> None:
        @app.callback(
            *(Output(f"{page}-{value}", name) for name in properties),
            Input(f"{page}-{column}", "value"),
            *states,
            prevent_initial_call=True,
        )
        @allow(COORDINATORS)
        def list_values(header: str | None, *data: Any) -> list[Any]:
            menu = _describe_values(read_table(*data), header, None)
            return [menu[name] for name in properties]

    register_value_menu("column", "event")
    register_value_menu("competing", "competing_event")

    @app.callback(
        Output(f"{page}-roles", "children"),
        Input(f"{page}-event", "value"),
        State(f"{page}-event", "data"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def list_roles(event: str | None, options: list[dict[str, str]]) -> list[Child]:
        return _build_role_menus(page, options, event, {})
