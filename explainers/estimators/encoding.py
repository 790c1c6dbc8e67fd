"""Encoding a table of numbers and levels, with missing values, as a complete numeric array.

IME fits a pipeline for every subset of columns, so these encoders infer the column types and work
in one step. A ColumnTransformer would take several times as long as the model's fit.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from explainers.ime.coalitions import Floats, Indices

Table = pd.DataFrame | NDArray[Any]

BIN_COUNT = 5


class BaseEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Table, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Table, y: object = None) -> NDArray[Any]:
        columns = _split_columns(X)
        self.n_features_in_ = len(columns)
        self.levels_, self.ordered_ = zip(*map(_infer_levels, columns), strict=True)
        numbers = self._to_matrix(columns)
        self.fill_values_ = np.array(
            list(map(_compute_fill_value, numbers.T, self.ordered_, strict=True))
        )
        numbers = self._impute(numbers)
        self._fit_encoding(numbers)
        return self._encode(numbers)

    def transform(self, X: Table) -> NDArray[Any]:
        return self.transform_indices(self._to_matrix(_split_columns(X)))

    def transform_indices(self, rows: Floats) -> NDArray[Any]:
        """Like `transform`, for levels encoded as indices. It avoids a DataFrame per sub-model."""
        return self._encode(self._impute(rows))

    def _to_matrix(self, columns: list[pd.Series]) -> Floats:
        return np.array([_to_floats(*pair) for pair in zip(columns, self.levels_, strict=True)]).T

    def _impute(self, numbers: Floats) -> Floats:
        return np.where(np.isnan(numbers), self.fill_values_, numbers)

    def _fit_encoding(self, numbers: Floats) -> None:
        raise NotImplementedError

    def _encode(self, numbers: Floats) -> NDArray[Any]:
        raise NotImplementedError


class OrdinalEncoder(BaseEncoder):
    """Encodes a level as its index, and a number as the index of its quantile bin."""

    def _fit_encoding(self, numbers: Floats) -> None:
        self.edges_ = [
            (index, _compute_bin_edges(numbers[:, index]))
            for index, levels in enumerate(self.levels_)
            if levels is None
        ]

    def _encode(self, numbers: Floats) -> Indices:
        for index, edges in self.edges_:
            numbers[:, index] = edges.searchsorted(numbers[:, index])
        return numbers.astype(np.intp)


class StandardizingEncoder(BaseEncoder):
    """Standardises numbers and ordered levels, and one-hot encodes unordered levels."""

    def __init__(self, use_order: bool = True) -> None:
        self.use_order = use_order

    def _fit_encoding(self, numbers: Floats) -> None:
        indicator_levels: list[Floats] = []
        for levels, ordered, values in zip(self.levels_, self.ordered_, numbers.T, strict=True):
            if levels is None or (ordered and self.use_order):
                indicator_levels.append(np.array([np.nan]))
            else:
                observed = np.unique(values)
                indicator_levels.append(observed[1:] if len(observed) == 2 else observed)
        # Each output's input column, and the level that it indicates (NaN if standardised).
        self.source_columns_ = np.repeat(
            np.arange(len(indicator_levels)), list(map(len, indicator_levels))
        )
        self.indicator_levels_ = np.concatenate(indicator_levels)
        unscaled = self._expand_columns(numbers)
        # Indicators have a fixed scale, or a rare level would dominate distances.
        is_standardized = np.isnan(self.indicator_levels_) & (np.ptp(unscaled, axis=0) > 0)
        self.centre_ = unscaled.mean(axis=0)
        self.scale_ = np.where(is_standardized, unscaled.std(axis=0), 0.5)

    def _encode(self, numbers: Floats) -> Floats:
        return np.asarray((self._expand_columns(numbers) - self.centre_) / self.scale_)

    def _expand_columns(self, numbers: Floats) -> Floats:
        values = numbers[:, self.source_columns_]
        return np.where(np.isnan(self.indicator_levels_), values, values == self.indicator_levels_)


def _infer_levels(column: pd.Series) -> tuple[pd.Index | None, bool]:
    """Return a column's levels (None for numbers) and whether it is ordered."""
    if pd.api.types.is_numeric_dtype(column):
        return None, True
    categorical = pd.Categorical(column)
    return categorical.categories, bool(categorical.ordered)


def _compute_fill_value(numbers: Floats, ordered: bool) -> float:
    """Return the median, or the mode of unordered levels."""
    known = np.sort(numbers[~np.isnan(numbers)])
    if not len(known):
        return 0
    return float(known[len(known) // 2] if ordered else np.bincount(known.astype(int)).argmax())


def _split_columns(X: Table) -> list[pd.Series]:
    return [column for _, column in pd.DataFrame(X).items()]


def _to_floats(column: pd.Series, levels: pd.Index | None) -> Floats:
    """Match levels by name. An undeclared level becomes NaN."""
    if levels is None:
        return column.to_numpy(dtype=float, na_value=np.nan)
    array = column.array
    if isinstance(array, pd.Categorical) and array.categories.equals(levels):
        codes = array.codes
    else:
        codes = levels.get_indexer(pd.Index(column))
    return np.where(codes < 0, np.nan, codes)


def _compute_bin_edges(values: Floats) -> Floats:
    """Return the inclusive upper edge of each bin except the last."""
    unique_values = np.unique(values)
    if len(unique_values) <= BIN_COUNT:
        return unique_values[:-1]
    return np.unique(np.quantile(values, np.arange(1, BIN_COUNT) / BIN_COUNT, method="lower"))
