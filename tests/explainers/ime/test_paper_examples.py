"""The worked examples of Štrumbelj, Kononenko and Robnik-Šikonja (2009), as published.

A fully grown tree on a complete truth table is the paper's ideal Bayesian classifier.
"""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeClassifier

from explainers import Explainer

CUBE = np.array(list(product([0, 1], repeat=3)))


def explain_instance(X, y, instance, weights=None, **settings):
    explainer = Explainer(DecisionTreeClassifier(), **settings).fit(X, y, weights)
    return explainer.explain([instance])[0]


def assert_exact(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-12)


def test_disjunction_with_two_ones():
    explanation = explain_instance(CUBE, CUBE.any(axis=1), [1, 1, 0])

    assert_exact([explanation.prior, explanation.prediction], [7 / 8, 1])
    assert_exact(explanation.alone, [1 / 8, 1 / 8, -1 / 8])
    assert_exact(explanation.contributions, [1 / 12, 1 / 12, -1 / 24])
    assert dict(explanation.interactions().to_numpy()) == pytest.approx(
        {(0, 1): -1 / 8, (0, 2): 1 / 8, (1, 2): 1 / 8, (0, 1, 2): -1 / 8}, abs=1e-12
    )


def test_disjunction_with_no_ones():
    assert_exact(explain_instance(CUBE, CUBE.any(axis=1), [0, 0, 0]).contributions, [-7 / 24] * 3)


def test_disjunction_of_values_that_are_not_equally_likely():
    weights = np.where(CUBE, [0.9, 0.5, 0.2], [0.1, 0.5, 0.8]).prod(axis=1)
    explanation = explain_instance(CUBE, CUBE.any(axis=1), [0, 0, 0], weights)
    assert_exact(explanation.contributions, [-0.615, -0.255, -0.09])


def test_conjunction_of_dependent_features_in_table_2():
    X = np.vstack([CUBE[:4], CUBE[6:], CUBE[6:]])
    assert_exact(
        explain_instance(X, X.all(axis=1), [1, 1, 1]).contributions, np.array([22, 4, 28]) / 72
    )


def test_monk_1_with_all_ones():
    X = np.array(list(product(*(range(1, levels + 1) for levels in (3, 3, 2, 3, 4, 2)))))
    explanation = explain_instance(X, (X[:, 0] == X[:, 1]) | (X[:, 4] == 1), [1] * 6)
    assert_exact(explanation.contributions, [1 / 12, 1 / 12, 0, 0, 1 / 3, 0])
    assert {term.features for term in explanation.terms(limit=2)} == {(0, 1), (0, 1, 4)}


def test_one_feature_at_a_time_misses_the_disjunction():
    explanation = explain_instance(CUBE, CUBE.any(axis=1), [1, 1, 0], method="explain")
    assert_exact(explanation.contributions, [0, 0, 0])


def test_perturbation_agrees_with_refitting_on_independent_features():
    explanation = explain_instance(CUBE, CUBE.any(axis=1), [1, 1, 0], marginals="perturb")
    assert_exact(explanation.contributions, [1 / 12, 1 / 12, -1 / 24])
