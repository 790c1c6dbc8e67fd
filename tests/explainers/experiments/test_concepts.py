from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from explainers.errors import Refusal
from explainers.experiments import baselines
from explainers.experiments.concepts import CONCEPTS, get_concept
from explainers.experiments.optimal import optimal_explanations
from explainers.ime.coalitions import enumerate_subsets

parametrize_concepts = pytest.mark.parametrize("concept", CONCEPTS.values(), ids=CONCEPTS)


def explain_optimally(name, *values):
    concept = CONCEPTS[name]
    row = [*values, *[1] * (len(concept.features) - len(values))]
    return optimal_explanations(concept, concept.build_frame([row]))[0]


@pytest.mark.parametrize(
    ("name", "values", "published"),
    [
        ("xor", (1, 1, 1), [2 / 15] * 3),
        ("xor", (1, 0, 1), [-2 / 15] * 3),
        ("group", (0.17, 0.5), [1 / 3] * 2),
        ("group", (0.17, 0.17), [-1 / 6] * 2),
        ("group", (0.5, 0.5), [-1 / 6] * 2),
        ("cross", (0.2, 0.4), [1 / 4] * 2),
        ("cross", (0.2, 0.6), [-1 / 4] * 2),
        ("chess", (0.1, 0.6), [1 / 4] * 2),
        ("chess", (0.1, 0.3), [-1 / 4] * 2),
        ("disjunct", (1, 1, 1), [1 / 24] * 3),
        ("disjunct", (1, 1, 0), [1 / 12, 1 / 12, -1 / 24]),
        ("disjunct", (0, 1, 0), [-1 / 12, 7 / 24, -1 / 12]),
        ("disjunct", (0, 0, 0), [-7 / 24] * 3),
        ("random", (0.1, 0.9), []),
    ],
)
def test_optimal_explanations_are_those_of_section_3_1(name, values, published):
    actual = explain_optimally(name, *values).contributions.to_numpy()
    assert_allclose(actual[: len(published)], published)
    assert_allclose(actual[len(published) :], 0, atol=1e-12)


def test_condind_has_sixteen_different_explanations():
    actual = {
        tuple(explain_optimally("condInd", *v).contributions.round(9))
        for v in product((0, 1), repeat=4)
    }
    assert len(actual) == 16
    assert_allclose(explain_optimally("condInd", 1, 1, 1, 0).alone[:4], [0.4, 0.3, 0.2, -0.1])


def test_monk_has_the_three_interactions_of_section_4_1():
    actual = explain_optimally("monk1", 1, 1, 1, 1, 1)
    terms = {term.features: term.value for term in actual.terms(6) if abs(term.value) > 1e-9}
    assert actual.alone["A5"] == pytest.approx(1 / 2)
    assert terms == pytest.approx({("A1", "A2"): 1 / 2, ("A1", "A2", "A5"): -1 / 2})


@settings(max_examples=40)
@given(
    st.tuples(*[st.floats(0, 1)] * 3).filter(
        lambda x: abs(sum((v - 0.5) ** 2 for v in x) - 0.25) > 1e-9
    )
)
def test_sphere_follows_appendix_b(point):
    y = [2 * abs(x - 1 / 2) for x in point]
    prior = np.pi / 6
    single = [np.pi / 4 * (1 - value**2) - prior for value in y]
    full = (sum(value**2 for value in y) <= 1) - prior

    def evaluate_pair(i, j):
        return (
            np.sqrt(1 - y[i] ** 2 - y[j] ** 2) if y[i] ** 2 + y[j] ** 2 < 1 - 1e-15 else 0
        ) - prior

    expected = [
        single[i] / 3
        + (evaluate_pair(i, j) - single[j] + evaluate_pair(i, k) - single[k]) / 6
        + (full - evaluate_pair(j, k)) / 3
        for i, j, k in ((0, 1, 2), (1, 0, 2), (2, 0, 1))
    ]
    assert_allclose(explain_optimally("sphere", *point).contributions, [*expected, 0, 0], atol=1e-7)


@parametrize_concepts
def test_the_ideal_classifier_matches_what_the_generator_draws(concept):
    """For every subset and grid cell, the mean class equals the ideal probability."""
    sample = concept.draw_sample(np.random.default_rng(0), 30_000)
    X, events = sample.X.to_numpy(float), sample.y == 1
    grid = X.astype(int) if concept.levels else (6 * X).astype(int)
    for known in enumerate_subsets(len(concept.features), len(concept.features)):
        expected = np.broadcast_to(concept.predict_ideal(X, known), len(X))
        cell = grid[:, known] @ 6 ** np.arange(known.sum())
        residual, variance = (
            np.bincount(cell, events - expected),
            np.bincount(cell, expected * (1 - expected)),
        )
        assert (abs(residual) <= 5 * np.sqrt(variance) + 3 * (variance > 0)).all(), known


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("cross", "(I1 - 0.5) * (I2 - 0.5) > 0"),
        ("sphere", "(I1 - 0.5) ** 2 + (I2 - 0.5) ** 2 + (I3 - 0.5) ** 2 <= 0.25"),
        ("disjunct", "I1 == 1 or I2 == 1 or I3 == 1"),
        ("monk1", "A1 == A2 or A5 == 1"),
    ],
)
def test_classes_follow_the_papers_rule(name, rule):
    for sample in CONCEPTS[name].samples():
        assert (sample.X.astype(float).eval(rule) == sample.y).all()


@parametrize_concepts
def test_samples_are_deterministic_and_have_1000_rows(concept):
    (training, test), again, other = concept.samples(1), concept.samples(1), concept.samples(2)
    assert len(training.X) == len(test.X) == 1000
    assert training.X.equals(again[0].X)
    assert (test.y == again[1].y).all()
    assert not training.X.equals(test.X)
    assert not training.X.equals(other[0].X)


def test_concept_lookup_ignores_case_and_hyphens():
    assert get_concept(" MONK-1") is CONCEPTS["monk1"]
    assert get_concept("condind") is CONCEPTS["condInd"]
    with pytest.raises(Refusal, match=r"'cube'.*sphere"):
        get_concept("cube")


def test_the_baselines_of_theorem_2_6_give_its_two_attributions():
    assert_allclose(
        list(map(baselines.compute_contributions, baselines.BASELINES)), [(2, -1), (0, 1)]
    )
