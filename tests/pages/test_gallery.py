"""Each scene's test follows its two sentences, claim by claim."""

import pytest
from pytest import approx

from dashboard.jobs.types import Subscriber
from dashboard.pages.gallery.artificial import Learnt, chosen_exhibit
from dashboard.pages.gallery.drawing import exhibit_cards
from dashboard.pages.gallery.scenes import SCENES
from dashboard.settings import Settings
from dashboard.workspace import Workspace
from explainers.experiments.concepts import CONCEPTS
from explainers.explainer import Explainer
from explainers.learners import make_learner
from tests.dash_requests import draw, find, words
from tests.jobs.helpers import wait_for_result

NODES = ("Involved nodes", "Share of nodes involved")
SUBSCRIBER = Subscriber("page")
NOTHING = approx(0, abs=0.02)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    settings = Settings(tmp_path_factory.mktemp("gallery"))
    settings.make_home()
    made = Workspace(settings)
    yield made
    made.close()


@pytest.fixture
def scene(workspace):
    return lambda name: wait_for_result(lambda: SCENES[name].exhibit(workspace, SUBSCRIBER))


def shares(chart):
    return {bar.field: bar.contribution for bar in chart.bars}


def marks(chart):
    return {bar.field: bar.alone for bar in chart.bars}


def features(overview):
    return {feature.label: feature for feature in overview.features}


def share_of_two_way_values(overview):
    values = [value for feature in overview.values() for value in feature.values]
    return sum(value.positive > 0 > value.negative for value in values) / len(values)


def mean(value):
    return (value.positive * value.raised + value.negative * value.lowered) / value.patients


def test_explain_misses_the_disjunction(scene):
    ime, explain, optimal = scene("disjunction").charts
    assert [bar.label for bar in ime.bars[:3]] == ["I1 = 1", "I2 = 1", "I3 = 0"]
    assert list(shares(explain).values()) == approx([0] * 5)
    assert list(shares(optimal).values()) == approx([1 / 12, 1 / 12, -1 / 24, 0, 0])
    assert shares(ime) == approx(shares(optimal), abs=0.01)


def test_only_the_network_learns_that_two_values_are_equal(scene):
    network, bayes = scene("two-learners").charts
    assert (network.title, bayes.title) == ("Neural network", "Naive Bayes")
    for chart in (network, bayes):
        assert chart.prediction > 0.98
        assert max(shares(chart), key=shares(chart).get) == "A5"
    for name in ("A1", "A2"):
        assert shares(network)[name] > 0.05
        assert shares(bayes)[name] == NOTHING


def test_any_two_coordinates_put_the_point_outside_the_sphere(scene):
    ime, explain, _ = scene("sphere").charts
    squares = sorted((float(bar.label.split("=")[1]) - 0.5) ** 2 for bar in ime.bars[:3])
    assert squares[0] + squares[1] > 0.25
    assert list(shares(explain).values()) == [NOTHING] * 5
    assert all(shares(ime)[name] < -0.1 for name in ("I1", "I2", "I3"))
    assert all(shares(ime)[name] == NOTHING for name in ("R1", "R2"))


def test_the_overview_shows_the_sphere(scene):
    overviews = scene("sphere-model").overviews
    assert overviews
    for overview in map(features, overviews):
        assert overview["R1"].size == NOTHING
        assert overview["R2"].size == NOTHING
        for name in ("I1", "I2", "I3"):
            low, _, middle, _, high = map(mean, overview[name].values)
            assert overview[name].size > 0.15
            assert middle > 0.15
            assert max(low, high) < -0.15


def test_monk_is_settled_twice(scene):
    exhibit = scene("redundancy")
    (chart,), (pair, triple) = (
        exhibit.charts,
        sorted(exhibit.interactions[:2], key=lambda i: -i.value),
    )
    alone = marks(chart)
    assert chart.prior + alone["A5"] > 0.95
    assert (alone["A1"], alone["A2"]) == (NOTHING, NOTHING)
    assert (pair.features, triple.features) == (("A1", "A2"), ("A1", "A2", "A5"))
    assert chart.prior + alone["A1"] + alone["A2"] + pair.value > 0.95
    assert triple.value == approx(-pair.value, abs=0.04)
    assert shares(chart)["A5"] < alone["A5"] - 0.1


def test_parity_is_one_interaction(scene):
    exhibit = scene("parity")
    (chart,), first = exhibit.charts, exhibit.interactions[0]
    fall = chart.prediction - chart.prior
    assert list(marks(chart).values()) == approx([0] * 6, abs=0.005)
    assert fall < -0.3
    assert (first.features, first.value) == (("I1", "I2", "I3"), approx(fall, abs=0.02))
    assert [shares(chart)[name] for name in first.features] == approx([fall / 3] * 3, abs=0.01)


