"""A pruned decision tree, and the rule that leads a record to its leaf."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from explainers.estimators.base import BaseClassifier, WeightedRows
from explainers.estimators.encoding import StandardizingEncoder
from explainers.ime.coalitions import Floats, Masks

MIN_LEAF_ROWS = 5
# The minimum gain of a split, in multiples of the mean gain on noise (a chi-squared).
SPLIT_COST = 10


class PrunedTree(BaseClassifier):
    """Grown fully and then pruned, since parity is visible only below splits that have no gain."""

    def _fit(self, rows: WeightedRows) -> None:
        priors = np.bincount(rows.y, rows.weights) / rows.weights.sum()
        alpha = SPLIT_COST * float(1 - priors @ priors) / len(rows.y)
        feature_mask = np.ones(rows.X.shape[1], dtype=bool)
        self.tree_ = self._grow_tree(rows, feature_mask, alpha)
        if not _has_uninformative_root(self.tree_, alpha):
            return
        # Uninformative splits fragment the rows, which pruning cannot undo. So try dropping
        # features.
        for column in np.unique(self.tree_.tree_.feature[self.tree_.tree_.feature >= 0]):
            reduced_mask = feature_mask & (np.arange(len(feature_mask)) != column)
            candidate = self._grow_tree(rows, reduced_mask, alpha)
            if _compute_cost_complexity(candidate, alpha) < _compute_cost_complexity(
                self.tree_, alpha
            ):
                self.tree_, feature_mask = candidate, reduced_mask

    def _predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.tree_.predict_proba(X.astype(np.float32), check_input=False))

    def _grow_tree(
        self, rows: WeightedRows, feature_mask: Masks, alpha: float
    ) -> DecisionTreeClassifier:
        tree = DecisionTreeClassifier(
            min_samples_leaf=MIN_LEAF_ROWS, ccp_alpha=alpha, random_state=self.seed
        )
        return tree.fit(rows.X * feature_mask, rows.y, rows.weights)


def _compute_impurities(tree: DecisionTreeClassifier) -> Floats:
    """Return each node's impurity, weighted by its fraction of the rows."""
    weights = tree.tree_.weighted_n_node_samples
    return np.asarray(tree.tree_.impurity * weights / weights[0])


def _has_uninformative_root(tree: DecisionTreeClassifier, alpha: float) -> bool:
    """Return whether the root's own gain is below `alpha`, so only its descendants justify it."""
    children = [tree.tree_.children_left[0], tree.tree_.children_right[0]]
    impurities = _compute_impurities(tree)
    return bool(len(impurities) > 1 and impurities[0] - impurities[children].sum() < alpha)


def _compute_cost_complexity(tree: DecisionTreeClassifier, alpha: float) -> float:
    """Return the objective that pruning minimises."""
    return float((_compute_impurities(tree)[tree.tree_.feature < 0] + alpha).sum())


@dataclass(frozen=True)
class RuleCondition:
    """A column is among `levels` or, if it holds numbers, above `low` and at most `high`."""

    column: str
    levels: tuple[str, ...] | None
    low: float = -np.inf
    high: float = np.inf


def get_decision_rule(pipeline: Pipeline, record: pd.DataFrame) -> list[RuleCondition]:
    """Return the conditions that define the leaf of a one-row `record`, one per column."""
    encoder: StandardizingEncoder = pipeline["encode"]
    fitted: DecisionTreeClassifier = pipeline["model"].tree_
    nodes = fitted.tree_
    conditions: dict[int, RuleCondition] = {}
    for node, next_node in pairwise(fitted.decision_path(encoder.transform(record)).indices):
        input_index, threshold = nodes.feature[node], nodes.threshold[node]
        centre, scale = encoder.centre_[input_index], encoder.scale_[input_index]
        goes_right = next_node == nodes.children_right[node]
        column_index = int(encoder.source_columns_[input_index])
        indicator_level = encoder.indicator_levels_[input_index]
        name, levels = str(record.columns[column_index]), encoder.levels_[column_index]
        previous = conditions.get(column_index, RuleCondition(name, None))
        if levels is None:
            bound = float(centre + scale * threshold)
            conditions[column_index] = (
                replace(previous, low=bound) if goes_right else replace(previous, high=bound)
            )
            continue
        codes = np.arange(len(levels))
        unscaled = codes if np.isnan(indicator_level) else codes == indicator_level
        # Compare in float32, as the tree does: a threshold may equal a level absent from the node.
        scores = ((unscaled - centre) / scale).astype(np.float32)
        matching_levels = map(str, levels[(scores > threshold) == goes_right])
        retained_levels = (
            level
            for level in matching_levels
            if previous.levels is None or level in previous.levels
        )
        conditions[column_index] = RuleCondition(name, tuple(retained_levels))
    return list(conditions.values())
