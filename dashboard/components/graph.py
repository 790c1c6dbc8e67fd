"""The only ways to make a chart."""

from collections.abc import Sequence

from dashboard.components.widgets import Chart, ContributionChart
from dashboard.figures.contributions import ROW_HEIGHT, contribution_figure, shared_range
from dashboard.figures.theme import Figure
from dashboard.figures.wording import direction, points
from explainers.explained import Bar, Range

LONGEST_LABEL = 32
NARROW_TICKS, WIDE_TICKS = 4, 6


def graph(figure: Figure, label: str, id: str | None = None) -> Chart:
    """`label` is what a screen reader says in place of the chart."""
    return Chart(figure=figure, label=label, id=id)


def contribution_chart(
    bars: Sequence[Bar],
    noun: str,
    title: str,
    *,
    id: str | None = None,
    scale: Range | None = None,
    narrow: bool = False,
) -> ContributionChart:
    """`noun` names the prediction. `scale` puts charts that are compared on one axis.

    The words beside the bars are the page's own text: Plotly takes twice as long with them.
    """
    low, high = scale = scale or shared_range(bars)
    rows = [
        [_short(b.label), _short(b.value), points(b.contribution), direction(b.contribution)]
        for b in bars
    ]
    spoken = "; ".join(f"{b.label} {b.value}: {points(b.contribution)}" for b in bars)
    return ContributionChart(
        id=id,
        figure=contribution_figure(bars, scale, NARROW_TICKS if narrow else WIDE_TICKS),
        label=f"{title}. {spoken}",
        rows=rows,
        rowHeight=ROW_HEIGHT,
        zero=low / (low - high),
        noun="" if narrow else noun,
    )


def _short(text: str) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"
