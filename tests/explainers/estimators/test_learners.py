import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import PolynomialFeatures

from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.cohort import read_cohort
from explainers.cohorts.schema import load_schema
from explainers.errors import Refusal
from explainers.estimators.encoding import StandardizingEncoder
from explainers.estimators.network import HIDDEN_UNITS
from explainers.estimators.tree import get_decision_rule
from explainers.explainer import Explainer
from explainers.learners import LEARNERS, make_learner

PIPELINES = [name for name in LEARNERS if name != "forest"]
parametrize_pipelines = pytest.mark.parametrize("name", PIPELINES)


def make_mixed_table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "number": rng.normal(50, 10, rows),
            "band": pd.Categorical.from_codes(rng.choice([0, 1, 3], rows), list("abcde"), True),
            "kind": pd.Categorical(rng.choice(["x", "y", "z"], rows), ["x", "y", "z", "unseen"]),
            "constant": 0.1,
            "empty": np.nan,
        }
    )
    score = (X["number"] - 50) / 10 + X["band"].cat.codes - 1 + 2 * (X["kind"] == "y")
    return X.mask(rng.random(X.shape) < 0.1), (score + rng.logistic(size=rows) > 1).to_numpy(int)


@pytest.fixture(scope="module")
def rotterdam():
    directory = SAMPLE_DATA / "rotterdam"
    schema = load_schema(directory / "schema.toml")
    return read_cohort((directory / "cohort.csv").read_bytes(), "cohort.csv", schema)


def test_importing_learners_does_not_import_scikit_learn():
    code = "import sys, explainers.learners; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_unknown_learner_is_refused_with_the_choices():
    with pytest.raises(Refusal, match="forest, bayes"):
        make_learner("boosting")


@parametrize_pipelines
@settings(max_examples=8)
@given(
    columns=st.sets(st.integers(0, 4), min_size=1),
    counts=st.lists(st.integers(1, 12), min_size=2, max_size=3),
)
def test_any_column_subset_and_few_rows_give_valid_probabilities(name, columns, counts):
    y = np.repeat(["a", "b", "c"][: len(counts)], counts)
    X = make_mixed_table(len(y))[0].iloc[:, sorted(columns)]
    X_new = make_mixed_table(20, seed=1)[0]
    X_new.loc[0, ["band", "kind"]] = "e", "unseen"

    probabilities = clone(make_learner(name)).fit(X, y).predict_proba(X_new[X.columns])

    assert probabilities.shape == (20, len(counts))
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)


@parametrize_pipelines
def test_rotterdam_is_predicted_about_as_well_as_by_the_forest(name, rotterdam):
    X, y, weights = rotterdam.X, np.asarray(rotterdam.y), rotterdam.weights
    test = np.arange(len(y)) % 3 == 0
    fitted = make_learner(name).fit(X[~test], y[~test], model__sample_weight=weights[~test])
    probabilities = fitted.predict_proba(X[test])[:, 1]

    assert roc_auc_score(y[test], probabilities, sample_weight=weights[test]) > 0.66
    assert (
        np.average((probabilities - y[test]) ** 2, weights=weights[test]) < 0.225
    )  # the prior: 0.240


@parametrize_pipelines
def test_30_numeric_features_in_an_array_are_learned(name):
    X, y = load_breast_cancer(return_X_y=True)
    probabilities = make_learner(name).fit(X[::2], y[::2]).predict_proba(X[1::2])[:, 1]
    assert roc_auc_score(y[1::2], probabilities) > 0.9


