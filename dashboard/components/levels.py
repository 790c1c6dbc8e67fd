"""A field's levels, as a row of chips."""

from dash import html

from explainers.cohorts.fields import Field
from explainers.cohorts.text import shortened


def level_chips(field: Field) -> html.Div:
    chips = [html.Span(shortened(level, 60), className="level-chip") for level in field.levels]
    after = unit_beside_levels(field)
    return html.Div([*chips, html.Span(after, className="note")], className="level-chips")


def unit_beside_levels(field: Field) -> str:
    """Empty where the levels are words, or name the unit themselves."""
    return field.unit if any(level[-1:].isdigit() for level in field.levels) else ""
