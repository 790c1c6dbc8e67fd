"""A model's calibration, its decision curve, and the features that selection kept."""

from collections.abc import Mapping, Sequence
from typing import Any

from dashboard.figures import theme
from dashboard.figures.theme import Figure, base_layout, plain
from explainers.models.validation import DecisionCurve, Group
from explainers.selection.report import RankedFeature

HEIGHT = 320
RANKED_ROW_HEIGHT = 22
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False}
LEGEND_ROOM = {"t": 52}  # for two lines, so that charts side by side stay level


def calibration_figure(groups: Sequence[Group]) -> Figure:
    """Observed against predicted, in percent, with the line on which they would agree."""
    top = min(100, 105 * max(max(group.predicted, group.observed.high) for group in groups))
    observed = [group.observed for group in groups]
    points = {
        "type": "scatter",
        "mode": "markers",
        "name": "Groups of similar risk",
        "x": [100 * group.predicted for group in groups],
        "y": [100 * rate.value for rate in observed],
        "marker": {"color": theme.INK, "size": 8},
        "error_y": {
            "array": [100 * (rate.high - rate.value) for rate in observed],
            "arrayminus": [100 * (rate.value - rate.low) for rate in observed],
            "color": theme.LINE,
            "thickness": 1.5,
            "width": 0,
        },
        "customdata": [group.patients for group in groups],
        "hovertemplate": "%{customdata} patients: predicted %{x:.1f}%, observed %{y:.1f}%"
        "<extra></extra>",
    }
    ideal = _line("Perfect", [0, top], [0, top], theme.LINE, "dash") | {"hoverinfo": "skip"}
    return {
        "data": [points, ideal],
        "layout": _layout(
            xaxis=_axis("Predicted", [0, top], "%"), yaxis=_axis("Observed", [0, top * 1.02], "%")
        ),
    }


def decision_figure(curve: DecisionCurve) -> Figure:
    """Net benefit per 100 patients. Acting on everyone falls off the chart, as is usual."""
    thresholds = [100 * threshold for threshold in curve.thresholds]
    top = max(100 * max(*curve.model, *curve.everyone), 0.1)
    lines = [
        ("Everyone", curve.everyone, theme.LINE, "dash"),
        ("No one", [0.0] * len(thresholds), theme.LINE, "solid"),
        ("Logistic", curve.yardstick, theme.LOWERS, "dot"),
        ("This model", curve.model, theme.INK, "solid"),
    ]
    return {
        "data": [
            _line(name, thresholds, [100 * benefit for benefit in benefits], colour, dash)
            for name, benefits, colour, dash in lines
        ],
        "layout": _layout(
            xaxis=_axis("Risk above which you would act", [0, thresholds[-1]], "%"),
            yaxis=_axis("Net benefit per 100 patients", [-0.12 * top, 1.05 * top]),
            hovermode="x unified",
            legend=LEGEND | {"traceorder": "reversed"},
        ),
    }


def ranking_figure(ranking: Sequence[RankedFeature], labels: Mapping[str, str]) -> Figure:
    """Each selected feature's AUC on its own (Jia et al., Figs. 1 and 2), drawn from chance."""
    places = list(range(len(ranking)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": 0.5,
        "x": [feature.auc - 0.5 for feature in ranking],
        "y": places,
        "width": 0.65,
        "marker": {"color": theme.MUTED},
        "text": [f"{feature.auc:.3f}" for feature in ranking],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    scores = [0.5, *(feature.auc for feature in ranking)]
    room = max(0.12 * (max(scores) - min(scores)), 0.005)
    ends = [min(scores) - room * (min(scores) < 0.5), max(scores) + room]
    return {
        "data": [bars],
        "layout": base_layout(
            height=RANKED_ROW_HEIGHT * len(ranking) + 64,
            xaxis=_axis("Test AUC with this feature alone", ends),
            yaxis={
                "range": [len(ranking) - 0.4, -0.6],
                "tickvals": places,
                "ticktext": [plain(labels[feature.name]) for feature in ranking],
                "tickfont": {"color": theme.INK},
                "ticklabelstandoff": 8,
                "showgrid": False,
                "zeroline": False,
            },
        ),
    }


def _line(
    name: str, x: Sequence[float], y: Sequence[float], colour: str, dash: str
) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "line": {"color": colour, "dash": dash, "width": 1.5 if colour == theme.LINE else 2},
    }


def _axis(title: str, ends: Sequence[float], suffix: str = "") -> dict[str, Any]:
    return {
        "title": {"text": title, "font": {"size": 12}, "standoff": 8},
        "range": ends,
        "ticksuffix": suffix,
        "hoverformat": ".1f",
        "zeroline": False,
    }


def _layout(**overrides: Any) -> dict[str, Any]:
    return base_layout(
        **{
            "height": HEIGHT,
            "showlegend": True,
            "legend": LEGEND,
            "margin": LEGEND_ROOM,
            **overrides,
        }
    )
