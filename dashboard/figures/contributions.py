"""The IME chart: a bar for each value, its alone marker and its range (the paper's Fig. 5)."""

from collections.abc import Sequence
from math import ceil, floor
from typing import TYPE_CHECKING, Any

from dashboard.figures import theme
from dashboard.figures.theme import Figure, base_layout, plain
from dashboard.figures.wording import points
from explainers.explained import Bar, Range

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from explainers.ime.explanation import Explanation

ROW_HEIGHT = 48  # the evaluation panel's rows line up with these
AXIS_HEIGHT = 22
OVERHANG = 14  # for an outer tick's label, in the gap that assets/explanation.css leaves


def contribution_figure(bars: Sequence[Bar], x_range: Range, most_ticks: int) -> Figure:
    """The marks and their axis, without the words beside them. `x_range` is in probabilities."""
    layout = base_layout(
        height=ROW_HEIGHT * len(bars) + AXIS_HEIGHT,
        margin={"l": OVERHANG, "r": OVERHANG, "t": 0, "b": AXIS_HEIGHT},
        xaxis=_points_axis(*x_range, most_ticks),
        yaxis={"range": [len(bars) - 0.5, -0.5], "visible": False},
        hovermode="closest",
    )
    hovers = [_hover(bar) for bar in bars]
    hovering = {"y": list(range(len(bars))), "hovertext": hovers, "hoverinfo": "text"}
    traces = [_bars(bars) | hovering, _alone_markers(bars) | hovering, _ranges(bars)]
    return {"data": traces, "layout": layout}


def explanation_figure(explanation: Explanation) -> go.Figure:
    """The same chart for the library's own result, as a figure that a notebook shows."""
    import plotly.graph_objects as go

    names, ranges = map(str, explanation.features), explanation.ranges
    bounds = [None] * len(explanation.features) if ranges is None else ranges.to_numpy().tolist()
    columns = zip(names, explanation.contributions, explanation.alone, bounds, strict=True)
    bars = [
        Bar(
            field=name, label=name, value="", phrase="", contribution=share, alone=alone, range=ends
        )
        for name, share, alone, ends in columns
    ]
    bars.sort(key=lambda bar: -abs(bar.contribution))
    figure = go.Figure(contribution_figure(bars, shared_range(bars), most_ticks=8))
    figure.update_xaxes(title="Contribution in percentage points", automargin=True)
    figure.update_yaxes(visible=True, showgrid=False, zeroline=False, tickvals=[*range(len(bars))])
    figure.update_yaxes(ticktext=[f"{plain(b.label)}  {points(b.contribution)} " for b in bars])
    return figure.update_layout(height=figure.layout.height + ROW_HEIGHT)


def shared_range(bars: Sequence[Bar]) -> Range:
    """Room for every mark, and for a little on either side of zero."""
    marks = [mark for bar in bars for mark in (bar.contribution, bar.alone, *(bar.range or ()))]
    low, high = min([*marks, -0.01]), max([*marks, 0.01])
    span = high - low
    return min(low - 0.04 * span, -0.2 * span), max(high + 0.04 * span, 0.2 * span)


def is_uncertain(likely: Range | None) -> bool:
    """Whether another cohort could well give the opposite sign."""
    return likely is not None and likely[0] <= 0 <= likely[1]


def _points_axis(low: float, high: float, most_ticks: int) -> dict[str, Any]:
    for step in (1, 2, 5, 10, 20, 50, 100):
        shown = range(step * ceil(100 * low / step), floor(100 * high) + 1, step)
        if len(shown) <= most_ticks:
            break
    return {
        "range": [100 * low, 100 * high],
        "tickvals": list(shown),
        "ticktext": [points(tick / 100).removesuffix(".0") for tick in shown],
        "tickangle": 0,
        "automargin": False,
    }


def _bars(bars: Sequence[Bar]) -> dict[str, Any]:
    return {
        "type": "bar",
        "name": "Contribution",
        "orientation": "h",
        "x": [100 * bar.contribution for bar in bars],
        "width": 0.42,
        "marker": {
            "color": [_bar_colour(bar) for bar in bars],
            "cornerradius": 2,
            "line": {"color": theme.INK, "width": 0},
        },
    }


def _alone_markers(bars: Sequence[Bar]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "name": "Alone",
        "mode": "markers",
        "x": [100 * bar.alone for bar in bars],
        "marker": {"symbol": "line-ns", "size": 20, "line": {"width": 2.5, "color": theme.INK}},
    }


def _ranges(bars: Sequence[Bar]) -> dict[str, Any]:
    ranges = [(row + 0.33, bar.range) for row, bar in enumerate(bars) if bar.range]
    return {
        "type": "scatter",
        "name": "90% range",
        "mode": "lines",
        "x": [x for _, (low, high) in ranges for x in (100 * low, 100 * high, None)],
        "y": [y for row, _ in ranges for y in (row, row, None)],
        "line": {"color": theme.LINE, "width": 1.5},
        "hoverinfo": "skip",
    }


def _bar_colour(bar: Bar) -> str:
    if is_uncertain(bar.range):
        return theme.RAISES_PALE if bar.contribution > 0 else theme.LOWERS_PALE
    return theme.RAISES if bar.contribution > 0 else theme.LOWERS


def _hover(bar: Bar) -> str:
    lines = [
        f"<b>{plain(bar.label)}</b> {plain(bar.value)}",
        f"Contribution {points(bar.contribution)} points",
        f"Alone {points(bar.alone)}",
    ]
    if bar.range:
        lines.append(f"90% range {points(bar.range[0])} to {points(bar.range[1])}")
    if bar.sampling_error is not None:
        lines.append(f"Sampling error ± {100 * bar.sampling_error:.1f}")
    return "<br>".join(lines)
