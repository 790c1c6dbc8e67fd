import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from explainers import Explainer, Forest
from explainers.errors import Refusal


def compute_rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("kind", ["levels", "numbers"])
def test_difference_from_scikit_learn_is_within_its_variation_between_seeds(kind, cohort):
    X, y = load_breast_cancer(return_X_y=True)
    X = X[:, [0, 1, 4, 8]]
    if kind == "levels":
        X, y = cohort[0][["stage", "nLymph", "ER", "age"]].to_numpy(), cohort[1].to_numpy()

    def compute_contributions(learner, seed):
        explainer = Explainer(learner, seed=seed, n_jobs=1).fit(X[::2], y[::2])
        return explainer.explain(X[1::2]).contributions

    first, second = (
        compute_contributions(RandomForestClassifier(30, min_samples_leaf=10), s) for s in (0, 1)
    )
    actual = [compute_contributions(Forest(30), seed) for seed in range(4)]
    assert compute_rms(
        [[result - first, result - second] for result in actual]
    ) < 1.3 * compute_rms(first - second)


def test_results_depend_on_the_seed_but_not_on_the_thread_count(cohort):
    X, y = cohort[0].iloc[:, :8], cohort[1]
    one, three, reseeded = (
        Explainer(Forest(30), seed=seed, n_jobs=n_jobs).fit(X, y).explain(X).contributions
        for seed, n_jobs in [(0, 1), (0, 3), (1, 1)]
    )
    assert_array_equal(one, three)
    assert compute_rms(one - reseeded) > 1e-3


def test_explainer_predicts_like_the_standalone_forest(cohort):
    X, y = cohort[0].iloc[:, :6], cohort[1]
    explainer = Explainer(Forest(), ranges=True, seed=4).fit(X, y)
    expected = Forest(seed=4).fit(X, y).predict_proba(X)

    assert_allclose(explainer.explain(X[:50]).predictions, expected[:50, 1], atol=1e-14)
    assert_allclose(explainer.predict(X), expected[:, 1], atol=1e-14)
    assert_allclose(explainer.predict(X, target=0), expected[:, 0], atol=1e-14)


def test_sample_weights_are_bootstrap_probabilities():
    X, y = np.repeat([[0], [1]], 1000, axis=0), np.tile([0, 1], 1000)
    weights = np.where((X[:, 0] == 1) & (y == 1), 3, 1)
    explanations = Explainer(Forest()).fit(X, y, weights).explain([[0], [1]])

    assert explanations.prior == pytest.approx(2 / 3)
    assert_allclose(explanations.predictions, [0.5, 0.75], atol=0.01)


def test_unordered_levels_are_grouped_by_their_event_rate():
    levels = np.repeat(list("abcdef"), 50)
    y = np.isin(levels, list("ace"))
    # `min_leaf` allows one split, which cannot separate the classes in alphabetical order.
    forest = Forest(min_leaf=70).fit(pd.DataFrame({"site": levels}), y)
    assert_array_equal(forest.predict(pd.DataFrame({"site": levels})), y)


@pytest.mark.parametrize("resembles_high_values", [True, False])
def test_missing_values_are_binned_next_to_values_with_a_similar_event_rate(resembles_high_values):
    X = np.repeat([[0], [1], [np.nan]], [100, 100, 5], axis=0)
    y = np.repeat([0, 1, resembles_high_values], [100, 100, 5])
    assert_array_equal(Forest().fit(X, y).predict_proba(X)[:, 1], y)


def test_mostly_zero_column_keeps_its_resolution():
    X = np.append(np.zeros(5000), np.arange(1, 1001))[:, None]
    assert Forest(10, min_leaf=1).fit(X, X[:, 0] > 510).score(X, X[:, 0] > 510) > 0.999


@pytest.mark.parametrize("classes", [2, 3])
def test_out_of_bag_predictions_score_as_cross_validated_ones_do(classes, cohort):
    X, y = cohort[0], cohort[1] + (classes == 3) * (cohort[0].index % 5 == 0)
    forest = Forest(40, min_leaf=1)

    def compute_brier(probabilities):
        return np.mean((probabilities - np.eye(classes)[y]) ** 2)

    expected = compute_brier(cross_val_predict(forest, X, y, method="predict_proba"))
    assert compute_brier(forest.fit(X, y).out_of_bag()) == pytest.approx(expected, rel=0.08)
    assert compute_brier(forest.predict_proba(X)) < expected / 2


def test_zero_weight_rows_are_predicted_but_not_fitted(cohort):
    X, y = cohort
    forest = Forest(10).fit(X, y.where(y.index >= 100), y.index >= 100)
    assert_array_equal(
        forest.out_of_bag()[:100], Forest(10).fit(X[100:], y[100:]).predict_proba(X[:100])
    )


def test_three_classes_are_explained_one_at_a_time():
    X, y = load_iris(return_X_y=True)
    explainer = Explainer(Forest(10, min_leaf=3)).fit(X[:, 1:], y)
    by_class = [explainer.explain(X[::10, 1:], target=target) for target in range(3)]

    assert np.mean(np.argmax([batch.predictions for batch in by_class], axis=0) == y[::10]) > 0.9
    assert_allclose(sum(batch.contributions for batch in by_class), 0, atol=1e-12)


@parametrize_with_checks(
    [Forest(trees=5, min_leaf=2)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": (
            "Weights equal repeated rows only in distribution, as in RandomForestClassifier."
        )
    },
)
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


def test_score_takes_sample_weights(cohort):
    X, y = cohort
    forest, weights = Forest(10).fit(X, y), 1 + 9 * y
    expected = accuracy_score(y, forest.predict(X), sample_weight=weights)
    assert forest.score(X, y, weights) == expected != forest.score(X, y)


def test_list_input_may_mix_text_numbers_and_missing_values():
    X, y = [["a", 1], ["b", None]] * 20, [0, 1] * 20
    assert Forest(5).fit(X, y).predict(X).tolist() == y


def test_cross_val_score_accepts_the_forest():
    X, y = load_breast_cancer(return_X_y=True)
    assert cross_val_score(Forest(20), X, y, scoring="roc_auc").mean() > 0.97


@pytest.mark.parametrize(
    "forest", [Forest(trees=0), Forest(trees=2.5), Forest(min_leaf=0), Forest(seed=None)]
)
def test_invalid_parameters_are_refused(forest):
    with pytest.raises(Refusal, match="must be an integer"):
        forest.fit([[0], [1]], [0, 1])
