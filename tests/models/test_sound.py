"""The cut, a tree's rule and the reference groups."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers.cohorts.records import read_records
from explainers.errors import Refusal
from explainers.explainer import Explainer
from explainers.export import patient_document
from explainers.models import references
from explainers.models.options import TrainingOptions
from explainers.spreadsheets import csv_file
from tests.models.helpers import LEVELS, differences, made_up_cohort

words = st.text("abcdefg 0123456789", max_size=8)


@settings(max_examples=30)
@given(
    age=st.integers(40, 49),
    size=st.integers(21, 50),
    nodes=st.integers(4, 9),
    outside=st.fixed_dictionaries({"id": words, "name": words, "chemo": words, "recur": words}),
    neighbour=st.integers(24, 90),
    order=st.permutations(["age", "size", "nodes", "id", "name", "chemo", "recur"]),
)
def test_nothing_outside_the_cut_moves_the_output(
    bundled, rotterdam, age, size, nodes, outside, neighbour, order
):
    row = {"age": age, "size": f"{size} mm", "nodes": nodes} | outside
    rows = [order, *([each[c] for c in order] for each in (row | {"age": neighbour}, row))]
    reading = read_records(csv_file(rows), "clinic.csv", rotterdam.schema)
    shown = bundled.explain(rotterdam, reading.records)[1]

    cut = bundled.cut(rotterdam, reading.records[1], reading.columns)
    inside = {used.field: used.value for used in cut.used}
    assert inside == {"age": "40–49", "size": "21–50 mm", "nodes": "4–9"}
    assert {"name", "chemo", "recur"} <= set(cut.ignored)
    only_the_cut = {"values": dict.fromkeys(rotterdam.schema.names) | inside, "id": "anyone"}
    saved = {
        "model": rotterdam.stamp.model_dump(),
        "patients": [patient_document(shown) | only_the_cut],
    }
    assert differences(bundled, saved) == []  # recomputed from the cut, every figure is the same


def test_stray_values_never_reach_the_predictor_and_strange_levels_are_refused(service):
    model = service.model("small")
    patient = model.record("a", ["High", None, "Low"])
    with_stray = replace(patient, values=patient.values | {"relapse": "1"})
    assert service.explain(model, [with_stray]) == service.explain(model, [patient])
    assert service.cut(model, patient).unknown == ("Marker1",)
    with pytest.raises(Refusal, match="“Huge” is not a level"):
        service.explain(model, [model.record("a", ["Huge", None, "Low"])])


def test_everyone_who_meets_a_trees_rule_gets_its_risk(service):
    model = service.train("tree", made_up_cohort(2000), TrainingOptions(learner="tree"))
    everyone = [model.record("", levels) for levels in itertools.product(LEVELS, repeat=3)]
    risks = service.risks(model, everyone).predictions
    assert len(set(risks)) > 3

    def meets(patient, condition):
        label, _, levels = condition.partition(" is ")
        return patient.values[label.lower()] in levels

    for patient, risk in zip(everyone, risks, strict=True):
        rule = service.rule(model, patient)
        alike = [all(meets(other, part) for part in rule.conditions) for other in everyone]
        assert rule.prediction == pytest.approx(risk)
        assert alike == np.isclose(risks, risk).tolist()
    unknown_age = service.rule(model, model.record("", [None, "High", "Low"]))
    assert unknown_age.conditions
    assert not any(part.startswith("Age") for part in unknown_age.conditions)
    assert service.rule(model, model.record("", [None] * 3)).conditions == ()
    assert service.rule(service.model("small"), everyone[0]) is None


class Difference:
    """F = x1 - x2, as a fitted classifier."""

    classes_ = np.array([0, 1])

    def predict_proba(self, X):
        score = np.asarray(X)[:, 0] - np.asarray(X)[:, 1]
        return np.column_stack([1 - score, score])


def test_theorem_2_6_two_baselines_with_one_prediction_swap_the_ranks():
    baselines = np.array([[-1.0, -1.0], [1.0, 1.0]])
    explainer = Explainer(Difference(), marginals="perturb").fit(baselines)
    first, second = (explainer.against(b[None]).explain(np.array([[1.0, 0.0]])) for b in baselines)
    assert first.prior == second.prior == 0
    assert first.contributions[0] == pytest.approx([2, -1])
    assert second.contributions[0] == pytest.approx([0, 1])
    rank_changed, sign_changed = references.changes(first.contributions[0], second.contributions[0])
    assert (rank_changed.tolist(), sign_changed.tolist()) == ([True, True], [False, True])


def test_reference_groups_match_the_shapley_value_worked_out_slowly(service):
    model = service.model("small")
    patient = model.record("a", ["High", "Low", "Middle"])
    fitted, names = model.fitted, model.schema.names
    groups = {
        "Everyone": fitted.y >= 0,
        "Age High": fitted.X["age"] == "High",
        "Relapse": fitted.y == 1,
        "No relapse": fitted.y == 0,
    }

    def mean_risk(members, kept):
        mixed = fitted.X[members].copy()
        for name in kept:
            mixed.loc[:, name] = patient.values[name]
        return model.explainer.predict(mixed).mean()

    compared = service.compare(model, patient)
    assert [reference.title for reference in compared] == list(groups)
    for reference, members in zip(compared, groups.values(), strict=True):
        expected = dict.fromkeys(names, 0.0)
        for order in itertools.permutations(names):
            steps = np.diff([mean_risk(members, order[:count]) for count in range(4)])
            for name, step in zip(order, steps, strict=True):
                expected[name] += step / 6
        assert {bar.field: bar.contribution for bar in reference.bars} == pytest.approx(expected)
        assert reference.prediction == pytest.approx(service.risks(model, [patient]).predictions[0])
        assert reference.patients == members.sum()
    everyone, peers = (reference.bars[0] for reference in compared[:2])
    assert (everyone.field, everyone.rank, everyone.rank_changed) == ("age", 1, False)
    assert (peers.rank, peers.rank_changed, peers.sign_changed) == (3, True, False)


def test_an_unknown_age_has_no_peers_and_no_bar(service):
    model = service.model("small")
    compared = service.compare(model, model.record("a", [None, "Low", "Middle"]))
    assert [reference.title for reference in compared] == ["Everyone", "Relapse", "No relapse"]
    assert {bar.field for bar in compared[0].bars} == {"marker1", "marker2"}
