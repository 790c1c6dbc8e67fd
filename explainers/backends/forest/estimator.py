"""The forest as a scikit-learn classifier. Explaining with a saved forest does not import this."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, column_or_1d
lazy from sklearn.ensemble import RandomForestClassifier

from explainers.backends.columns import Table
from explainers.backends.forest.bins import encode_bins, fit_bins
from explainers.backends.forest.trainer import ForestTrainer, check_forest_parameters
from explainers.backends.training_data import TrainingData, validate_weights
from explainers.errors import Refusal
from explainers.ime.coalitions import ALL, Floats
from explainers.ime.rng import check_seed
from explainers.progress import ignore_progress


class ForestNotFittedError(Refusal, NotFittedError):  # type: ignore[misc]
    """Both this library's error type and the one that scikit-learn expects."""


class Forest(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Breiman's random forest, which an `Explainer` can refit on thousands of subsets in seconds.

    Each tree grows on a bootstrap sample, and each node takes the best Gini split among
    sqrt(n_features) features. With more than two classes, scikit-learn grows the trees.

    Parameters
    ----------
    trees : int, default=100
        The number of trees.
    min_leaf : int, default=10
        The minimum number of distinct training rows in a leaf.
    seed : int, default=0
        Seeds the bootstrap samples and the feature order. An `Explainer` overrides it.
    n_jobs : int, default=-1
        The number of threads, as in joblib. It changes no result. An `Explainer` overrides it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Defined only if `X` was a DataFrame whose column names are all strings.
    """

    def __init__(
        self, trees: int = 100, min_leaf: int = 10, seed: int = 0, n_jobs: int = -1
    ) -> None:
        self.trees = trees
        self.min_leaf = min_leaf
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
            Numbers, text or Categoricals. NaN is a missing value.
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            Each row's relative probability of being drawn. Rows of weight 0 are dropped.

        Returns
        -------
        self
        """
        check_seed(self.seed)
        check_forest_parameters(self.trees, self.min_leaf)
        X = _check_table(X, min_rows=1)
        if (outcomes := np.asarray(y)).ndim != 1:
            with _convert_to_refusal():
                outcomes = column_or_1d(outcomes, warn=True)
        training = TrainingData.from_table(X, outcomes, sample_weight)
        rows = training.encoder.encode(X)
        model_class = _BinaryForest if len(training.classes) == 2 else _MulticlassForest
        self._model = model_class(self, training)
        self._has_weight = validate_weights(sample_weight, len(rows)) > 0
        self._encoder, self._zero_weight_rows = training.encoder, rows[~self._has_weight]
        self.classes_, self.n_features_in_ = training.classes, len(training.encoder)
        if all(isinstance(name, str) for name in training.encoder.names):
            self.feature_names_in_ = np.array(training.encoder.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict_proba(self, X: Table) -> Floats:
        """Return the class probabilities.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
            DataFrame columns are matched by name, and extra ones are ignored.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        self._check_fitted()
        X = _check_table(X, min_rows=0)
        if isinstance(X, np.ndarray) and X.shape[1] != self.n_features_in_:
            raise Refusal(
                f"X has {X.shape[1]} features, but Forest is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._model.predict_proba(self._encoder.encode(X))

    def predict(self, X: Table) -> NDArray[Any]:
        """Return the most probable class of each row of `X`."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[class_indices])

    def out_of_bag(self) -> Floats:
        """Predict each row passed to `fit`, using only the trees that did not draw it.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The class priors for a row that every tree drew.
        """
        self._check_fitted()
        probabilities = np.empty((len(self._has_weight), len(self.classes_)))
        probabilities[self._has_weight] = self._model.predict_out_of_bag()
        if len(self._zero_weight_rows):
            probabilities[~self._has_weight] = self._model.predict_proba(self._zero_weight_rows)
        return probabilities

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise ForestNotFittedError("This forest has not been fitted.")


def _check_table(X: Table, min_rows: int) -> Table:
    """Apply scikit-learn's shape checks to an array-like, preserving text and missing values."""
    if isinstance(X, pd.DataFrame | pd.Series):
        return X
    with _convert_to_refusal():
        array: NDArray[Any] = check_array(
            X,
            dtype=object if isinstance(X, list | tuple) else None,
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
        )
    return array


@contextmanager
def _convert_to_refusal() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise Refusal(str(error)) from error


class _BinaryForest:
    def __init__(self, forest: Forest, training: TrainingData) -> None:
        self.trainer = ForestTrainer(
            training, forest.trees, forest.min_leaf, forest.seed, forest.n_jobs
        )
        full_set = np.ones((1, len(training.encoder)), dtype=bool)
        self.predictor = self.trainer.fit(full_set, ranges=False, progress=ignore_progress)

    def predict_proba(self, rows: Floats) -> Floats:
        probabilities = self.predictor.predict(rows, ALL, target=1)[0, :, 0]
        return np.column_stack([1 - probabilities, probabilities])

    def predict_out_of_bag(self) -> Floats:
        probabilities = self.trainer.predict_out_of_bag(self.predictor.masks)
        probabilities[np.isnan(probabilities)] = self.trainer.training.priors[1]
        return np.column_stack([1 - probabilities, probabilities])


class _MulticlassForest:
    def __init__(self, forest: Forest, training: TrainingData) -> None:
        self.training, self.bins = training, fit_bins(training)
        self.model = RandomForestClassifier(
            forest.trees, min_samples_leaf=forest.min_leaf, random_state=forest.seed
        ).fit(encode_bins(self.bins, training.rows), training.labels, training.weights)

    def predict_proba(self, rows: Floats) -> Floats:
        probabilities: Floats = self.model.predict_proba(encode_bins(self.bins, rows))
        return probabilities

    def predict_out_of_bag(self) -> Floats:
        codes = encode_bins(self.bins, self.training.rows)
        totals = np.zeros((len(codes), len(self.training.classes)))
        for tree, drawn in zip(self.model.estimators_, self.model.estimators_samples_, strict=True):
            is_out_of_bag = np.bincount(drawn, minlength=len(codes)) == 0
            totals += tree.predict_proba(codes) * is_out_of_bag[:, None]
        totals[~totals.any(axis=1)] = self.training.priors
        probabilities: Floats = totals / totals.sum(axis=1, keepdims=True)
        return probabilities
