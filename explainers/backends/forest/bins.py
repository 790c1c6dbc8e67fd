"""Discretising each feature into at most MAX_BINS ordered bins, plus one for missing values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explainers.backends.columns import ColumnEncoder
from explainers.backends.training_data import TrainingData
from explainers.ime.coalitions import Floats, Indices

BinCodes = NDArray[np.uint8]
MAX_BINS = 255


@dataclass(frozen=True, eq=False)
class FeatureBins:
    """`codes` has one entry per interval between `edges`, then one for missing values."""

    edges: Floats
    codes: BinCodes

    def encode(self, values: Floats) -> BinCodes:
        intervals = self.edges.searchsorted(values)
        intervals[np.isnan(values)] = -1
        return self.codes[intervals]


def fit_bins(training: TrainingData) -> list[FeatureBins]:
    return [
        _fit_feature_bins(column, values, training)
        for column, values in zip(training.encoder.columns, training.rows.T, strict=True)
    ]


def encode_bins(bins: list[FeatureBins], rows: Floats) -> BinCodes:
    return np.column_stack(
        [feature.encode(values) for feature, values in zip(bins, rows.T, strict=True)]
    )


def _fit_feature_bins(column: ColumnEncoder, values: Floats, training: TrainingData) -> FeatureBins:
    is_missing = np.isnan(values)
    edges = (
        _compute_edges(values[~is_missing])
        if column.ordered
        else np.arange(0.5, len(column.levels or ()) - 1)
    )
    count = len(edges) + 1
    intervals = np.where(is_missing, count, edges.searchsorted(values))
    rates = _compute_event_rates(intervals, count + 1, training)
    if not column.ordered:
        # For two classes, the optimal partition of levels is a threshold in this order (Breiman et
        # al. 1984).
        codes = np.argsort(np.argsort(rates, kind="stable"))
        codes = codes * MAX_BINS // max(count, MAX_BINS)
    elif not is_missing.any():
        codes = np.append(np.arange(count), np.sort(intervals)[len(intervals) // 2])
    elif _missing_resembles_low_values(intervals[~is_missing], rates):
        codes = np.append(np.arange(1, count + 1), 0)
    else:
        codes = np.arange(count + 1)
    return FeatureBins(edges, codes.astype(np.uint8))


def _compute_edges(values: Floats) -> Floats:
    """Return the midpoints between adjacent values, thinned to quantiles above MAX_BINS."""
    unique_values, counts = np.unique(values, return_counts=True)
    midpoints = unique_values[:-1] / 2 + unique_values[1:] / 2
    if len(unique_values) <= MAX_BINS:
        return midpoints
    # Cap each count, so that one frequent value (often zero) does not take many quantiles.
    cumulative_counts = np.cumsum(np.minimum(counts, len(values) / MAX_BINS))
    edge_indices = np.searchsorted(
        cumulative_counts, cumulative_counts[-1] * np.arange(1, MAX_BINS) / MAX_BINS
    )
    return np.unique(midpoints[edge_indices.clip(max=len(midpoints) - 1)])


def _compute_event_rates(intervals: Indices, count: int, training: TrainingData) -> Floats:
    """Return each interval's rate of the last class, smoothed by one pseudo-row at the prior."""
    weights = training.weights / training.weights.mean()
    events = np.bincount(intervals, weights * (training.labels == len(training.classes) - 1), count)
    rates: Floats = (events + training.priors[-1]) / (np.bincount(intervals, weights, count) + 1)
    return rates


def _missing_resembles_low_values(known_intervals: Indices, rates: Floats) -> bool:
    """Return whether missing values' event rate is nearer the lower half's than the upper's."""
    if len(known_intervals) < 2:
        return False
    low, high = (rates[half].mean() for half in np.array_split(np.sort(known_intervals), 2))
    return bool(abs(rates[-1] - low) < abs(rates[-1] - high))
