import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from explainers import Explainer, Forest
from explainers.errors import Refusal
from explainers.ime import batch, coalitions
from explainers.value_functions import budget, refit

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.integers(0, 3, (400, 9)), columns=list("abcdefghi"))
Y = RNG.random(400) < (X["a"] + X["b"] * X["c"] + 1) / 8


@pytest.fixture(scope="module")
def exact():
    return Explainer(Forest(12)).fit(X, Y)


@pytest.fixture
def sampled():
    return Explainer(Forest(12), budget=100).fit(X, Y)


@settings(max_examples=30)
@given(
    st.lists(
        st.lists(st.sampled_from([0, 1, 2, 7, np.nan]), min_size=9, max_size=9),
        min_size=1,
        max_size=4,
    )
)
def test_contributions_sum_to_the_prediction_and_do_not_depend_on_the_batch(exact, rows):
    rows = np.array(rows * 2)
    batched = exact.explain(rows)

    assert_array_equal(np.isnan(batched.contributions), np.isnan(rows))
    assert_allclose(
        np.nansum(batched.contributions, axis=1), batched.predictions - Y.mean(), atol=1e-12
    )
    assert_allclose(exact.predict(rows), batched.predictions, atol=1e-14)
    last = exact.explain(rows[-1:])[0]
    assert_allclose(batched[-1].contributions, last.contributions, atol=1e-14)
    term_sum = last.alone.sum() + last.interactions(9)["value"].sum()
    assert term_sum == pytest.approx(last.prediction - last.prior, abs=1e-9)


def test_unknown_value_matches_a_model_fitted_without_that_feature():
    unknown = Explainer(GaussianNB()).fit(X[["a", "b", "c"]], Y).explain(X[:1].assign(b=None))[0]
    without = Explainer(GaussianNB()).fit(X[["a", "c"]], Y).explain(X[:1])[0]

    assert unknown.prediction == without.prediction
    pd.testing.assert_series_equal(unknown.contributions, without.contributions)
    pd.testing.assert_frame_equal(unknown.interactions(), without.interactions())


def test_the_other_class_has_the_opposite_explanation(exact):
    first, last = exact.explain(X[:3], target=False), exact.explain(X[:3])
    assert_allclose(first.contributions, -last.contributions, atol=1e-14)
    assert (first.provenance.target, last.provenance.target) == (False, True)


def test_interactions_are_ranked_and_stop_at_the_order(exact):
    table = exact.explain(X[:1])[0].interactions(max_order=4)
    assert table["features"].map(len).value_counts().to_dict() == {2: 36, 3: 84, 4: 126}
    assert table["value"].abs().is_monotonic_decreasing


def test_chunk_size_and_on_demand_interactions_change_no_result(exact, monkeypatch):
    expected = exact.explain(X[:20])
    expected_by_explain = exact.explain(X[:20], method="explain")
    monkeypatch.setattr(coalitions, "MAX_CHUNK_ELEMENTS", 1500)
    monkeypatch.setattr(batch, "MAX_STORED_TERMS", 0)

    assert_allclose(exact.explain(X[:20]).contributions, expected.contributions, atol=1e-14)
    assert_array_equal(
        exact.explain(X[:20], method="explain").contributions, expected_by_explain.contributions
    )
    assert exact.explain(X[:20])[7].terms() == expected[7].terms()


@pytest.mark.parametrize("settings", [{}, {"budget": 60}, {"marginals": "perturb"}], ids=str)
def test_batch_chunked_by_replicate_matches_a_single_row(settings, monkeypatch):
    explainer = Explainer(Forest(10, min_leaf=30), ranges=True, **settings).fit(X[:150], Y[:150])
    single = explainer.explain(X[139:140])
    monkeypatch.setattr(coalitions, "MAX_CHUNK_ELEMENTS", 100_000)
    batched = explainer.explain(X[:140])

    assert_allclose(batched.ranges[-1], single.ranges[0], atol=1e-12)
    assert_allclose(batched.prediction_ranges[-1], single.prediction_ranges[0], atol=1e-12)
    if explainer.sampled:
        assert_allclose(batched.sampling_errors[-1], single.sampling_errors[0], atol=1e-12)


