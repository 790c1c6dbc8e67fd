"""Confidence intervals for the variation between cohorts, from refits on half-samples."""

from dataclasses import dataclass

import numpy as np

from explainers.ime.coalitions import Floats

HALF_SAMPLE_COUNT = 16
MIN_DEGREES_OF_FREEDOM = 3


@dataclass(frozen=True)
class Replicates:
    """The first axis of a prediction array: the model's replicates, then each half-sample's.

    A forest's replicates are groups of its trees. Any other model has one replicate.
    """

    model_weights: tuple[float, ...] = (1.0,)  # each replicate's weight in the model; they sum to 1
    per_half_sample: int = 0  # 0 without ranges

    def __len__(self) -> int:
        return len(self.model_weights) + HALF_SAMPLE_COUNT * self.per_half_sample

    def count_selected(self, selection: slice) -> int:
        return len(range(len(self))[selection])

    def compute_mean(self, values: Floats) -> Floats:
        model_values = values[: len(self.model_weights)]
        # Sum the differences from the first replicate, so that equal values give an exact mean.
        estimate: Floats = model_values[0] + np.einsum(
            "r,r...->...", self.model_weights, model_values - model_values[0]
        )
        return estimate

    def compute_interval(self, values: Floats) -> Floats:
        """Return the mean and the bounds of its 90% interval, stacked on a new last axis."""
        estimate = self.compute_mean(values)
        margin = self.compute_margin(values) if self.per_half_sample else 0
        return np.stack([estimate, estimate - margin, estimate + margin], axis=-1)

    def compute_margin(self, values: Floats) -> Floats:
        """Return the half-width of the 90% interval."""
        model_values = values[: len(self.model_weights)]
        half_sample_values = values[len(self.model_weights) :]
        half_sample_values = half_sample_values.reshape(
            HALF_SAMPLE_COUNT, self.per_half_sample, *values.shape[1:]
        )
        means, within = _compute_mean_and_variance(half_sample_values.swapaxes(0, 1))
        between = HALF_SAMPLE_COUNT * _compute_mean_and_variance(means)[1]
        monte_carlo_variance = within.sum(axis=0) / HALF_SAMPLE_COUNT
        model_variance = _compute_mean_and_variance(model_values)[1]
        variance = np.maximum(between - monte_carlo_variance, 0) + model_variance
        # Satterthwaite's approximation of the degrees of freedom.
        denominator = (
            between**2 / (HALF_SAMPLE_COUNT - 1)
            + monte_carlo_variance**2 / max(1, HALF_SAMPLE_COUNT * (self.per_half_sample - 1))
            + model_variance**2 / max(1, len(model_values) - 1)
        )
        degrees = np.maximum(variance**2 / (denominator + 1e-300), MIN_DEGREES_OF_FREEDOM)
        margin: Floats = approximate_t_quantile(degrees) * np.sqrt(variance)
        return margin


def approximate_t_quantile(degrees: Floats) -> Floats:
    """Return the 0.95 quantile of Student's t. The Cornish-Fisher series avoids scipy.stats."""
    return 1.644854 + (1.523769 + (1.420203 + 0.983002 / degrees) / degrees) / degrees


def _compute_mean_and_variance(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean over the first axis and the variance of that mean (0 for one element)."""
    mean = values.sum(axis=0) / len(values)
    deviations = values - mean
    squares = np.einsum("p...,p...->...", deviations, deviations)
    return mean, squares / (len(values) * max(1, len(values) - 1))
