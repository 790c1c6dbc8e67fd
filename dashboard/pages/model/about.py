"""The cards that describe a model: its facts, features, selection and model explanation."""

from dash import html

from dashboard.components.graph import graph
from dashboard.components.layout import Child, Children, card, data_table, note
from dashboard.components.levels import level_chips
from dashboard.figures.overview import overview_halves
from dashboard.figures.validation import ranking_figure
from explainers.cohorts.fields import Field, one_of
from explainers.cohorts.text import counted
from explainers.models.description import STAGE_HEADERS, facts, stage_rows
from explainers.models.model import Model

MOST_CHARTED = 30


def facts_card(model: Model) -> html.Section:
    entries = [
        part
        for heading, statements in facts(model).items()
        for part in (html.Dt(heading), html.Dd(_statements(statements)))
    ]
    return card("About this model", html.Dl(entries, className="model-facts"))


def features_card(model: Model) -> html.Section:
    empty = model.card.empty_cells
    rows: list[list[Children]] = [
        [
            [html.B(field.label), note(field.help) if _says_more(field) else None],
            level_chips(field),
            f"{empty[field.name]:,}",
        ]
        for field in model.schema.fields
    ]
    table = data_table(["Feature", "Used as", "Empty cells"], rows)
    return card("Features", html.Div(table, className="model-features"))


def _says_more(field: Field) -> bool:
    """An inferred field's help may only list its levels, which stand beside it."""
    return field.help not in ("", one_of(field.levels))


def overview_card(model: Model) -> html.Section:
    title, features = "What the model has learned", model.card.overview[:MOST_CHARTED]
    if not features:
        return card(title, note("Too few patients have every value known to show this."))
    noun = "risk" if model.schema.absolute_risk else "score"
    label = "Mean contributions of features and their values, most influential first"
    charts = [graph(half, label) for half in overview_halves(features, noun)]
    left_out = len(model.card.overview) - len(features)
    reading = (
        f"Dark bars: a feature's mean contribution where it raises the {noun}, and where it lowers "
        "it. Light bars: the same for each of its values. The most influential feature comes "
        f"first{f', and {left_out} weaker ones are not shown' * bool(left_out)}. "
        "They describe the model, not causes."
    )
    return card(
        title,
        note(reading),
        html.Div(charts, className="model-charts", id="model-overview"),
        aside=f"Over {model.card.overview_of}",
    )


def selection_card(model: Model) -> html.Section | None:
    report = model.card.selection
    if report is None:
        return None
    labels = {field.name: field.label for field in model.schema.fields}
    ranking = ranking_figure(report.ranking, labels)
    stages = [data_table(STAGE_HEADERS, stage_rows(report)), *map(note, report.notes)]
    return card(
        "How the features were selected",
        note(
            "A neural network chose them, on the training patients alone. These are that "
            "network's figures; the model above was then trained on the features that it kept."
        ),
        html.Div(
            [*stages, graph(ranking, "The selected features, ranked")],
            className="stack",
            id="model-selection",
        ),
        aside=f"{counted(report.test_rows, 'test patient')}, {report.test_events:,} with the event",
    )


def _statements(statements: list[str]) -> Child:
    return html.Ul([html.Li(text) for text in statements]) if statements[1:] else statements[0]
