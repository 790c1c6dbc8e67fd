"""Explanation quality against prediction quality, by data set (the paper's Fig. 1)."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from dashboard.figures import theme
from dashboard.figures.theme import Figure, base_layout
from explainers.experiments.tables import QualityResult
from explainers.learners import LEARNERS

TITLE = "Explanation against prediction: filled marks are ours, open marks the paper's"
COLUMNS = 4
PANEL_HEIGHT = 300
SYMBOLS = dict(
    zip(LEARNERS, ("star", "circle", "square", "diamond", "triangle-up", "cross", "x"), strict=True)
)


def quality_figure(cells: Sequence[QualityResult]) -> Figure:
    """Our figures are filled marks and the paper's open ones; a mark's shape is its learner."""
    datasets = list(dict.fromkeys(cell.dataset for cell in cells))
    rows, columns = ceil(len(datasets) / COLUMNS), min(len(datasets), COLUMNS)
    widest = max(max(cell.brier, cell.paper_brier or 0) for cell in cells)
    tallest = max(max(cell.distance, cell.paper_distance or 0) for cell in cells)
    height = PANEL_HEIGHT * rows + 140
    layout = base_layout(
        title={
            "text": TITLE,
            "x": 0.01,
            "y": 1 - 16 / height,
            "yanchor": "top",
            "font": {"color": theme.INK},
        },
        height=height,
        margin={"t": 110, "r": 16},
        grid={"rows": rows, "columns": columns, "pattern": "independent", "ygap": 0.3},
        showlegend=True,
        legend={"orientation": "h", "yref": "container", "y": 1 - 45 / height, "yanchor": "top"},
        annotations=[],
    )
    axis, traces = layout["xaxis"], []
    for place, dataset in enumerate(datasets):
        number = str(place + 1) if place else ""
        distance = "Distance from the optimal" if place % COLUMNS == 0 else ""
        layout[f"xaxis{number}"] = axis | _scale("Brier score", widest)
        layout[f"yaxis{number}"] = axis | _scale(distance, tallest)
        layout["annotations"].append(_heading(dataset, number))
        traces += [
            _marks(cell) | {"xaxis": f"x{number}", "yaxis": f"y{number}", "showlegend": not place}
            for cell in cells
            if cell.dataset == dataset
        ]
    return {"data": traces, "layout": layout}


def _scale(title: str, most: float) -> dict[str, Any]:
    return {"title": {"text": title, "font": {"size": 12}}, "range": [-0.06 * most, 1.08 * most]}


def _heading(dataset: str, number: str) -> dict[str, Any]:
    return {
        "text": f"<b>{dataset}</b>",
        "xref": f"x{number} domain",
        "yref": f"y{number} domain",
        "x": 0.5,
        "y": 1,
        "yanchor": "bottom",
        "showarrow": False,
        "font": {"size": 14, "color": theme.INK},
    }


def _marks(cell: QualityResult) -> dict[str, Any]:
    symbol, title = SYMBOLS[cell.learner], LEARNERS[cell.learner]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": title,
        "legendgroup": title,
        "x": [cell.brier, cell.paper_brier],
        "y": [cell.distance, cell.paper_distance],
        "text": [title, f"{title}, in the paper"],
        "hovertemplate": "%{text}<br>Brier %{x:.3f}, distance %{y:.3f}<extra></extra>",
        "marker": {
            "symbol": [symbol, f"{symbol}-open"],
            "color": [theme.LOWERS, theme.MUTED],
            "size": 10,
        },
    }
