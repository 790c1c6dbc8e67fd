"""A support vector machine with a quadratic kernel, and Platt's probabilities."""

from functools import cache

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from explainers.estimators.base import BaseClassifier, LinearMap, WeightedRows, to_probabilities
from explainers.ime.coalitions import Floats, Indices

C_CANDIDATES = (0.02, 20.0)
MAX_TERMS = 300


class PolynomialSVM(BaseClassifier):
    """Solved in the kernel's feature space, which is linear in the rows where SVC is quadratic.

    Out-of-fold margins both select C and calibrate the probabilities.
    """

    def _fit(self, rows: WeightedRows) -> None:
        n_features = rows.X.shape[1]
        self.scale_ = n_features**-0.5
        self.approximation_ = None
        if (n_features + 1) * (n_features + 2) // 2 > MAX_TERMS:
            landmarks = min(MAX_TERMS, len(rows.y))
            self.approximation_ = Nystroem(
                "poly", degree=2, gamma=1, coef0=1, n_components=landmarks, random_state=self.seed
            ).fit(self.scale_ * rows.X)
        rows = WeightedRows(self._expand_features(rows.X), rows.y, rows.weights)
        candidates = [(*self._calibrate(rows, cost), cost) for cost in C_CANDIDATES]
        _, self.sigmoid_, cost = min(candidates, key=lambda candidate: candidate[0])
        self.linear_svm_ = _fit_linear_svm(rows, cost)

    def _predict_proba(self, X: Floats) -> Floats:
        return to_probabilities(
            self.sigmoid_.compute_scores(self.linear_svm_.compute_scores(self._expand_features(X)))
        )

    def _expand_features(self, X: Floats) -> Floats:
        if self.approximation_ is not None:
            return np.asarray(self.approximation_.transform(self.scale_ * X))
        factors = np.ones((len(X), 1 + X.shape[1]))
        factors[:, 1:] = self.scale_ * X
        left, right = _get_pair_indices(factors.shape[1])
        return factors.take(left, axis=1) * factors.take(right, axis=1)

    def _calibrate(self, rows: WeightedRows, cost: float) -> tuple[float, LinearMap]:
        """Return the Brier score with C = `cost`, and the map from margins to log-odds."""
        if folds := rows.split_folds(self.seed):
            fold_margins = [
                _fit_linear_svm(rows.select_rows(~fold), cost).compute_scores(rows.X[fold])
                for fold in folds
            ]
            order = np.concatenate([np.flatnonzero(fold) for fold in folds])
            margins = np.concatenate(fold_margins)[order.argsort()]
        else:
            margins = _fit_linear_svm(rows, cost).compute_scores(rows.X)
        platt = LogisticRegression(alpha=0.1, solver="newton-cholesky")
        sigmoid = LinearMap.from_estimator(platt.fit(margins, rows.y, rows.weights))
        return rows.compute_brier(to_probabilities(sigmoid.compute_scores(margins))), sigmoid


def _fit_linear_svm(rows: WeightedRows, cost: float) -> LinearMap:
    merged, svm = rows.merge_duplicates(), LinearSVC(C=cost, dual=False, tol=1e-3, random_state=0)
    return LinearMap.from_estimator(svm.fit(merged.X, merged.y, merged.weights))


@cache
def _get_pair_indices(n_factors: int) -> tuple[Indices, Indices]:
    return np.triu_indices(n_factors)
