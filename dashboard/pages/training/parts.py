"""What the steps of the page share."""

from typing import Any

from dash import dcc, html

from dashboard.components.layout import Child, Children, card, note


def step(number: int, title: str, *children: Child, aside: Children = None) -> html.Section:
    heading: list[Child] = [html.Span(number, className="train-number"), title]
    return card(heading, html.Div(list(children), className="stack"), aside=aside)


def steps_to_come() -> html.Div:
    steps = {
        "Outcome": "Say which column holds it, and over what time.",
        "Features": "Review their bands and labels, and what is left out.",
        "Training": "See the time and memory it needs, then start.",
    }
    cards = [
        step(number, title, note(text)) for number, (title, text) in enumerate(steps.items(), 2)
    ]
    return html.Div(cards, className="train-to-come")


def while_working(id: str, words: str) -> dcc.Loading:
    """A place for a callback's answer. The last one is hidden while the next is worked out."""
    target: Any = {id: "children"}
    return dcc.Loading(
        html.Div(id=id, className="stack"),
        target_components=target,
        custom_spinner=html.P(words, className="train-working", role="status"),
        parent_className="train-slot",
    )
