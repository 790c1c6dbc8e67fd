"""Nearest neighbours for tables in which many rows are equal."""

import numpy as np
from scipy.spatial.distance import cdist

from explainers.estimators.base import BaseClassifier, WeightedRows
from explainers.ime.coalitions import Floats, find_unique_rows

K_CANDIDATES = (5, 10, 20, 40, 80, 160)
MAX_VALIDATION_ROWS = 400
MAX_DISTANCES_PER_BLOCK = 1_000_000
TIE_FACTOR = 1 + 1e-9


class NearestNeighbours(BaseClassifier):
    """Uses the k nearest rows and all that tie with the last. k is chosen by leave-one-out.

    KNeighborsClassifier takes no sample weights and breaks ties by row order: with one binary
    column, five rows would determine the prediction for half the cohort.
    """

    def _fit(self, rows: WeightedRows) -> None:
        first_indices, inverse = find_unique_rows(rows.X)
        self.points_ = rows.X[first_indices]
        self.counts_ = np.bincount(inverse)
        self.votes_ = np.zeros((len(first_indices), len(self.classes_)))
        np.add.at(self.votes_, (inverse, rows.y), rows.weights)
        self.prior_ = self.votes_.sum(axis=0) / self.votes_.sum()

        validation = rows.select_rows(
            np.random.default_rng(self.seed).permutation(len(inverse)) < MAX_VALIDATION_ROWS
        )
        own_votes = np.eye(len(self.classes_))[validation.y] * validation.weights[:, None]
        vote_counts = self._count_votes(validation.X, [k + 1 for k in K_CANDIDATES])
        scores = [
            validation.compute_brier(self._normalize_votes(votes - own_votes))
            for votes in vote_counts
        ]
        self.k_ = K_CANDIDATES[int(np.argmin(scores))]

    def _predict_proba(self, X: Floats) -> Floats:
        return self._normalize_votes(self._count_votes(X, [self.k_])[0])

    def _normalize_votes(self, votes: Floats) -> Floats:
        """Add one pseudo-vote distributed as the prior, so that no probability is 0 or 1."""
        return np.asarray((votes + self.prior_) / (votes.sum(axis=1, keepdims=True) + 1))

    def _count_votes(self, X: Floats, k_values: list[int]) -> Floats:
        """Return the weighted votes, as (k values, rows, classes)."""
        first_indices, inverse = find_unique_rows(X)
        vote_counts = np.empty((len(k_values), len(first_indices), len(self.classes_)))
        step = max(1, MAX_DISTANCES_PER_BLOCK // len(self.points_))
        for start in range(0, len(first_indices), step):
            block = slice(start, start + step)
            distances = cdist(X[first_indices[block]], self.points_, "sqeuclidean")
            for vote_count, radius in zip(
                vote_counts, self._find_radii(distances, k_values), strict=True
            ):
                vote_count[block] = (distances <= TIE_FACTOR * radius[:, None]) @ self.votes_
        return vote_counts[:, inverse]

    def _find_radii(self, distances: Floats, k_values: list[int]) -> list[Floats]:
        """Return, for each k, every row's distance to its k-th nearest training row."""
        max_neighbours = min(max(k_values), len(self.points_))
        rows = np.arange(len(distances))
        nearest = np.argpartition(distances, max_neighbours - 1, axis=1)[:, :max_neighbours]
        nearest = np.take_along_axis(nearest, distances[rows[:, None], nearest].argsort(axis=1), 1)
        cumulative_counts = self.counts_[nearest].cumsum(axis=1)
        ranks = [
            np.minimum((cumulative_counts < k).sum(axis=1), max_neighbours - 1) for k in k_values
        ]
        return [distances[rows, nearest[rows, rank]] for rank in ranks]
