"""BinMask feature selection (Jia et al. 2023, section 4.2) as a scikit-learn selector."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from explainers.selection.inputs import Scaling, make_constant_source
from explainers.selection.kernels import Flags, Floats
from explainers.selection.training import NetworkInputs, TrainingSchedule, train_network


class BinMaskSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Select the features that a small tanh network uses under an L0 penalty on its inputs.

    Unlike a linear selector, it finds features that have only a nonlinear effect or an interaction.
    X is dense or sparse, on any scale, and may hold NaN; y holds two or more classes.

    Parameters
    ----------
    n_features_to_select : int, optional
        Select exactly this many. By default the penalty decides, and may select none.
    penalty : float, default=1.0
        Scales the cost of an open gate, which is derived from the data's size. A larger value
        selects fewer features.
    random_state : int, RandomState instance or None, default=None
        Seeds the initial weights and the order of the rows.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        Whether each feature is selected.
    mask_ : ndarray of shape (n_features,)
        Each feature's smoothed gate, from 0 to 1. By default those of 0.5 or more are selected.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Defined only if `X` has column names that are all strings.
    """

    def __init__(
        self,
        n_features_to_select: int | None = None,
        *,
        penalty: float = 1.0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.penalty = penalty
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the gated network and select the features.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)

        Returns
        -------
        self
        """
        X, y = validate_data(
            self,
            X,
            y,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
        )
        n_rows, n_features = X.shape
        count = self.n_features_to_select
        if count is not None:
            check_scalar(count, "n_features_to_select", Integral, min_val=1, max_val=n_features)
        check_scalar(self.penalty, "penalty", Real, min_val=0, include_boundaries="neither")
        X = sparse.csr_array(X)
        get_matrix = make_constant_source(Scaling.from_matrix(X).apply(X))
        data = NetworkInputs(
            get_matrix, _encode_targets(y), np.ones(n_rows, np.float32), np.arange(n_features)
        )
        # With a count, the penalties only rank the inputs, which fails if all gates close.
        schedule = TrainingSchedule.from_data(data, self.penalty * (1 if count is None else 0.3))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        _, self.mask_, self.support_ = train_network(
            data, schedule, np.random.default_rng(seed), count
        )
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _encode_targets(y: Any) -> Floats:
    """Return one output for two classes, and one-vs-rest outputs otherwise."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y has 1 class, but at least 2 are required.")
    outputs = [1] if len(classes) == 2 else range(len(classes))
    return np.equal.outer(codes, outputs).astype(np.float32)