def test_method_can_be_overridden_per_call(exact, sampled):
    explain_only = Explainer(Forest(12), method="explain").fit(X, Y)
    without_a = exact.predict(X[:3]) - exact.predict(X[:3].assign(a=None))
    for explainer in (exact, sampled, explain_only):
        assert explainer.is_ready(method="explain", max_order=1)
        assert_allclose(explainer.explain(X[:3], method="explain").contributions[:, 0], without_a)

    assert not explain_only.is_ready(method="ime")
    assert_array_equal(
        explain_only.explain(X[:3], method="ime").contributions, exact.explain(X[:3]).contributions
    )


def test_explain_method_on_a_batch_matches_a_single_row():
    explainer = Explainer(Forest(8, min_leaf=30), ranges=True).fit(X, Y)
    many, one = (explainer.explain(rows, method="explain") for rows in (X, X[:1]))
    assert_allclose(many.ranges[:1], one.ranges, atol=1e-14)


def test_sampling_keeps_alone_values_and_interactions_exact(exact, sampled):
    expected, estimate = exact.explain(X[:40]), sampled.explain(X[:40])
    assert (sampled.sampled, sampled.highest_order, exact.sampled) == (True, 2, False)
    assert expected[0].sampling_error is None

    assert_array_equal(estimate.alone, expected.alone)
    assert_allclose(
        estimate.contributions.sum(axis=1), expected.predictions - expected.prior, atol=1e-12
    )
    within = abs(estimate.contributions - expected.contributions) < 2 * estimate.sampling_errors
    assert within.mean() > 0.85
    assert not sampled.is_ready(max_order=3)
    assert estimate[0].terms(3) == expected[0].terms(3)
    assert sampled.is_ready(max_order=3)


def test_a_new_pattern_of_unknowns_is_fitted_once_with_progress(exact, sampled):
    row, fractions = X[:1].assign(c=None), []
    assert sampled.predict(row) == exact.predict(row)
    assert not sampled.is_ready(row)
    sampled.prepare(row, progress=lambda done, step: fractions.append(done))

    assert (fractions == sorted(fractions), fractions[-1]) == (True, 1)
    assert sampled.is_ready(X[5:6].assign(c=None))
    assert not sampled.is_ready(X[:1].assign(d=None))
    assert_allclose(sampled.explain(row).contributions, exact.explain(row).contributions, atol=0.01)
    sparse_row = row.assign(d=None, e=None)
    assert_array_equal(
        sampled.explain(sparse_row).contributions, exact.explain(sparse_row).contributions
    )
    assert not sampled.explain(sparse_row)[0].sampling_error.any()


def test_least_recently_used_pattern_is_evicted(sampled, monkeypatch):
    monkeypatch.setattr(refit, "MEMORY_BUDGET_MB", 0)
    first, second = X[:1].assign(a=None), X[:1].assign(b=None)
    sampled.explain(first), sampled.explain(second)
    assert (sampled.is_ready(first), sampled.is_ready(second)) == (False, True)
    with pytest.raises(Refusal, match="lower order"):
        sampled.explain(X[:1])[0].terms(9)


def test_explainer_is_thread_safe(sampled):
    rows = [X[index : index + 1].assign(**{"abc"[index % 3]: None}) for index in range(12)]
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(lambda row: sampled.explain(row).contributions[0], rows))
    assert_allclose(actual, sampled.explain(pd.concat(rows)).contributions, atol=1e-14)


def test_memory_decides_between_exact_and_sampled(monkeypatch, tmp_path):
    wide, explainer = (
        np.hstack([X, X.to_numpy()[::-1, :3]]),
        Explainer(Forest(8)),
    )
    estimate = explainer.estimate(wide, Y)
    explainer.fit(wide, Y).save(tmp_path)
    assert (
        (estimate.sampled, estimate.subsets)
        == (False, 4095)
        == (explainer.sampled, explainer.subsets)
    )
    size = sum(file.stat().st_size for file in tmp_path.iterdir()) / 1e6
    assert estimate.megabytes == pytest.approx(size, rel=0.35)

    monkeypatch.setattr(budget, "MEMORY_BUDGET_MB", 0.9 * estimate.megabytes)
    assert explainer.estimate(wide, Y).sampled
    assert explainer.fit(wide, Y).sampled
    monkeypatch.setattr(budget, "MEMORY_BUDGET_MB", 0)
    with pytest.raises(Refusal, match="fewer features"):
        explainer.fit(wide, Y)


