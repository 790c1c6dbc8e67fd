"""The plain building blocks of a page."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

Child = Component | str | int | float | None
Children = Child | Sequence[Child]


def aria(**attributes: str) -> dict[str, Any]:
    """`**aria(label="x")` for `aria-label="x"`, which Python cannot write as a keyword."""
    return {f"aria-{name}": value for name, value in attributes.items()}


def page_body(
    title: str, *children: Child, lead: Children = None, actions: Children = None
) -> html.Div:
    heading = html.Div([html.H1(title), html.P(lead, className="lead") if lead else None])
    head = html.Div([heading, html.Div(actions, className="actions no-print")], className="head")
    return html.Div([head, *children], className="page stack")


def card(title: Children, *children: Child, aside: Children = None) -> html.Section:
    head = html.Div([html.H2(title), html.Div(aside, className="aside")], className="head")
    return html.Section([head if title else None, *children], className="card")


def note(text: Children) -> html.P:
    return html.P(text, className="note")


def alert(text: Children, kind: Literal["error", "warning", "info"] = "error") -> html.Div:
    return html.Div(text, className=f"alert {kind}", role="alert" if kind == "error" else "status")


def refusal_alert(refusal: Exception) -> html.Div:
    return alert(html.Span(str(refusal), className="lines"))


def empty_state(title: str, text: Children, *actions: Child) -> html.Div:
    return html.Div(
        [html.H2(title), html.P(text), html.Div(list(actions), className="actions")],
        className="card empty",
    )


def data_table(headers: Sequence[Children], rows: Iterable[Sequence[Children]]) -> html.Div:
    head = html.Thead(html.Tr([html.Th(header, scope="col") for header in headers]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows])
    # Focusable, so that a wide table scrolls by keyboard.
    return html.Div(html.Table([head, body]), className="table", tabIndex=0)


def progress(done: float, step: str) -> html.Div:
    bar = dmc.Progress(value=round(100 * done), animated=True, size="md", **aria(label=step))
    return html.Div([bar, note(f"{step} · {done:.0%}")], className="progress", role="status")


def link_button(label: str, href: str, primary: bool = False) -> dcc.Link:
    return dcc.Link(label, href=href, className="button primary" if primary else "button")


def print_button(label: str = "Print") -> html.Button:
    return html.Button(label, className="button no-print prints")
