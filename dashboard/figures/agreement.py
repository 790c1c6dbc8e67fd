"""Agreement rates with their intervals, a row each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dashboard.figures.theme import INK, LINE, MUTED, Figure, base_layout, plain
from explainers.cohorts.text import shortened
from explainers.explained import Range

ROW_HEIGHT = 24
GAP = 0.4  # between groups, in rows


class RateRow(NamedTuple):
    label: str
    rate: float | None
    interval: Range | None
    counts: str  # written to the right of the row


def agreement_figure(groups: Mapping[str, Sequence[RateRow]], overall: float | None) -> Figure:
    """`groups` go by their headings. `overall` is an upright line to compare the rows with."""
    rows, labels, places = [], [], list[float]()
    for number, (heading, group) in enumerate(groups.items()):
        if heading:
            rows.append(RateRow(heading, None, None, ""))
            labels.append(f"<b>{plain(heading)}</b>")
        rows += group
        labels += [plain(shortened(row.label, 32)) for row in group]
        places += [place + GAP * number for place in range(len(places), len(rows))]
    drawn = [(y, row.rate, row.interval) for y, row in zip(places, rows, strict=True)]
    drawn = [(y, rate, interval) for y, rate, interval in drawn if rate is not None]
    ranges = {
        "x": [x for _, _, interval in drawn if interval for x in (*interval, None)],
        "y": [each for y, _, interval in drawn if interval for each in (y, y, None)],
        "mode": "lines",
        "line": {"color": LINE, "width": 2.5},
        "hoverinfo": "skip",
    }
    rates = {
        "x": [rate for _, rate, _ in drawn],
        "y": [y for y, _, _ in drawn],
        "yaxis": "y2",
        "mode": "markers",
        "marker": {"color": INK, "size": 9},
        "hovertemplate": "%{x:.1%}<extra></extra>",
    }
    rows_axis = {
        "range": [places[-1] + 0.6, -0.6],
        "tickvals": places,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
        "ticklabelstandoff": 8,
    }
    line = {"color": MUTED, "width": 1, "dash": "dot"}
    upright = {"type": "line", "x0": overall, "x1": overall, "y0": 0, "y1": 1, "yref": "paper"}
    layout = base_layout(
        height=round(ROW_HEIGHT * (places[-1] + 1.2)) + 56,
        margin={"b": 48},
        xaxis={
            "range": [-0.02, 1.02],
            "dtick": 0.25,
            "tickformat": ".0%",
            "zeroline": False,
            "title": {"text": "Agreement, with its approximate 95% interval", "font": {"size": 12}},
        },
        yaxis=rows_axis
        | {
            "ticktext": labels,
            "tickfont": {"color": INK, "size": 13},
        },
        yaxis2=rows_axis
        | {"overlaying": "y", "side": "right", "ticktext": [row.counts for row in rows]},
        shapes=[] if overall is None else [upright | {"line": line}],
    )
    return {"data": [ranges, rates], "layout": layout}
