"""Naive Bayes over levels and quantile bins."""

import numpy as np

from explainers.estimators.base import BaseClassifier, WeightedRows, to_probabilities
from explainers.ime.coalitions import Floats, Indices


class NaiveBayes(BaseClassifier):
    """Laplace-smoothed, like CategoricalNB, but a level unseen in training has no effect.

    CategoricalNB either raises on such a level or counts it in favour of the rarer class.
    """

    def _fit(self, rows: WeightedRows) -> None:
        class_count = len(self.classes_)
        self.log_prior_ = np.log(np.bincount(rows.y, rows.weights))
        tables = []
        for codes in rows.X.astype(np.intp).T:
            size = (codes.max() + 2) * class_count  # one extra level for all larger codes
            counts = np.bincount(codes * class_count + rows.y, rows.weights, size).reshape(
                -1, class_count
            )
            is_observed = counts.any(axis=1, keepdims=True)
            likelihoods = (counts + 1) / (counts.sum(axis=0) + is_observed.sum())
            tables.append(np.log(likelihoods) * is_observed)
        self.log_likelihoods_ = np.vstack(tables)
        ends = np.cumsum([len(table) for table in tables])
        self.first_indices_, self.last_indices_ = np.append(0, ends[:-1]), ends - 1  # per column

    def _predict_proba(self, X: Indices) -> Floats:
        log_likelihoods = self.log_likelihoods_[
            np.minimum(self.first_indices_ + X, self.last_indices_)
        ]
        return to_probabilities(self.log_prior_ + log_likelihoods.sum(axis=1))
