"""The network's inputs: standardised and sparse, with zero meaning absent or unknown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from explainers.selection.kernels import Indices

type Matrix = sparse.csr_array[Any, tuple[int, int]]
MatrixSource = Callable[[int, Indices], Matrix]
"""Maps an epoch and ascending column indices to those columns, always for the same rows."""


@dataclass(frozen=True, eq=False)
class Scaling:
    """A mostly-zero column keeps its zeros, and any other is centred. NaN becomes zero.

    In both cases the remaining values have a root mean square of 1. The rule depends only on the
    values, so dense and sparse copies of a table give the same inputs.
    """

    centre: NDArray[np.float64]
    scale: NDArray[np.float64]  # 0 for a constant column

    @classmethod
    def from_matrix(cls, X: Matrix) -> Self:
        n_rows, n_columns = X.shape
        known = ~np.isnan(X.data)
        is_nonzero = known & (X.data != 0)
        columns, values = X.indices[is_nonzero], X.data[is_nonzero].astype(np.float64)
        n_nonzero = np.bincount(columns, minlength=n_columns)
        n_known = n_rows - np.bincount(X.indices[~known], minlength=n_columns)
        centred = 2 * n_nonzero > n_known
        count = np.maximum(np.where(centred, n_known, n_nonzero), 1)
        centre = np.where(centred, np.bincount(columns, values, n_columns) / count, 0.0)
        squares = np.bincount(columns, (values - centre[columns]) ** 2, n_columns)
        std = np.sqrt((squares + (count - n_nonzero) * centre**2) / count)
        constant = std <= 1e-12 * np.abs(centre)
        return cls(centre, np.where(constant, 0.0, 1 / np.where(constant, 1.0, std)))

    def select_columns(self, columns: Indices) -> Self:
        return type(self)(self.centre[columns], self.scale[columns])

    def apply(self, X: Matrix) -> Matrix:
        centred = np.flatnonzero(self.centre)
        if len(centred):
            n_rows = X.shape[0]
            starts = np.arange(n_rows + 1) * len(centred)
            offsets = (np.tile(self.centre[centred], n_rows), np.tile(centred, n_rows), starts)
            X = X - sparse.csr_array(offsets, shape=X.shape)
        values = (X.data * self.scale[X.indices]).astype(np.float32)
        values[np.isnan(values)] = 0
        return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)


def make_constant_source(X: Matrix) -> MatrixSource:
    """Return a source that yields columns of `X` in every epoch."""
    cache: dict[bytes, Matrix] = {np.arange(X.shape[1]).tobytes(): X}

    def get_matrix(epoch: int, columns: Indices) -> Matrix:
        if (key := columns.tobytes()) not in cache:
            cache.clear()
            cache[key] = X[:, columns]
        return cache[key]

    return get_matrix


def encode_frame(frame: pd.DataFrame) -> tuple[Matrix, Indices]:
    """Return `frame` as a sparse matrix, and the feature index of each of its columns."""
    values, indices, column_features = [], [], []
    for feature, (_, column) in enumerate(frame.items()):
        for numbers in _encode_column(column):
            indices.append(np.flatnonzero(numbers).astype(np.int32))
            values.append(numbers[indices[-1]])
            column_features.append(feature)
    starts = np.cumsum([0, *map(len, indices)], dtype=np.int32)
    csc_arrays = (np.concatenate(values), np.concatenate(indices), starts)
    return sparse.csc_array(csc_arrays, shape=(len(frame), len(column_features))).tocsr(), np.array(
        column_features
    )


def _encode_column(column: pd.Series[Any]) -> Iterator[NDArray[np.float32]]:
    """Encode ordered levels as their rank, and unordered levels as one indicator each."""
    levels = column.array
    if not isinstance(levels, pd.Categorical):
        yield column.to_numpy(np.float32, na_value=np.nan)
    elif levels.ordered or len(levels.categories) <= 2:
        yield np.where(levels.codes < 0, np.nan, levels.codes).astype(np.float32)
    else:
        for code in range(len(levels.categories)):
            yield (levels.codes == code).astype(np.float32)