@parametrize_pipelines
def test_weights_move_the_risk_to_the_weighted_rate(name):
    X = pd.DataFrame({"flag": pd.Categorical(np.arange(600) // 2 % 2)})
    y = np.arange(600) % 2
    fitted = make_learner(name).fit(X, y, model__sample_weight=1 + 2 * y)
    assert_allclose(fitted.predict_proba(X)[:, 1], 0.75, atol=0.03)


@parametrize_pipelines
def test_fit_is_deterministic_and_levels_are_matched_by_name(name):
    X, y = make_mixed_table(120)
    reordered = X.assign(kind=X["kind"].cat.reorder_categories(["z", "unseen", "y", "x"]))
    first, second = (make_learner(name, seed=3).fit(X, y) for _ in range(2))
    assert_allclose(first.predict_proba(X), second.predict_proba(reordered))


def test_missing_values_are_imputed_with_the_median_or_mode():
    X = pd.DataFrame({"size": [1, 2, 90, None], "kind": pd.Categorical(["b", "a", "a", None])})
    encoded = StandardizingEncoder().fit_transform(X)
    assert_allclose(encoded[3], encoded[1])


def test_naive_bayes_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, y, weights = rng.integers(4, size=(200, 3)), rng.integers(3, size=200), rng.random(200)
    weights /= weights.mean()
    pipeline = make_learner("bayes").fit(X, y, model__sample_weight=weights)
    assert_allclose(pipeline.predict_proba(X), CategoricalNB().fit(X, y, weights).predict_proba(X))


def test_neighbours_agree_with_scikit_learn_where_nothing_ties():
    X, y = load_breast_cancer(return_X_y=True)
    pipeline = make_learner("knn").fit(X[::2], y[::2])
    k, scores = pipeline["model"].k_, pipeline["encode"].transform(X)
    fractions = KNeighborsClassifier(k).fit(scores[::2], y[::2]).predict_proba(scores[1::2])[:, 1]
    assert_allclose(
        pipeline.predict_proba(X[1::2])[:, 1], (k * fractions + y[::2].mean()) / (k + 1)
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_predicting_with_numpy_gives_what_scikit_learn_would(classes):
    X, y = load_iris(return_X_y=True)
    y, scores = y % classes, StandardizingEncoder().fit_transform(X)
    logistic = LogisticRegression(alpha=4, max_iter=1000).fit(scores, y)
    assert_allclose(
        make_learner("logistic").fit(X, y).predict_proba(X), logistic.predict_proba(scores)
    )

    network = make_learner("mlp").fit(X, y)
    reference = MLPClassifier((HIDDEN_UNITS,), "tanh").partial_fit(scores, y, classes=np.unique(y))
    reference.coefs_ = [layer.slopes for layer in network["model"].layers_]
    reference.intercepts_ = [layer.intercepts for layer in network["model"].layers_]
    assert_allclose(network.predict_proba(X), reference.predict_proba(scores), atol=1e-12)

    svm = make_learner("svm").fit(X, y)["model"]
    assert_allclose(svm._expand_features(scores), PolynomialFeatures(2).fit_transform(scores / 2))


def test_every_tied_neighbour_votes():
    X, y = np.repeat([[0], [1]], 500, axis=0), np.r_[np.arange(500) < 100, np.arange(500) < 400]
    probabilities = make_learner("knn").fit(X, y).predict_proba(np.array([[0], [1]]))[:, 1]
    assert_allclose(probabilities, [0.2, 0.8], atol=0.001)


def test_a_rule_holds_for_exactly_the_rows_in_its_leaf():
    X, y = make_mixed_table(3000)
    X = X[["number", "band", "kind"]]
    fitted = make_learner("tree").fit(X, y)
    X_new = make_mixed_table(400, seed=1)[0][X.columns].dropna()
    X_new.iloc[::4, 1] = "c"  # between two levels that the tree saw
    leaves = fitted["model"].tree_.apply(fitted["encode"].transform(X_new))
    assert len(set(leaves)) > 5

    for leaf, row in zip(*np.unique(leaves, return_index=True), strict=True):
        matches = np.ones(len(X_new), dtype=bool)
        for condition in get_decision_rule(fitted, X_new.iloc[[row]]):
            values = X_new[condition.column]
            if condition.levels is None:
                matches &= values.between(condition.low, condition.high, "right").to_numpy()
            else:
                matches &= values.isin(condition.levels).to_numpy()
        assert (matches == (leaves == leaf)).all()


@parametrize_pipelines
@pytest.mark.parametrize("kind", ["category", "str"])
def test_an_explainer_predicts_what_the_pipeline_itself_does(name, kind):
    X, y = make_mixed_table(200)
    X = X[["number", "band", "kind"]].astype({"kind": kind})
    explainer = Explainer(make_learner(name), n_jobs=1).fit(X, y)
    complete = X.dropna()
    expected = make_learner(name).fit(X, y).predict_proba(complete)[:, 1]
    assert_allclose(explainer.predict(complete), expected, atol=1e-9)