def test_explain_shrinks_the_nodes_in_the_forests_overview(scene, workspace):
    exhibit = scene("forest")
    ime, explain = map(features, exhibit.overviews)
    assert "synthetic" in exhibit.setting
    assert exhibit.overviews[0].caption == exhibit.overviews[1].caption
    assert list(ime) == list(explain)
    assert share_of_two_way_values(ime) < 0.5 < share_of_two_way_values(explain)
    for name in ("Tumour stage", *NODES):
        steps = list(map(mean, ime[name].values))
        assert steps == sorted(steps)
    for name in NODES:
        assert explain[name].size / ime[name].size == approx(0.5, abs=0.15)

    assert SCENES["forest"].exhibit(workspace, SUBSCRIBER) == exhibit


def test_the_two_patients_have_opposite_reasons(scene):
    high, low = scene("two-patients").charts
    assert high.prediction > 0.75
    assert low.prediction < 0.15
    raising = sorted(high.bars, key=lambda bar: -bar.contribution)[:2]
    lowering = sorted(low.bars, key=lambda bar: bar.contribution)[:2]
    assert {bar.label for bar in raising} == set(NODES)
    assert {(b.label, b.value) for b in lowering} == {("Grade", "Good"), ("Tumour stage", "<20 mm")}
    for chart in (high, low):
        assert sum(bar.alone / bar.contribution > 2 for bar in chart.bars) > len(chart.bars) / 2
        assert sum(shares(chart).values()) == approx(chart.prediction - chart.prior)
        assert sum(marks(chart).values()) / (chart.prediction - chart.prior) > 2


def test_the_baseline_decides_which_value_leads(scene):
    first, second = scene("baselines").charts
    assert first.caption == second.caption == "F goes from 0 to 1"
    assert [100 * bar.contribution for bar in first.bars] == approx([2, -1])
    assert [100 * bar.contribution for bar in second.bars] == approx([0, 1])


def test_a_choice_draws_what_the_library_gives_for_that_instance(workspace):
    choice = {"concept": "cross", "learner": "knn", "instance": "1000"}
    exhibit = wait_for_result(lambda: chosen_exhibit(workspace.jobs, SUBSCRIBER, choice))
    training, test = CONCEPTS["cross"].samples()
    explainer = Explainer(make_learner("knn")).fit(training.X, training.y)
    ime, explain = (explainer.explain(test.X[-1:], method=m)[0] for m in ("ime", "explain"))

    assert shares(exhibit.charts[0]) == approx(ime.contributions.to_dict())
    assert shares(exhibit.charts[1]) == approx(explain.contributions.to_dict())
    assert marks(exhibit.charts[0]) == approx(ime.alone.to_dict())
    listed = {each.features: each.value for each in exhibit.interactions[:5]}
    assert listed == approx({term.features: term.value for term in ime.terms(3, 5)})
    figures = [
        c.figure
        for card in exhibit_cards(exhibit)
        for c in card._traverse()
        if hasattr(c, "figure")
    ]
    assert figures[0]["data"][0]["x"] == approx(list(100 * ime.contributions))
    assert len({tuple(figure["layout"]["xaxis"]["range"]) for figure in figures[:3]}) == 1


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("/gallery?concept=cube", "no data set named 'cube'"),
        ("/gallery?learner=boosting", "learner must be one of"),
        ("/gallery?instance=0", "from 1 to 1,000"),
        ("/gallery?instance=1001", "from 1 to 1,000"),
        ("/gallery?instance=2.5", "from 1 to 1,000"),
        ("/gallery/nowhere", "no scene at this address"),
    ],
)
def test_a_wrong_address_says_why(client_as, address, cause):
    drawn = draw(client_as("clinician"), address).json
    assert cause in words(find(drawn, "message"))
    assert find(drawn, "gallery-poll")["max_intervals"] == 0


def test_the_next_scene_is_fitted_while_this_one_is_shown(app, client_as, monkeypatch, workspace):
    concept, requests = CONCEPTS["disjunct"], []
    trial = wait_for_result(
        lambda: Learnt.from_job(workspace.jobs, SUBSCRIBER, concept, "tree")
    ).trial

    def get_result(request, subscriber):
        requests.append((*request.arguments, subscriber.is_prefetch))
        return trial

    monkeypatch.setattr(app.workspace.jobs, "get_result", get_result)
    assert "Next scene" in draw(client_as("clinician"), "/gallery/disjunction").text
    assert requests == [
        ("disjunct", "tree", False),
        ("monk1", "mlp", True),
        ("monk1", "bayes", True),
    ]


def test_the_gallery_is_for_staff(client_as):
    for role, status in [("clinician", 200), ("coordinator", 200), (None, 401)]:
        assert draw(client_as(role), "/gallery/baselines").status_code == status


def test_three_charts_abreast_keep_their_axes_short(scene):
    panels = exhibit_cards(scene("sphere"))[1]
    charts = [each.figure["layout"] for each in panels._traverse() if hasattr(each, "figure")]
    first_ticks, *other_ticks = (chart["xaxis"]["tickvals"] for chart in charts)
    assert other_ticks == [first_ticks] * 2
    assert 2 <= len(first_ticks) <= 4 and 0 in first_ticks
    assert [each.noun for each in panels._traverse() if hasattr(each, "figure")] == [""] * 3
