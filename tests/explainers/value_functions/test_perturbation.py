import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from explainers import Explainer, Forest
from explainers.errors import Refusal
from explainers.ime.designs import build_exact_design


@pytest.fixture
def five_features(cohort):
    return cohort[0][["nLymph", "stage", "age", "LVI", "ER"]].to_numpy(float), cohort[1]


def compute_brute_force(model, row, background, weights=None):
    design = build_exact_design(len(row))
    perturbed = (np.where(mask, row, background) for mask in design.masks)
    predictions = [
        np.average(model.predict_proba(rows)[:, 1], weights=weights) for rows in perturbed
    ]
    return predictions @ design.weights


def test_prefitted_model_is_not_refitted(five_features):
    X, y = five_features
    model = LogisticRegression().fit(X, y)
    batch = Explainer(model, marginals="perturb").fit(X[:60]).explain(X[-2:])

    assert batch.provenance.marginals == "perturb"
    assert batch.prior == pytest.approx(model.predict_proba(X[:60])[:, 1].mean())
    assert_allclose(batch.predictions, model.predict_proba(X[-2:])[:, 1])
    assert_allclose(batch.contributions[1], compute_brute_force(model, X[-1], X[:60]), atol=1e-12)


def test_a_large_background_is_sampled_by_its_weights(five_features):
    X, y = five_features
    model, weights = LogisticRegression().fit(X, y), 1 + 9 * (X[:, 0] > 1)
    prior = Explainer(model, marginals="perturb").fit(X, None, weights).explain(X[:1]).prior
    assert prior == pytest.approx(
        np.average(model.predict_proba(X)[:, 1], weights=weights), abs=0.04
    )


@pytest.mark.parametrize("ranges", [False, True])
def test_forest_kernel_matches_brute_force(five_features, ranges):
    X, y = five_features
    X[::7, 2] = np.nan
    weights = 1 + np.arange(len(X)) % 3
    batch = (
        Explainer(Forest(10), marginals="perturb", ranges=ranges).fit(X, y, weights).explain(X[1:3])
    )
    expected = compute_brute_force(Forest(10).fit(X, y, weights), X[2], X, weights)
    assert_allclose(batch.contributions[1], expected, atol=1e-12)


def test_reference_group_changes_contributions_but_not_predictions(five_features):
    X, y = five_features
    explainer, group = Explainer(Forest(10), ranges=True).fit(X, y), X[y == 1]
    inputs = X[:2].copy()
    inputs[1, 3] = np.nan
    explanations = explainer.against(group).explain(inputs)

    assert_allclose(explanations.predictions, explainer.explain(inputs).predictions)
    assert_allclose(
        np.nansum(explanations.contributions, axis=1),
        explanations.predictions - explanations.priors,
    )
    expected = compute_brute_force(Forest(10).fit(X, y), X[0], group)
    assert_allclose(explanations.contributions[0], expected, atol=1e-12)
    assert (explanations.provenance.marginals, explanations.ranges) == ("perturb", None)
    assert explainer.explain(inputs).provenance.marginals == "refit"


def test_an_unknown_value_is_averaged_over_the_background(five_features):
    X, y = five_features
    model, perturbed = LogisticRegression().fit(X, y), np.where(np.arange(5) == 0, X[:50], X[-1])
    explainer = Explainer(model, marginals="perturb").fit(X[:50])
    row = [[np.nan, *X[-1, 1:]]]

    assert explainer.explain(row)[0].prediction == pytest.approx(
        model.predict_proba(perturbed)[:, 1].mean()
    )
    assert_allclose(explainer.predict(row), explainer.explain(row).predictions)


def test_a_fitted_model_has_no_ranges(five_features):
    with pytest.raises(Refusal, match="not yet fitted"):
        Explainer(LogisticRegression().fit(*five_features), marginals="perturb", ranges=True)
