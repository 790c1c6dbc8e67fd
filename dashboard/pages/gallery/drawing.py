"""An exhibit as cards."""

from dash import dcc, html

from dashboard.components.explanation import INTERACTIONS, interaction_rows
from dashboard.components.graph import contribution_chart, graph
from dashboard.components.layout import Child, card, note
from dashboard.components.widgets import InteractionList
from dashboard.figures.contributions import shared_range
from dashboard.figures.overview import overview_figure, overview_range
from dashboard.figures.wording import points
from dashboard.pages.gallery.panels import Exhibit

CHART_KEY = "Bar: contribution in {unit}  ·  ┃ the value alone"
RANGE_KEY = "  ·  grey line: 90% range  ·  pale bar: direction uncertain"
OVERVIEW_KEY = "Dark bars: a feature's mean contribution up and down  ·  light bars: each value's"


def exhibit_cards(exhibit: Exhibit) -> list[Child]:
    explore = exhibit.explore and dcc.Link("Try other learners and instances", href=exhibit.explore)
    cards: list[Child] = [html.Div([html.P(exhibit.setting), explore], className="setting")]
    if exhibit.charts:
        cards.append(_charts(exhibit))
    if exhibit.interactions is not None:
        cards.append(_interactions(exhibit))
    if exhibit.overviews:
        cards.append(_overviews(exhibit))
    return cards


def _charts(exhibit: Exhibit) -> html.Section:
    bars = [bar for chart in exhibit.charts for bar in chart.bars]
    scale, narrow, panels = shared_range(bars), len(exhibit.charts) > 2, []
    for place, chart in enumerate(exhibit.charts):
        id = f"gallery-chart-{place}"
        drawn = contribution_chart(
            chart.bars, exhibit.noun, chart.title, id=id, scale=scale, narrow=narrow
        )
        panels.append(html.Div([html.H2(chart.title), note(chart.caption), drawn]))
    key = CHART_KEY.format(unit=exhibit.unit) + RANGE_KEY * any(bar.range for bar in bars)
    return card(None, html.Div(panels, id="gallery-charts", className="panels"), note(key))


def _interactions(exhibit: Exhibit) -> html.Section:
    rows = interaction_rows(exhibit.charts[0].bars, exhibit.interactions or (), exhibit.noun)
    listed: Child = InteractionList("gallery-interactions", "gallery-chart-0", rows)
    if not rows:
        listed = html.Div(note("No values interact in this prediction."), id="gallery-interactions")
    return card(INTERACTIONS, listed, aside="Pairs and triples, largest first")


def _overviews(exhibit: Exhibit) -> html.Section:
    scale = overview_range([feature for each in exhibit.overviews for feature in each.features])
    panels = []
    for each in exhibit.overviews:
        spoken = "; ".join(
            f"{feature.label}: {points(feature.negative)} to {points(feature.positive)}"
            for feature in each.features
        )
        figure = overview_figure(each.features, exhibit.noun, scale)
        drawn = graph(figure, f"{each.title}. {spoken}")
        panels.append(html.Div([html.H3(each.title), note(each.caption), drawn]))
    row = html.Div(panels, id="gallery-overviews", className="panels")
    return card("The model as a whole", row, aside=OVERVIEW_KEY)
