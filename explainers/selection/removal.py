"""Greedy removal and ranking. A feature is "removed" by setting it to zero, without retraining."""

from collections.abc import Iterator

import numpy as np

from explainers.progress import Progress, ignore_progress
from explainers.selection.inputs import Matrix
from explainers.selection.kernels import Flags, Floats, Indices, add_product, kernel
from explainers.selection.network import GatedNetwork

MAX_AUC_DROP = 0.006
TIE_TOLERANCE = 1e-5  # in log-odds; absorbs the rounding error of subtracting a feature


class _FeatureTerm:
    """One feature's additive term in the first layer, on the rows where it is not zero."""

    def __init__(self, X: Matrix, weights: Floats) -> None:
        self.X, self.weights = X, weights
        self.X.eliminate_zeros()
        self.rows = np.flatnonzero(np.diff(self.X.indptr))

    def add_to(self, sums: Floats, sign: int) -> Floats:
        """Add `sign` times the term to `sums`, the preactivations of `self.rows`, in place."""
        X, is_open = self.X, np.ones(len(self.weights), np.bool_)
        add_product(X.indptr, X.indices, X.data, self.rows, is_open, sign * self.weights, sums)
        return sums


def _build_feature_terms(
    network: GatedNetwork, X: Matrix, column_features: Indices
) -> dict[int, _FeatureTerm]:
    columns = np.flatnonzero(network.is_open)
    open_matrix = X[:, columns]
    weights = network.weights[0][columns]
    column_features = column_features[columns]
    return {
        int(feature): _FeatureTerm(
            open_matrix[:, column_features == feature], weights[column_features == feature]
        )
        for feature in np.unique(column_features)
    }


def remove_greedily(
    network: GatedNetwork,
    X: Matrix,
    events: Flags,
    weights: Floats,
    column_features: Indices,
    max_count: int,
    progress: Progress = ignore_progress,
) -> tuple[list[int], float]:
    """Return the remaining features and the drop in AUC on these rows.

    Repeatedly removes the feature whose removal costs the least AUC. Stops before the drop reaches
    MAX_AUC_DROP, unless more than `max_count` features remain.
    """
    terms = _build_feature_terms(network, X, column_features)
    initial_count = len(terms)
    sums = network.compute_preactivations(X, np.arange(X.shape[0]))
    scores = network.compute_scores(sums)
    cases, controls = weights * events, weights * ~events

    def score_without(term: _FeatureTerm) -> Floats:
        new_scores = scores.copy()
        new_scores[term.rows] = network.compute_scores(term.add_to(sums[term.rows], -1))
        return new_scores

    def compute_auc(scores: Floats) -> float:
        return float(_compute_sorted_auc(np.argsort(scores), scores, cases, controls))

    initial_auc = current_auc = compute_auc(scores)
    while len(terms) > 1:
        progress(1 - (len(terms) / initial_count) ** 2, "Removing features")
        aucs = {feature: compute_auc(score_without(term)) for feature, term in terms.items()}
        least_useful = max(aucs, key=aucs.__getitem__)
        if initial_auc - aucs[least_useful] >= MAX_AUC_DROP and len(terms) <= max_count:
            break
        term, current_auc = terms.pop(least_useful), aucs[least_useful]
        scores = score_without(term)
        sums[term.rows] = term.add_to(sums[term.rows], -1)
    return list(terms), initial_auc - current_auc


def score_single_features(
    network: GatedNetwork, X: Matrix, column_features: Indices
) -> Iterator[Floats]:
    """Yield, for each open feature, the log-odds with every other input set to zero."""
    bias = network.biases[0]
    for term in _build_feature_terms(network, X, column_features).values():
        scores = np.repeat(network.compute_scores(bias[None]), X.shape[0])
        scores[term.rows] = network.compute_scores(
            term.add_to(np.tile(bias, (len(term.rows), 1)), 1)
        )
        yield scores


@kernel
def _compute_sorted_auc(order: Indices, scores: Floats, cases: Floats, controls: Floats) -> float:
    """Return the weighted AUC without an interval. It runs for thousands of candidates."""
    concordant = controls_below = total_cases = tied_cases = tied_controls = 0.0
    for index, row in enumerate(order):
        tied_cases += cases[row]
        tied_controls += controls[row]
        if index + 1 == len(order) or scores[order[index + 1]] - scores[row] > TIE_TOLERANCE:
            concordant += tied_cases * (controls_below + tied_controls / 2)
            controls_below += tied_controls
            total_cases += tied_cases
            tied_cases = tied_controls = 0.0
    return concordant / (total_cases * controls_below)
