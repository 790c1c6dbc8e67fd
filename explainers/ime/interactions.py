"""Interaction contributions (eq. 7) up to an order, at a cost polynomial in the features."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from explainers.errors import Refusal
from explainers.ime.coalitions import (
    MAX_SUBSETS,
    Floats,
    Indices,
    Masks,
    count_subsets,
    enumerate_subsets,
    expand_masks,
    find_masks,
)
from explainers.ime.value_function import ValueFunction


@dataclass(frozen=True, eq=False)
class InteractionSource:
    """The inputs from which interactions of any order can be computed after `explain_rows`."""

    value_function: ValueFunction
    rows: Floats
    target: int

    def compute_terms(self, row_index: int, order: int) -> Floats:
        """Return (subsets, 3): the value, low and high of each subset of the known features."""
        known = ~np.isnan(self.rows[row_index])
        masks = build_interaction_masks(known, order)
        row = self.rows[[row_index]]
        predictions = self.value_function.evaluate_coalitions(row, masks, self.target)
        terms = compute_interactions(predictions[:, 0], int(known.sum()), order)
        return self.value_function.replicates.compute_interval(terms)


def build_interaction_masks(known: Masks, order: int) -> Masks:
    """Return the subsets of at most `order` of the `known` features. Refuse above MAX_SUBSETS."""
    count = count_subsets(int(known.sum()), order)
    if count > MAX_SUBSETS:
        raise Refusal(
            f"Interactions of up to {order} among {known.sum()} values need {count:,} "
            f"sub-models, and the limit is {MAX_SUBSETS:,}. Ask for a lower order."
        )
    return expand_masks(known, enumerate_subsets(int(known.sum()), order))


def compute_interactions(predictions: Floats, n_features: int, order: int) -> Floats:
    """Apply the fast Möbius transform to the last axis, ordered as by `enumerate_subsets`."""
    terms = predictions[..., : count_subsets(n_features, order)].T.copy()
    for with_feature, without_feature in _plan_transform_steps(n_features, order):
        terms[with_feature] -= terms[without_feature]
    return terms.T


def list_subset_members(n_features: int, order: int) -> list[tuple[int, ...]]:
    """List the feature indices of each subset, ordered as by `enumerate_subsets`."""
    return [subset for size in range(order + 1) for subset in combinations(range(n_features), size)]


@lru_cache(maxsize=64)
def _plan_transform_steps(n_features: int, order: int) -> list[tuple[Indices, Indices]]:
    if not n_features:
        return []
    masks = enumerate_subsets(n_features, order)
    features, superset_indices = np.nonzero(masks.T)
    reduced_masks = masks[superset_indices]
    reduced_masks[np.arange(len(superset_indices)), features] = False
    subset_indices = find_masks(reduced_masks, masks)
    return [
        (superset_indices[features == feature], subset_indices[features == feature])
        for feature in range(n_features)
    ]