def test_100_features_are_sampled_and_the_informative_one_ranks_first():
    rows = np.random.default_rng(1).integers(0, 2, (200, 100))
    rows[0, 42] = 1
    first = Explainer(Forest(8), budget=600).fit(rows, rows[:, 42]).explain(rows[:1])[0]

    assert first.contributions.idxmax() == 42
    assert len(first.interactions(2)) == 4950
    with pytest.raises(Refusal, match="166,751 sub-models"):
        first.interactions(3)


def test_an_error_from_progress_cancels_the_fit():
    def cancel(done, step):
        if done:
            raise KeyboardInterrupt

    explainer = Explainer(Forest(), n_jobs=2)
    with pytest.raises(KeyboardInterrupt):
        explainer.fit(X, Y, progress=cancel)
    with pytest.raises(Refusal, match="not been fitted"):
        explainer.explain(X)


def test_columns_and_levels_are_matched_by_name():
    table = X[["a", "b"]].assign(b=X["b"].map({0: "low", 1: "mid", 2: "high"}))
    explainer = Explainer(Forest(5)).fit(table, Y)
    shuffled = table.assign(b=pd.Categorical(table["b"], ["mid", "x", "low", "high"]), id=1)

    assert_array_equal(explainer.predict(shuffled[["id", "b", "a"]]), explainer.predict(table))
    assert explainer.predict(table.iloc[3]) == explainer.predict(table)[3]
    with pytest.raises(Refusal, match="Row 2, column b: “vast” is not a level"):
        explainer.explain(pd.DataFrame({"a": [1, 1], "b": ["low", "vast"]}))


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "object", "str", "category"])
def test_numbers_and_missing_values_are_read_from_any_dtype(exact, dtype):
    incomplete = X[:4].assign(a=[0, 1, None, 2])
    assert_array_equal(exact.predict(incomplete.astype({"a": dtype})), exact.predict(incomplete))


def test_model_for_returns_the_submodel_of_the_known_features():
    explainer = Explainer(DecisionTreeClassifier(max_depth=2)).fit(X[["a", "b"]], Y)
    assert list(explainer.model_for(X[:1].assign(a=None)).feature_names_in_) == ["b"]


def test_no_rows_give_no_explanations(exact):
    assert list(exact.explain(X[:0])) == list(exact.predict(X[:0])) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.explain(X.drop(columns="c")), "no column c"),
        (lambda e: e.explain(X.to_numpy()[:, :4]), "4 features, but the model expects 9"),
        (lambda e: e.explain([1] * 9), "dense 2D table"),
        (lambda e: e.explain(X[:2].assign(d=[1, np.inf])), "Row 2, column d"),
        (lambda e: e.explain(X[:1].assign(d="many")), "“many” is not a finite number"),
        (lambda e: e.explain(X, target="maybe"), "target .* got 'maybe'"),
        (lambda e: e.explain(X, method="shap"), "method must be"),
        (lambda e: e.against(X).save("nowhere"), "Save the explainer itself"),
        (lambda e: Explainer(Forest(), marginals="drop"), "marginals must be"),
        (lambda e: Explainer(Forest(), seed=-1), "seed"),
        (lambda e: Explainer("forest").fit(X, Y), "must be a Forest"),
        (lambda e: Explainer(Forest(), budget=5).fit(X, Y), "must be at least 27 subsets"),
        (lambda e: Explainer(Forest(), budget=10**5).fit(np.eye(20), Y[:20]), "at most 65,324"),
        (lambda e: Explainer(Forest()).fit(X), "y must have shape"),
        (lambda e: Explainer(Forest()).fit(X, Y.where(Y.index != 4)), "Row 5 has no outcome"),
        (lambda e: Explainer(Forest()).fit(X, Y | True), "same outcome"),
        (lambda e: Explainer(Forest()).fit(X, Y, -X["a"] - 1), "Row 1: sample_weight"),
        (lambda e: Explainer(Forest()).fit(X, Y, ["heavy"] * len(Y)), "Row 1: sample_weight"),
        (lambda e: Explainer(Forest()).fit(X, X["a"] / 3), "continuous"),
        (lambda e: Explainer(Forest()).fit(X, Y.map({True: "yes", False: 0})), "text and numbers"),
        (lambda e: Explainer(Forest).fit(X, Y), r"as in Forest\(\)"),
        (lambda e: Explainer.load("nowhere", Forest()), "no directory nowhere"),
        (lambda e: e.explain(X[:1])[0].terms(2.5), "max_order .* got 2.5"),
        (lambda e: Forest().predict(X), "not been fitted"),
        (lambda e: Forest().out_of_bag(), "not been fitted"),
        (lambda e: Explainer(Forest()).fit(X[:0], Y[:0]), "no rows"),
        (lambda e: Explainer(Forest()).fit(X[["a", "a"]], Y), "Two columns are named a"),
        (lambda e: Explainer(Forest()).fit(X.assign(a=pd.Timestamp(0)), Y), "dates"),
        (lambda e: Explainer(Forest()).fit(np.eye(101), np.arange(101) % 2), "Up to 100"),
    ],
)
def test_bad_input_is_refused_with_its_cause(exact, call, message):
    with pytest.raises(Refusal, match=message):
        call(exact)


