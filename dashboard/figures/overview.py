"""The model explanation: dark bars for each feature, light bars for each of its values."""

from collections.abc import Sequence
from typing import Any

from dashboard.figures import theme
from dashboard.figures.theme import Figure, base_layout, plain
from dashboard.figures.wording import points
from explainers.models.overview import Influence

ROW_HEIGHT = 19
GAP = 0.6  # between features, in rows
MOST_VALUES = 12
LONGEST_LABEL = 30
LETTER_WIDTH = 6.5  # pixels

Row = tuple[float, Influence]


def overview_figure(
    features: Sequence[Influence],
    outcome: str = "risk",
    x_range: tuple[float, float] | None = None,
) -> Figure:
    """Features in the order given. `x_range` is in percentage points."""
    dark, light = _rows(features)
    depth = max((place for place, _ in [*dark, *light]), default=0) + 1
    ticks = [(place, f"<b>{_label(feature)}</b>") for place, feature in dark]
    ticks += [(place, _label(value)) for place, value in light]
    return {
        "data": [
            _bars(dark, "raises", theme.RAISES, outcome),
            _bars(dark, "lowers", theme.LOWERS, outcome),
            _bars(light, "raises", theme.RAISES_PALE, outcome),
            _bars(light, "lowers", theme.LOWERS_PALE, outcome),
        ],
        "layout": base_layout(
            height=round(depth * ROW_HEIGHT) + 64,
            barmode="overlay",
            xaxis={
                "range": x_range or overview_range(features),
                "tickformat": "+~f",
                "labelalias": {"+0": "0"},
                "title": {
                    "text": plain(f"← lowers {outcome} · points · raises {outcome} →"),
                    "font": {"size": 12},
                },
            },
            yaxis={
                "range": [depth - 0.3, -0.7],
                "tickvals": [place for place, _ in ticks],
                "ticktext": [text for _, text in ticks],
                "tickfont": {"color": theme.INK},
                "ticklabelstandoff": 8,
                "showgrid": False,
                "zeroline": False,
            },
        ),
    }


def overview_range(features: Sequence[Influence]) -> tuple[float, float]:
    """An axis that holds every bar, for charts that must share one."""
    rows = [row for feature in features for row in (feature, *feature.values)]
    low = min((100 * row.negative for row in rows), default=0)
    high = max((100 * row.positive for row in rows), default=0)
    margin = max(0.04 * (high - low), 0.5)
    return low - margin, high + margin


def overview_halves(features: Sequence[Influence], outcome: str) -> list[Figure]:
    """The features in order, as two charts of about the same height and on the same scale."""
    dark, light = _rows([*features, *features[:1]])
    tops = [place for place, _ in dark]
    middle = min(range(1, len(tops)), key=lambda place: abs(tops[place] - 0.51 * tops[-1]))
    halves = [half for half in (features[:middle], features[middle:]) if half]
    figures = [overview_figure(half, outcome, overview_range(features)) for half in halves]
    letters = min(max(len(row.label) for _, row in [*dark, *light]), LONGEST_LABEL)
    for figure in figures:  # left to itself, each would make room for its own labels only
        figure["layout"]["margin"]["l"] = 16 + LETTER_WIDTH * letters
    return figures


def _rows(features: Sequence[Influence]) -> tuple[list[Row], list[Row]]:
    dark: list[Row] = []
    light: list[Row] = []
    place = 0.0
    for feature in features:
        commonest = sorted(feature.values, key=lambda value: -value.patients)[:MOST_VALUES]
        values = [value for value in feature.values if value in commonest]
        dark.append((place, feature))
        light += [(place + step, value) for step, value in enumerate(values, 1)]
        place += len(values) + 1 + GAP
    return dark, light


def _label(row: Influence) -> str:
    too_long = len(row.label) > LONGEST_LABEL
    return plain(row.label[: LONGEST_LABEL - 1] + "…" if too_long else row.label)


def _bars(rows: Sequence[Row], direction: str, colour: str, outcome: str) -> dict[str, Any]:
    means, texts = [], []
    for _, row in rows:
        raises = direction == "raises"
        mean, count = (row.positive, row.raised) if raises else (row.negative, row.lowered)
        means.append(100 * mean)
        texts.append(
            f"<b>{plain(row.label)}</b><br>{direction} the {plain(outcome)} for {count} of "
            f"{row.patients}, on average {points(mean)} points"
        )
    return {
        "type": "bar",
        "orientation": "h",
        "x": means,
        "y": [place for place, _ in rows],
        "width": 0.72,
        "marker": {"color": colour},
        "hovertext": texts,
        "hoverinfo": "text",
    }
