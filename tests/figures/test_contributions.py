from urllib.parse import unquote
from xml.etree import ElementTree

import pandas as pd
import plotly.graph_objects as go
import pytest

from dashboard.components.explanation import reading
from dashboard.components.graph import contribution_chart
from dashboard.figures import theme
from dashboard.figures.contributions import explanation_figure
from dashboard.figures.icon_array import icon_array
from dashboard.figures.wording import percent, points
from explainers import Explainer, Forest
from explainers.explained import Bar, Interaction


def bar(contribution, likely=None, label="Nodes"):
    return Bar(
        field="f",
        label=label,
        value="3",
        phrase="",
        contribution=contribution,
        alone=0.3,
        range=likely,
    )


def test_the_chart_shows_each_figure_in_points_and_inside_its_axis():
    chart = contribution_chart([bar(0.22, (0.18, 0.26)), bar(-0.01, (-0.05, 0.02))], "risk", "")
    figure = go.Figure(chart.figure)
    bars, alone, ranges = figure.data
    assert (bars.x, alone.x) == (pytest.approx((22, -1)), pytest.approx((30, 30)))
    assert [x for x in ranges.x if x is not None] == pytest.approx([18, 26, -5, 2])
    assert bars.marker.color == (theme.RAISES, theme.LOWERS_PALE)
    low, high = figure.layout.xaxis.range
    assert low < -5 and high > 30
    assert low + chart.zero * (high - low) == pytest.approx(0)
    assert figure.layout.xaxis.ticktext == ("0", "+10", "+20", "+30")
    assert chart.rows == [["Nodes", "3", "+22.0", "raises"], ["Nodes", "3", "−1.0", "lowers"]]


def test_a_notebooks_chart_names_its_bars():
    X = pd.DataFrame({"<b>": [0, 1] * 20, "other": [0, 0, 1, 1] * 10})
    [first] = Explainer(Forest(trees=5, min_leaf=1)).fit(X, X["<b>"]).explain(X[1:2])
    axis = explanation_figure(first).layout.yaxis
    assert axis.visible and [text.split()[0] for text in axis.ticktext] == ["&lt;b&gt;", "other"]


def test_a_label_stays_text():
    figure = contribution_chart([bar(0.1, label='<a href="x">y</a>')], "risk", "").figure
    assert "<a" not in str(figure)
    assert "&lt;a href" in figure["data"][0]["hovertext"][0]


@pytest.mark.parametrize("filled", [0, 37, 100])
def test_the_icon_array_fills_as_many_dots_as_it_says(filled):
    full, rings, holes = ElementTree.fromstring(unquote(icon_array(filled).partition(",")[2]))
    places = [path.get("d").split("h0")[:-1] for path in (full, rings, holes)]
    assert (full.get("stroke"), len(places[0])) == (theme.RAISES, filled)
    assert places[1] == places[2] and len({*places[0], *places[1]}) == 100


def test_figures_as_people_read_them():
    assert list(map(percent, [0.001, 0.714, 0.999])) == ["<1%", "71%", ">99%"]
    assert list(map(points, [0.22, -0.0071, -0.0001])) == ["+22.0", "−0.7", "0.0"]


@pytest.mark.parametrize(
    ("alone", "value", "likely", "words"),
    [
        ([0.2, 0.1], -0.05, None, "Overlap: together they raise the risk less"),
        ([0.2, 0.1], 0.05, None, "Reinforce: together they raise the risk more"),
        ([-0.2, -0.1], 0.05, None, "Overlap: together they lower the risk less"),
        ([-0.2, -0.1], -0.05, None, "Reinforce: together they lower the risk more"),
        (
            [-0.01, -0.02],
            0.05,
            None,
            "Reverse: each alone lowers the risk, but together they raise",
        ),
        ([0.01, 0.02], -0.05, None, "Reverse: each alone raises the risk, but together they lower"),
        ([0.01, 0.02], -0.03, None, "Cancel out"),
        ([0.2, -0.1], -0.05, None, "Together they give a lower risk"),
        ([0.2, 0.1, 0.1], 0.05, None, "Raises the risk beyond what their pairs"),
        ([0.2, 0.1], 0.05, (-0.01, 0.11), "Uncertain"),
    ],
)
def test_an_interactions_reading(alone, value, likely, words):
    term = Interaction(features=(), value=value, range=likely)
    assert reading(term, alone, "risk").startswith(words)
