"""Sampled IME: one fixed, seeded sample of subsets, each with its complement, for all patients."""

from functools import lru_cache
from math import ceil, comb

import numpy as np

from explainers.ime.coalitions import (
    Indices,
    Masks,
    count_subsets,
    enumerate_subsets,
    enumerate_subsets_of_size,
    find_masks,
    find_unique_rows,
)
from explainers.ime.designs import CoalitionDesign, JackknifeGroup, build_exact_design
from explainers.ime.kriging import fit_kriging
from explainers.ime.rng import RandomStream, draw_uniform

EXACT_ORDER = 2
MAX_CUTS_PER_FIT = 2_200


def get_min_budget(n_features: int) -> int:
    """Return the smallest budget that leaves residuals from which to estimate the error."""
    return min(3 * n_features, 2**n_features - count_subsets(n_features, EXACT_ORDER))


def covers_all_subsets(n_features: int, budget: int) -> bool:
    return bool(count_subsets(n_features, EXACT_ORDER) + budget >= 2**n_features)


@lru_cache(maxsize=16)
def build_sampled_design(n_features: int, budget: int, seed: int) -> CoalitionDesign:
    """Sample `budget` subsets besides the singles and pairs. Exact if that covers all subsets."""
    if covers_all_subsets(n_features, budget):
        return build_exact_design(n_features)
    counts = _allocate_budget(n_features, budget)
    drawn = np.vstack([_draw_cuts(n_features, size, count, seed) for size, count in counts.items()])
    exact_masks = enumerate_subsets(n_features, EXACT_ORDER)
    large_cuts = drawn[drawn.sum(axis=1) > EXACT_ORDER]
    masks = np.vstack([exact_masks, large_cuts, ~drawn, ~exact_masks[:1]])

    # Include the cut between the full and the empty set, so that the contributions sum exactly.
    cuts = np.vstack([masks[-1:], drawn])
    subsets, complements = find_masks(cuts, masks), find_masks(~cuts, masks)
    sampled_fractions = [count / _count_cuts(n_features, size) for size, count in counts.items()]
    groups = _split_into_groups(len(cuts), shared_count=1 + n_features)
    cut_fractions = np.repeat([1, *sampled_fractions], [1, *counts.values()])
    unsampled_fractions = 1 - cut_fractions / len(groups)
    unsampled_fractions[: 1 + n_features] = 0
    weights, jackknife_groups = np.zeros(masks.shape), []
    for group in groups:
        group_weights, residuals = fit_kriging(cuts[group])
        group_weights /= len(groups)
        weights[subsets[group]] += group_weights
        weights[complements[group]] -= group_weights
        influence = group_weights**2 * unsampled_fractions[group, None]
        jackknife_groups.append(
            JackknifeGroup(subsets[group], complements[group], residuals, influence)
        )
    return CoalitionDesign(masks, weights, EXACT_ORDER, tuple(jackknife_groups))


def _split_into_groups(n_cuts: int, shared_count: int) -> list[Indices]:
    """Kriging takes cubic time, so split the cuts. Each group has the first `shared_count`."""
    count = ceil(n_cuts / MAX_CUTS_PER_FIT)
    return [np.r_[:shared_count, shared_count + group : n_cuts : count] for group in range(count)]


def _count_cuts(n_features: int, size: int) -> int:
    """Count the bipartitions of the features whose smaller part has `size` members."""
    return comb(n_features, size) // (2 if 2 * size == n_features else 1)


def _allocate_budget(n_features: int, budget: int) -> dict[int, int]:
    """Return the cut count by size: all cuts of size 1, and equally many of each other size."""
    counts = dict.fromkeys(range(1, n_features // 2 + 1), 0)
    counts[1] = n_features
    remaining = budget - 1 - n_features
    while True:
        costs = {size: 1 if size <= EXACT_ORDER else 2 for size in counts}
        candidate_sizes = [
            s for s in counts if counts[s] < _count_cuts(n_features, s) and costs[s] <= remaining
        ]
        if not candidate_sizes:
            return {size: count for size, count in counts.items() if count}
        size = min(candidate_sizes, key=counts.__getitem__)
        counts[size] += 1
        remaining -= costs[size]


def _draw_cuts(n_features: int, size: int, count: int, seed: int) -> Masks:
    """Draw `count` distinct cuts, each encoded as its smaller part."""
    if _count_cuts(n_features, size) <= 4 * count:
        cuts = enumerate_subsets_of_size(n_features, size)[: _count_cuts(n_features, size)]
        return cuts[np.argsort(draw_uniform(len(cuts), seed, RandomStream.SUBSETS, size))[:count]]
    sort_keys = draw_uniform((2 * count + 32, n_features), seed, RandomStream.SUBSETS, size)
    cuts = sort_keys.argsort(axis=1) < size
    if 2 * size == n_features:
        cuts ^= ~cuts[:, :1]
    return cuts[np.sort(find_unique_rows(cuts)[0])[:count]]