@pytest.mark.parametrize("settings", [{"ranges": True}, {"budget": 60}, {"marginals": "perturb"}])
@pytest.mark.parametrize("learner", [Forest(5), GaussianNB()])
def test_clone_and_pickle_reproduce_the_results(learner, settings):
    features = X[["a", "b"]] if "ranges" in settings else X.iloc[:, :7]
    explainer = Explainer(learner, seed=3, n_jobs=1, **settings).fit(features, Y)
    inputs = pd.concat([X[:1], X[1:2].assign(b=np.nan)])
    expected = explainer.explain(inputs)
    cloned = clone(explainer)
    with pytest.raises(Refusal, match="not been fitted"):
        cloned.explain(inputs)

    for duplicate in (cloned.fit(features, Y), pickle.loads(pickle.dumps(explainer))):
        assert_array_equal(duplicate.explain(inputs).contributions, expected.contributions)
        assert duplicate.explain(inputs).provenance == expected.provenance


def test_explainer_with_a_reference_group_can_be_pickled(exact):
    explainer = exact.against(X[Y])
    restored = pickle.loads(pickle.dumps(explainer))
    assert_array_equal(restored.explain(X[:2]).priors, explainer.explain(X[:2]).priors)


def test_clone_keeps_a_prefitted_learner():
    model = GaussianNB().fit(X, Y)
    cloned = clone(Explainer(model, marginals="perturb")).fit(X)
    assert_allclose(cloned.predict(X), model.predict_proba(X)[:, 1])


def test_set_params_validates_and_discards_the_fit(sampled):
    with pytest.raises(Refusal, match="no parameter 'trees'"):
        sampled.set_params(trees=3)
    assert sampled.is_ready()

    params = sampled.set_params(seed=5, learner__trees=3).get_params()
    assert (params["seed"], params["budget"], params["learner__trees"]) == (5, 100, 3)
    with pytest.raises(Refusal, match="not been fitted"):
        sampled.predict(X)


def test_pickled_explanations_hold_the_arrays_but_not_the_model(exact):
    explanations = exact.explain(X[:3])
    data = pickle.dumps(explanations)
    restored = pickle.loads(data)

    assert b"explainers.backends" not in data
    assert_array_equal(restored.contributions, explanations.contributions)
    assert restored[2].terms() == explanations[2].terms() != []
    assert pickle.loads(pickle.dumps(explanations[1])).terms() == explanations[1].terms()
    with pytest.raises(Refusal, match="max_order=4"):
        restored[2].terms(4)
    restored = pickle.loads(pickle.dumps(exact.explain(X[:3], max_order=4)))
    assert restored[2].terms(4) == explanations[2].terms(4)


def test_documented_examples_run_and_draw_the_chart(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, namespace)

    bar_lengths = [x for trace in namespace["figure"].data if trace.type == "bar" for x in trace.x]
    ratios = np.sort(bar_lengths) / np.sort(namespace["first"].contributions)
    assert_allclose(ratios, ratios[0])
    assert namespace["figure"]._repr_html_()
