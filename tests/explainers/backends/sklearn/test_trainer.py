import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
lazy from distributed import Client

from explainers import Explainer
from explainers.backends.sklearn import trainer


@pytest.fixture
def small_cohort(cohort):
    return cohort[0][["nLymph", "stage", "age"]][:300], cohort[1][:300]


def test_each_subset_is_a_refit_with_the_weights(small_cohort):
    X, y = small_cohort
    weights = 1 + X["age"].to_numpy()
    learner = make_pipeline(StandardScaler(), LogisticRegression())
    first = Explainer(learner).fit(X, y, weights).explain(X)[0]

    def predict_refitted(*names):
        learner.fit(X[list(names)], y, logisticregression__sample_weight=weights)
        return learner.predict_proba(X[list(names)])[0, 1]

    assert first.prior == pytest.approx(np.average(y, weights=weights))
    assert first.prediction == pytest.approx(predict_refitted(*X))
    assert first.alone["stage"] == pytest.approx(predict_refitted("stage") - first.prior)
    pair = (
        predict_refitted("nLymph", "age")
        - predict_refitted("nLymph")
        - predict_refitted("age")
        + first.prior
    )
    assert dict(first.interactions().to_numpy())["nLymph", "age"] == pytest.approx(pair)


def test_a_learner_that_takes_no_weights_gets_a_weighted_resample():
    X, y = np.arange(400.0)[:, None], np.tile([0, 1], 200)
    explainer = Explainer(KNeighborsClassifier(400)).fit(X, y, 1 + 2 * y)
    assert explainer.predict(X[:1]) == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(
    ("text_columns", "integer_columns"),
    [
        (["site"], ["nodes"]),
        ([1], [0]),
        (make_column_selector(dtype_include="str"), make_column_selector(dtype_include="int64")),
    ],
    ids=["names", "positions", "types"],
)
def test_pipeline_may_select_columns_by_name_index_or_dtype(text_columns, integer_columns):
    X = pd.DataFrame({"nodes": [0, 0, 5, 5] * 5, "site": ["left", "right"] * 10})
    columns = make_column_transformer(
        (OneHotEncoder(), text_columns), ("passthrough", integer_columns)
    )
    explainer = Explainer(make_pipeline(columns, DecisionTreeClassifier()))
    last = explainer.fit(X, (X["nodes"] > 0) & (X["site"] == "right")).explain(X)[-1]

    assert last.alone.to_dict() == pytest.approx({"nodes": 0.25, "site": 0.25})
    assert last.prediction == 1


def test_a_learner_that_needs_more_columns_than_a_subset_has_is_given_constants(small_cohort):
    X, y = small_cohort
    first = Explainer(make_pipeline(PCA(2), LogisticRegression(tol=1e-9))).fit(X, y).explain(X)[0]
    expected = LogisticRegression(tol=1e-9).fit(X[["age"]], y).predict_proba(X[["age"]])[0, 1]
    assert first.prior + first.alone["age"] == pytest.approx(expected, abs=1e-6)


def test_classifier_without_predict_proba_is_explained_by_its_labels(small_cohort):
    assert_array_equal(
        Explainer(LinearSVC()).fit(*small_cohort).predict(small_cohort[0]),
        LinearSVC().fit(*small_cohort).predict(small_cohort[0]),
    )


def test_a_constant_column_contributes_nothing(small_cohort):
    X, y = small_cohort
    batch = Explainer(GaussianNB()).fit(X.assign(sex=1), y).explain(X.assign(sex=1))
    assert_allclose(batch.contributions[:, -1], 0, atol=1e-9)


def test_class_absent_from_a_half_sample_has_zero_probability_there():
    X, y = np.arange(20.0)[:, None], ["common"] * 10 + ["usual"] * 9 + ["rare"]
    explainer = Explainer(DecisionTreeClassifier(), ranges=True).fit(X, y)
    last = explainer.explain(X, target="rare")[-1]
    assert last.prediction == 1
    assert last.prediction_range[0] < 0.3


def explain_random_trees(small_cohort, **settings):
    explainer = Explainer(ExtraTreeClassifier(min_samples_leaf=9), **settings)
    return explainer.fit(*small_cohort).explain(small_cohort[0]).contributions


def test_worker_processes_give_the_same_results(small_cohort, monkeypatch):
    monkeypatch.setattr(trainer, "MIN_PARALLEL_SECONDS", 0)
    assert_array_equal(
        explain_random_trees(small_cohort, n_jobs=2), explain_random_trees(small_cohort, n_jobs=1)
    )
    assert not np.allclose(
        explain_random_trees(small_cohort, n_jobs=1, seed=1),
        explain_random_trees(small_cohort, n_jobs=1),
    )


def test_a_dask_cluster_does_the_refits_and_gives_the_same_results(small_cohort):
    expected = explain_random_trees(small_cohort, n_jobs=1)
    local = Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None)
    with local as client, joblib.parallel_config(backend="dask"):
        assert_array_equal(explain_random_trees(small_cohort), expected)
        assert client.cluster.workers[0].state.executed_count > 0
