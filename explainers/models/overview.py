"""The model explanation (the paper's Figs. 4 and 6): many patients' contributions in one view."""

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from explainers.explained import Frozen

if TYPE_CHECKING:
    import pandas as pd

MOST_PLAIN_NUMBERS = 8
BANDS = 5


class Influence(Frozen):
    """A feature's, or one of its values', contributions across patients."""

    label: str
    patients: int
    positive: float  # the mean of the positive contributions
    negative: float
    raised: int  # how many were positive
    lowered: int
    values: tuple[Influence, ...] = ()

    @property
    def size(self) -> float:
        """The mean absolute contribution."""
        return (self.positive * self.raised - self.negative * self.lowered) / self.patients


def overview(
    X: pd.DataFrame, contributions: NDArray[np.float64], labels: Mapping[str, str] | None = None
) -> tuple[Influence, ...]:
    """One entry a feature, in the columns' order. Unknown values (NaN) take no part."""
    features = []
    for (name, column), shares in zip(X.items(), contributions.T, strict=True):
        known = ~np.isnan(shares)
        if not known.any():
            continue
        levels, shares = _levels(column[known]), shares[known]
        values = tuple(
            _influence(str(levels.categories[code]), shares[levels.codes == code])
            for code in np.unique(levels.codes)
        )
        features.append(_influence((labels or {}).get(str(name), str(name)), shares, values))
    return tuple(features)


def _influence(
    label: str, shares: NDArray[np.float64], values: tuple[Influence, ...] = ()
) -> Influence:
    positive, negative = shares[shares > 0], shares[shares < 0]
    return Influence(
        label=label,
        patients=len(shares),
        positive=positive.mean() if len(positive) else 0,
        negative=negative.mean() if len(negative) else 0,
        raised=len(positive),
        lowered=len(negative),
        values=values,
    )


def _levels(column: pd.Series) -> pd.Categorical[Any]:
    """Continuous numbers are banded, for display only."""
    import pandas as pd  # here, so that reading a card does without it

    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return pd.Categorical(column)
    if column.nunique() <= MOST_PLAIN_NUMBERS:
        return pd.Categorical(column).rename_categories(lambda number: f"{number:.12g}")
    edges = np.linspace(column.min(), column.max(), BANDS + 1)
    decimals = max(0, 1 - int(np.floor(np.log10(edges[1] - edges[0]))))
    names = [f"{low:z.{decimals}f} to {high:z.{decimals}f}" for low, high in pairwise(edges)]
    return pd.Categorical.from_codes(np.digitize(column, edges[1:-1]), pd.Index(names))
