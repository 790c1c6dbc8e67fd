"""The paper's network: two tanh layers, with a binary gate on every weight and every input."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit, logit

from explainers.selection.inputs import Matrix
from explainers.selection.kernels import (
    FIRST_LAYER_UNITS,
    Flags,
    Floats,
    Indices,
    add_product,
    add_transposed_product,
)

HIDDEN_SIZES = (FIRST_LAYER_UNITS, 20)
# tanh is linear near zero, so the gate of an input with only a nonlinear effect would close before
# the network used it. Large upper weights and dispersed biases make the initial network nonlinear.
UPPER_LAYER_GAIN = 6.0


@dataclass(eq=False)
class GatedNetwork:
    weights: list[Floats]  # already multiplied by their gates
    biases: list[Floats]
    is_open: Flags  # per input column

    @classmethod
    def initialize(
        cls, input_count: int, density: float, base_rates: Floats, rng: np.random.Generator
    ) -> Self:
        """Initialise randomly. `density` is the fraction of input values that are not zero."""
        sizes = (input_count, *HIDDEN_SIZES, len(base_rates))
        weights = [
            rng.uniform(-gain, gain, (fan_in, fan_out)) / np.sqrt(fan_in)
            for (fan_in, fan_out), gain in zip(
                pairwise(sizes), (density**-0.5, UPPER_LAYER_GAIN, UPPER_LAYER_GAIN), strict=True
            )
        ]
        biases = [*(rng.uniform(-1, 1, size) for size in HIDDEN_SIZES), logit(base_rates)]
        return cls(
            [layer.astype(base_rates.dtype) for layer in weights],
            [layer.astype(base_rates.dtype) for layer in biases],
            np.ones(input_count, dtype=np.bool_),
        )

    def compute_preactivations(self, X: Matrix, rows: Indices) -> Floats:
        """Return the first layer's values before tanh."""
        if X.shape[1] != len(self.is_open):
            raise ValueError(f"The network takes {len(self.is_open)} columns, not {X.shape[1]}.")
        sums = self.biases[0][None].repeat(len(rows), axis=0)
        add_product(X.indptr, X.indices, X.data, rows, self.is_open, self.weights[0], sums)
        return sums

    def compute_activations(self, preactivations: Floats) -> tuple[Floats, Floats, Floats]:
        """Return both hidden layers and the log-odds."""
        first = np.tanh(preactivations)
        second = np.tanh(first @ self.weights[1] + self.biases[1])
        return first, second, second @ self.weights[2] + self.biases[2]

    def compute_scores(self, preactivations: Floats) -> Floats:
        """Return the log-odds of a network with one output."""
        # Chunks fit in the CPU cache and are too small for BLAS to start threads.
        chunks = np.array_split(preactivations, len(preactivations) // 200 + 1)
        return np.concatenate([self.compute_activations(chunk)[2][:, 0] for chunk in chunks])

    def predict_log_odds(self, X: Matrix) -> Floats:
        return self.compute_scores(self.compute_preactivations(X, np.arange(X.shape[0])))

    def compute_gradients(
        self, X: Matrix, rows: Indices, targets: Floats, row_weights: Floats
    ) -> tuple[list[Floats], list[Floats]]:
        """Return the weighted cross-entropy's gradients for the gated weights and the biases."""
        first, second, log_odds = self.compute_activations(self.compute_preactivations(X, rows))
        output_errors = (expit(log_odds) - targets) * row_weights[:, None]
        second_errors = output_errors.dot(self.weights[2].T) * (1 - second * second)
        first_errors = second_errors @ self.weights[1].T * (1 - first * first)
        first_gradient = np.zeros_like(self.weights[0])
        add_transposed_product(X.indptr, X.indices, X.data, rows, first_errors, first_gradient)
        return (
            [first_gradient, first.T @ second_errors, second.T @ output_errors],
            [errors.sum(axis=0) for errors in (first_errors, second_errors, output_errors)],
        )
