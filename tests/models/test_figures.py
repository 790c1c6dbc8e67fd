import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

from dashboard.figures.overview import overview_figure, overview_halves
from dashboard.figures.validation import calibration_figure, decision_figure, ranking_figure
from explainers.models.overview import overview
from explainers.selection.report import RankedFeature

X = pd.DataFrame({"side": pd.Categorical(["<b>", "left", "left", None], ["left", "right", "<b>"])})
SHARES = np.array([[0.3], [0.1], [-0.2], [np.nan]])


def test_means_of_each_sign_for_a_feature_and_its_values():
    (side,) = overview(X, SHARES, {"side": "Side"})
    assert (side.label, side.patients) == ("Side", 3)
    assert (side.positive, side.negative, side.size) == pytest.approx((0.2, -0.2, 0.2))
    values = [(value.label, value.positive, value.negative) for value in side.values]
    assert values == [("left", 0.1, -0.2), ("<b>", 0.3, 0)]


def test_numbers_are_banded_for_display():
    numbers = pd.DataFrame({"x": np.linspace(0, 1, 100), "flag": [0.0, 1.0] * 50})
    x, flag = overview(numbers, numbers.to_numpy())
    assert [value.patients for value in x.values] == [20] * 5
    assert x.values[0].label == "0.00 to 0.20"
    assert [value.label for value in flag.values] == ["0", "1"]


def test_the_overview_figure_has_dark_and_light_bars_and_keeps_text_as_text():
    figure = overview_figure(overview(X, SHARES))
    drawn = [pytest.approx(trace.x) for trace in Figure(figure).data]
    assert drawn == [(20,), (-20,), (10, 30), (-20, 0)]
    assert figure["layout"]["yaxis"]["ticktext"] == ["<b>side</b>", "left", "&lt;b&gt;"]


def test_halves_keep_every_feature_in_order_on_one_scale(rotterdam):
    for count in range(1, 8):
        features = rotterdam.card.overview[:count]
        halves = overview_halves(features, "risk")
        dark_bars = [size for half in halves for size in half["data"][0]["x"]]
        assert dark_bars == [100 * feature.positive for feature in features]
        assert len(halves) == min(count, 2)
        assert halves[0]["layout"]["xaxis"] == halves[-1]["layout"]["xaxis"]


def test_calibration_groups_add_up_to_the_whole(rotterdam):
    assert rotterdam.card.validations
    for validation in rotterdam.card.validations:
        assert sum(group.patients for group in validation.calibration) == validation.patients
        nodes = [group.patients for group in validation.subgroups if group.field == "nodes"]
        assert sum(nodes) == validation.patients
        points = Figure(calibration_figure(validation.calibration)).data[0]
        assert list(points.x) == sorted(points.x)
        assert min(points.y) < 100 * validation.event_rate < max(points.y)


def test_acting_on_everyone_has_the_textbook_net_benefit(rotterdam):
    validation = rotterdam.card.validations[0]
    everyone, rate = (
        Figure(decision_figure(validation.decision_curve)).data[0],
        validation.event_rate,
    )
    expected = [100 * (rate - (1 - rate) * at / (100 - at)) for at in everyone.x]
    assert everyone.y == pytest.approx(expected)


def test_ranked_bars_start_from_chance():
    ranking = [RankedFeature(name="a", auc=0.7), RankedFeature(name="b", auc=0.48)]
    figure = Figure(ranking_figure(ranking, {"a": "A", "b": "B"}))
    assert figure.data[0].x == pytest.approx((0.2, -0.02))
    assert figure.layout.xaxis.range[0] < 0.48
