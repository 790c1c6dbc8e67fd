"""A method is a choice of subsets and a linear map over their predictions."""

from dataclasses import dataclass
from functools import lru_cache
from math import comb

import numpy as np

from explainers.ime.coalitions import Floats, Indices, Masks, enumerate_subsets


@dataclass(frozen=True, eq=False)
class JackknifeGroup:
    """Randomly drawn subsets with their complements, and the maps for their jackknife variance."""

    subsets: Indices
    complements: Indices
    residuals: Floats  # (subsets, subsets): maps differences to leave-one-out residuals
    influence: Floats  # (subsets, features): maps squared residuals to contribution variances

    def estimate_variances(self, predictions: Floats) -> Floats:
        differences = predictions[:, self.subsets] - predictions[:, self.complements]
        return (differences @ self.residuals) ** 2 @ self.influence


@dataclass(frozen=True, eq=False)
class CoalitionDesign:
    """Contributions are `predictions @ weights`, where `predictions` has one column per mask.

    `masks` starts with every subset of up to `order` features and ends with the full set.
    """

    masks: Masks  # (subsets, features)
    weights: Floats  # (subsets, features)
    order: int
    jackknife_groups: tuple[JackknifeGroup, ...] = ()

    @property
    def is_sampled(self) -> bool:
        return bool(self.jackknife_groups)

    def estimate_sampling_errors(self, predictions: Floats) -> Floats:
        """Return the standard error of each contribution due to the sampling of subsets."""
        errors: Floats = np.sqrt(
            sum(group.estimate_variances(predictions) for group in self.jackknife_groups)
        )
        return errors


@lru_cache(maxsize=32)
def build_exact_design(n_features: int) -> CoalitionDesign:
    """Use eq. 6, which equals eq. 5 but avoids cancellation between large interactions."""
    masks = enumerate_subsets(n_features, n_features)
    return CoalitionDesign(
        masks, compute_signed_weights(masks, compute_shapley_weights(n_features)), n_features
    )


def compute_shapley_weights(n_features: int) -> Floats:
    """Return the weight of adding a feature to a subset, indexed by the subset's size."""
    return np.array([1 / (n_features * comb(n_features - 1, size)) for size in range(n_features)])


def compute_signed_weights(masks: Masks, size_weights: Floats) -> Floats:
    """Weight each subset positively for its members and negatively for the other features."""
    sizes, padded = masks.sum(axis=1, keepdims=True), np.append(size_weights, 0)
    signed: Floats = np.where(masks, padded[sizes - 1], -padded[sizes])
    return signed


@lru_cache(maxsize=128)
def build_explain_design(n_features: int) -> CoalitionDesign:
    """EXPLAIN: the full prediction minus the prediction without one feature."""
    singles = enumerate_subsets(n_features, 1)
    identity = np.eye(n_features, dtype=bool)
    full_set = np.ones((1, n_features), dtype=bool)
    weights = np.vstack([np.zeros(singles.shape), -1.0 * identity, full_set])
    return CoalitionDesign(np.vstack([singles, ~identity, full_set]), weights, min(1, n_features))
