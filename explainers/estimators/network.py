"""A feed-forward network of one hidden layer."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from explainers.estimators.base import BaseClassifier, LinearMap, WeightedRows, to_probabilities
from explainers.ime.coalitions import Floats

HIDDEN_UNITS = 16
PENALTIES = (25.0, 4.0, 0.1)
MAX_ITERATIONS = 200


class NeuralNetwork(BaseClassifier):
    """Chooses the weight decay on a validation fold: noisy data need more than exact rules."""

    def _fit(self, rows: WeightedRows) -> None:
        penalty = PENALTIES[0]
        if folds := rows.split_folds(self.seed):
            training, validation = rows.select_rows(~folds[0]), rows.select_rows(folds[0])
            penalty = min(
                PENALTIES,
                key=lambda alpha: validation.compute_brier(
                    _run_layers(self._train(training, alpha), validation.X)
                ),
            )
        self.layers_ = self._train(rows, penalty)

    def _predict_proba(self, X: Floats) -> Floats:
        return _run_layers(self.layers_, X)

    def _train(self, rows: WeightedRows, penalty: float) -> list[LinearMap]:
        network = MLPClassifier(
            (HIDDEN_UNITS,),
            "tanh",
            solver="lbfgs",
            alpha=penalty,
            max_iter=MAX_ITERATIONS,
            random_state=self.seed,
        )
        merged = rows.merge_duplicates()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(merged.X, merged.y, merged.weights)
        return list(map(LinearMap, network.coefs_, network.intercepts_, strict=True))


def _run_layers(layers: list[LinearMap], X: Floats) -> Floats:
    hidden, output = layers
    return to_probabilities(output.compute_scores(np.tanh(hidden.compute_scores(X))))
