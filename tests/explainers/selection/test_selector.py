import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.planted import planted
from explainers import BinMaskSelector
from explainers.selection import training
from explainers.selection.inputs import Scaling, encode_frame


def make_nonlinear_data(rows=2000, columns=40):
    """Column 0 has a linear effect, 1 and 2 only an interaction, and 3 a U-shaped effect."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    log_odds = 1.2 * X[:, 0] + 1.5 * X[:, 1] * X[:, 2] + 2 * (abs(X[:, 3]) - 0.8)
    return X, log_odds > rng.logistic(size=rows)


def select_indices(X, y, **options):
    return BinMaskSelector(random_state=0, **options).fit(X, y).get_support(indices=True).tolist()


def test_nonlinear_effects_are_found_at_any_scale():
    X, y = make_nonlinear_data()
    assert select_indices(X * np.geomspace(1e-4, 1e6, 40) + 1000, y) == [0, 1, 2, 3]


def test_informative_columns_of_a_sparse_matrix_are_found():
    X, y, support, _ = planted(0, rows=16_000, columns=200, signals=10, event_rate=0.2)
    assert select_indices(X, y) == sorted(support)


def test_nothing_is_selected_from_noise():
    X, y = make_nonlinear_data()
    assert select_indices(X[:, 4:], y) == []


def test_larger_penalty_selects_fewer_features():
    assert (
        len(select_indices(*make_nonlinear_data(), penalty=5))
        < 4
        < len(select_indices(*make_nonlinear_data(), penalty=0.2))
    )


@pytest.mark.parametrize("count", [1, 4, 15, 40])
def test_n_features_to_select_is_exact(count):
    selected = select_indices(*make_nonlinear_data(), n_features_to_select=count)
    assert len(selected) == count
    assert len({0, 1, 2, 3} & set(selected)) == min(count, 4)


def test_dense_and_sparse_copies_give_the_same_mask():
    X, y, _, _ = planted(1, rows=600, columns=30, signals=10, event_rate=0.3)
    copies = (X, X.toarray(), sparse.csc_matrix(X))
    first, *others = (BinMaskSelector(random_state=3).fit(copy, y).mask_ for copy in copies)
    assert 0 < (first >= 0.5).sum() < 30
    for other in others:
        assert_array_equal(first, other)


def test_selector_works_in_a_pipeline_with_named_columns_and_three_classes():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.assign(noise=np.random.default_rng(0).normal(size=len(X)), constant=1.0)
    model = make_pipeline(BinMaskSelector(2, random_state=0), LogisticRegression()).fit(X, y)
    assert model.score(X, y) > 0.9
    assert set(model[0].get_feature_names_out()) < set(X.columns[:4])


@pytest.mark.parametrize(
    "options", [{"n_features_to_select": 0}, {"n_features_to_select": 41}, {"penalty": 0}]
)
def test_invalid_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        select_indices(*make_nonlinear_data(100), **options)


@parametrize_with_checks([BinMaskSelector(random_state=0)])
@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learn_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS", 20)
    check(estimator)


@given(arrays(float, (9, 4), elements=st.sampled_from([0, 0, 1, -2.5, 40, np.nan])))
def test_scaling_matches_scikit_learn_or_keeps_the_zeros(X):
    matrix = sparse.csr_array(X)
    scaled = Scaling.from_matrix(matrix).apply(matrix).toarray()
    for before, after in zip(X.T, scaled.T, strict=True):
        known = before[~np.isnan(before)]
        if 2 * np.count_nonzero(known) > len(known):
            expected = StandardScaler().fit_transform(before[:, None])[:, 0]
        else:
            expected = before / np.sqrt(np.mean(known[known != 0] ** 2)) if known.any() else before
        assert_allclose(after, np.nan_to_num(expected), atol=1e-5)


def test_ordered_levels_become_a_rank_and_others_a_column_each():
    levels = ["b", "a", None, "c"]
    frame = pd.DataFrame(
        {
            "ordered": pd.Categorical(levels, ordered=True),
            "unordered": pd.Categorical(levels),
            "number": [1.5, 0, np.nan, 2],
        }
    )
    X, column_features = encode_frame(frame)
    assert column_features.tolist() == [0, 1, 1, 1, 2]
    assert_array_equal(
        X.toarray(),
        [[1, 0, 1, 0, 1.5], [0, 1, 0, 0, 0], [np.nan, 0, 0, 0, np.nan], [2, 0, 0, 1, 2]],
    )
