"""Putting results on a footing where 0, which stands for "not measured", says nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from explainers.cohorts.ehr.features import Matrix
from explainers.cohorts.ehr.rules import Feature

TAILS = (0.01, 0.99)


@dataclass(frozen=True, eq=False)
class Centring:
    """Results and slopes are clipped to their usual range, then centred.

    Without the clip one mistyped result, or a slope between two days, would set a column's scale.
    """

    low: NDArray[np.float32]
    high: NDArray[np.float32]
    centre: NDArray[np.float32]

    @classmethod
    def of(cls, X: Matrix, features: Sequence[Feature]) -> Self:
        low, high, centre = (np.full(len(features), x, np.float32) for x in (-np.inf, np.inf, 0))
        results = [at for at, feature in enumerate(features) if feature.kind in ("v", "s")]
        by_column = X[:, results].tocsc()
        for column, values in zip(
            results, np.split(by_column.data, by_column.indptr[1:]), strict=False
        ):
            if len(values):
                low[column], high[column] = np.quantile(values, TAILS)
                centre[column] = values.clip(low[column], high[column]).mean(dtype=np.float64)
        return cls(low, high, centre)

    def apply(self, X: Matrix, columns: NDArray[np.integer[Any]]) -> Matrix:
        """In place. `columns` are the places of X's columns among all the features."""
        X.data.clip(self.low[columns][X.indices], self.high[columns][X.indices], out=X.data)
        X.data -= self.centre[columns][X.indices]
        return X
