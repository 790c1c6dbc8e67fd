"""Choosing between exact and sampled IME by the memory that the sub-models need."""

from collections.abc import Callable
from typing import NamedTuple

from explainers.backends.base import MEMORY_BUDGET_MB, FitCost, build_memory_error
from explainers.errors import Refusal
from explainers.ime.coalitions import MAX_SUBSETS, Masks, count_subsets
from explainers.ime.designs import CoalitionDesign, build_exact_design, build_explain_design
from explainers.ime.sampling import (
    EXACT_ORDER,
    build_sampled_design,
    covers_all_subsets,
    get_min_budget,
)

MAX_EXACT_FEATURES = 15
MAX_FEATURES = 100
DEFAULT_BUDGET = 2_048


class FitCostEstimate(NamedTuple):
    """The predicted size and cost of `Explainer.fit`."""

    sampled: bool
    subsets: int
    seconds: float  # of CPU time, summed over all cores
    megabytes: float


class SubsetPlan(NamedTuple):
    """Determines the design for any number of known features."""

    budget: int | None  # None is exact
    seed: int

    def build_design(self, method: str, n_features: int) -> CoalitionDesign:
        if method == "explain":
            return build_explain_design(n_features)
        if self.budget is None:
            return build_exact_design(n_features)
        return build_sampled_design(n_features, self.budget, self.seed)


def choose_plan(
    n_features: int,
    method: str,
    budget: int | None,
    seed: int,
    estimate_cost: Callable[[Masks], FitCost],
) -> SubsetPlan:
    """Use `budget` if it is set, and otherwise the largest plan within MEMORY_BUDGET_MB."""
    if n_features > MAX_FEATURES:
        raise Refusal(
            f"Up to {MAX_FEATURES} features can be explained, not {n_features:,}. "
            "Select the ones that matter first."
        )
    if budget is not None:
        return SubsetPlan(_validate_budget(budget, n_features), seed)
    plans = [SubsetPlan(None, seed)] if n_features <= MAX_EXACT_FEATURES else []
    budgets = (DEFAULT_BUDGET, DEFAULT_BUDGET // 2, DEFAULT_BUDGET // 4)
    plans += [
        SubsetPlan(size, seed) for size in budgets if not covers_all_subsets(n_features, size)
    ]
    for plan in plans:
        megabytes = estimate_cost(plan.build_design(method, n_features).masks).megabytes
        if megabytes <= MEMORY_BUDGET_MB:
            return plan
    raise build_memory_error(megabytes, "Use fewer features, or a smaller model.")


def _validate_budget(budget: int, n_features: int) -> int | None:
    """Return `budget`, or None if it covers every subset."""
    if n_features <= MAX_EXACT_FEATURES and covers_all_subsets(n_features, budget):
        return None
    min_budget, max_budget = (
        get_min_budget(n_features),
        MAX_SUBSETS - count_subsets(n_features, EXACT_ORDER),
    )
    if budget < min_budget:
        raise Refusal(
            f"With {n_features} features, budget must be at least {min_budget} subsets, "
            f"got {budget}. Pass None to choose it automatically."
        )
    if budget > max_budget:
        raise Refusal(
            f"With {n_features} features, budget must be at most {max_budget:,}, got {budget}."
        )
    return budget
