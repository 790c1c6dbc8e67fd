"""The classifiers' base class, weighted rows with cross-validation folds, and linear maps."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin

from explainers.ime.coalitions import Floats, Indices, find_unique_rows

FOLD_COUNT = 3
SIGNS = np.array([-1.0, 1.0])


@dataclass(frozen=True, eq=False)
class WeightedRows:
    X: Floats
    y: Indices  # class indices
    weights: Floats

    def select_rows(self, mask: NDArray[np.bool_]) -> WeightedRows:
        return WeightedRows(self.X[mask], self.y[mask], self.weights[mask])

    def merge_duplicates(self) -> WeightedRows:
        """Merge equal rows and sum their weights. A few discretised columns leave very few rows."""
        first_indices, inverse = find_unique_rows(np.column_stack([self.X, self.y]))
        return WeightedRows(
            self.X[first_indices],
            self.y[first_indices],
            np.bincount(inverse, self.weights).astype(float),
        )

    def split_folds(self, seed: int) -> list[NDArray[np.bool_]]:
        """Return a mask per stratified fold, or none if a class has fewer than FOLD_COUNT rows."""
        if np.bincount(self.y).min() < FOLD_COUNT:
            return []
        order = np.lexsort((np.random.default_rng(seed).random(len(self.y)), self.y))
        fold = np.argsort(order) % FOLD_COUNT
        return [fold == index for index in range(FOLD_COUNT)]

    def compute_brier(self, probabilities: Floats) -> float:
        errors = probabilities - np.eye(probabilities.shape[1])[self.y]
        return float(np.average((errors**2).sum(axis=1), weights=self.weights))


@dataclass(frozen=True, eq=False)
class LinearMap:
    """A fitted linear model's scores: one column for two classes, and otherwise one for each."""

    slopes: Floats  # (inputs, scores)
    intercepts: Floats

    @classmethod
    def from_estimator(cls, model: Any) -> LinearMap:
        return cls(model.coef_.T, model.intercept_)

    def compute_scores(self, X: Floats) -> Floats:
        return X @ self.slopes + self.intercepts


def to_probabilities(log_odds: Floats) -> Floats:
    """Apply softmax. A single column is the log-odds of the second class against the first."""
    if log_odds.shape[1] == 1:
        return np.asarray(expit(log_odds * SIGNS))
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class BaseClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The last step of a pipeline. Its input is a numeric array without missing values."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, X: NDArray[Any], y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
        has_weight = weights > 0
        self.classes_, labels = np.unique(np.asarray(y)[has_weight], return_inverse=True)
        if len(self.classes_) > 1:
            # Normalise the weights, so that regularisation does not depend on their scale.
            with config_context(skip_parameter_validation=True):
                self._fit(
                    WeightedRows(
                        X[has_weight], labels, weights[has_weight] / weights[has_weight].mean()
                    )
                )
        return self

    def predict_proba(self, X: NDArray[Any]) -> Floats:
        return self._predict_proba(X) if len(self.classes_) > 1 else np.ones((len(X), 1))

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _fit(self, rows: WeightedRows) -> None:
        raise NotImplementedError

    def _predict_proba(self, X: NDArray[Any]) -> Floats:
        raise NotImplementedError
