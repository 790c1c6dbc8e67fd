"""The default model against figures that were measured apart from this code, and clinical sense."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from explainers.models.recipe import known


def measured(model, kind):
    return next(it for it in model.card.validations if it.kind == kind)


def test_prior_is_the_five_year_cumulative_incidence(rotterdam):
    assert rotterdam.card.rows == 2982
    assert rotterdam.card.prior == pytest.approx(0.401, abs=0.001)
    assert rotterdam.fitted.prior == pytest.approx(0.401, abs=0.002)


def test_cross_validated_figures(rotterdam):
    scores = measured(rotterdam, "cross_validated").scores
    assert scores.auc.value == pytest.approx(0.717, abs=0.006)
    assert scores.brier.value == pytest.approx(0.207, abs=0.002)
    assert scores.calibration_slope.low < 1 < scores.calibration_slope.high


def test_it_ships_with_its_validation_on_gbsg2(rotterdam):
    assert measured(rotterdam, "external").scores.auc.value == pytest.approx(0.705, abs=0.015)


def test_held_out_figures_are_those_of_the_risks_that_users_see(bundled, rotterdam):
    patients = rotterdam.held_out()
    places = [int(patient.id.removeprefix("case-")) - 1 for patient in patients]
    risks = bundled.risks(rotterdam, patients).predictions
    truth, weights = [patient.outcome for patient in patients], rotterdam.cohort.weights[places]
    scores = measured(rotterdam, "held_out").scores
    assert scores.auc.value == pytest.approx(roc_auc_score(truth, risks, sample_weight=weights))
    assert scores.brier.value == pytest.approx(
        brier_score_loss(truth, risks, sample_weight=weights)
    )
    assert len(patients) + len(rotterdam.fitted.y) == known(rotterdam.cohort).sum()


def risks_by_level(model, field):
    """Each combination of the other fields' levels, moved through this field's in order."""
    fields = sorted(model.schema.fields, key=lambda each: each.name == field)
    names = [each.name for each in fields]
    profiles = itertools.product(*(each.levels for each in fields))
    X = model.schema.frame(dict(zip(names, levels, strict=True)) for levels in profiles)
    return model.explainer.predict(X).reshape(-1, len(fields[-1].levels))


def test_more_positive_nodes_raise_the_risk(rotterdam):
    steps = np.diff(risks_by_level(rotterdam, "nodes"))
    assert steps[:, :2].min() > 0
    # In one profile, the cohort's own women with 10+ nodes did better than those with 4-9.
    assert (steps[:, 2] <= 0).sum() <= 1
    assert steps[:, 2].min() > -0.01


@pytest.mark.parametrize("field", ["size", "grade"])
def test_larger_and_higher_grade_tumours_raise_the_risk_on_average(rotterdam, field):
    assert np.diff(risks_by_level(rotterdam, field)).mean(axis=0).min() > 0.02


def test_the_model_explanation_leads_with_the_nodes(rotterdam):
    nodes = rotterdam.card.overview[0]
    assert nodes.label == "Positive nodes"
    means = [(v.positive * v.raised + v.negative * v.lowered) / v.patients for v in nodes.values]
    assert len(means) > 1
    assert all(fewer < more for fewer, more in itertools.pairwise(means))


def test_bars_are_labelled_sorted_and_add_up(bundled, rotterdam):
    explanations = bundled.explain(rotterdam, bundled.examples("rotterdam"))
    assert explanations
    for shown in explanations:
        assert shown.prior + sum(b.contribution for b in shown.bars) == pytest.approx(
            shown.prediction
        )
        assert {b.field: b.value for b in shown.bars} == {
            name: value for name, value in shown.values.items() if value
        }
        for sizes in (
            [abs(bar.contribution) for bar in shown.bars],
            [abs(term.value) for term in shown.interactions],
        ):
            assert sizes == sorted(sizes, reverse=True)
        assert shown.range[0] < shown.prediction < shown.range[1]
