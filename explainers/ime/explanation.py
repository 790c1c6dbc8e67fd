"""Explanations as arrays, with a record of how they were computed."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from numbers import Integral
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from explainers.errors import Refusal
from explainers.ime.coalitions import Floats, count_subsets
from explainers.ime.interactions import InteractionSource, list_subset_members

Range = tuple[float, float]


@dataclass(frozen=True)
class Provenance:
    """The settings and the training data that produced an explanation."""

    learner: str
    method: str  # "ime" or "explain"
    marginals: str  # "refit" or "perturb"
    sampled: bool
    subsets: int  # the number of subsets evaluated for a row with no unknown values
    seed: int
    target: Hashable  # the class whose probability is explained
    cohort: str  # a hash of the training rows


class Term(NamedTuple):
    """The interaction of `features`: their joint effect beyond that of all their proper subsets."""

    features: tuple[Hashable, ...]
    value: float
    range: Range | None


@dataclass(frozen=True, eq=False, repr=False)
class Explanations(Sequence["Explanation"]):
    """A sequence of `Explanation`, stored as arrays. Entries for unknown values are NaN.

    Pickling keeps the arrays and drops the reference to the model. An unpickled copy therefore
    has only the stored interactions; `Explainer.explain(max_order=...)` sets their order.

    Attributes
    ----------
    features : tuple of hashable
    provenance : Provenance
    priors, predictions : ndarray of shape (n_rows,)
    contributions, alone : ndarray of shape (n_rows, n_features)
    sampling_errors : ndarray of shape (n_rows, n_features) or None
        The standard error of each contribution. None if the method is exact.
    prediction_ranges : ndarray of shape (n_rows, 2) or None
        The low and high bounds of the 90% range. None without `ranges=True`.
    ranges, alone_ranges : ndarray of shape (n_rows, n_features, 2) or None
        The same for `contributions` and `alone`.
    """

    features: tuple[Hashable, ...]
    provenance: Provenance
    priors: Floats
    predictions: Floats
    contributions: Floats
    alone: Floats
    sampling_errors: Floats | None
    prediction_ranges: Floats | None
    ranges: Floats | None
    alone_ranges: Floats | None
    # Per row, (subsets, 3): the value, low and high of each small subset of the known features.
    term_arrays: list[Floats]
    interaction_source: InteractionSource | None  # computes the orders that are not stored

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"interaction_source": None}

    def store_terms(self, max_order: int) -> None:
        """Compute and keep every row's interactions up to `max_order`."""
        for explanation in self:
            self.term_arrays[explanation._row_index] = explanation._get_terms(max_order)

    @property
    def prior(self) -> float:
        """The first row's prior. Rows differ only under `against`, with unknown values."""
        return float(self.priors[0])

    def __len__(self) -> int:
        return len(self.predictions)

    @overload
    def __getitem__(self, index: int) -> Explanation: ...
    @overload
    def __getitem__(self, index: slice) -> list[Explanation]: ...
    def __getitem__(self, index: int | slice) -> Explanation | list[Explanation]:
        rows = range(len(self))
        if isinstance(index, slice):
            return [Explanation(self, row_index) for row_index in rows[index]]
        return Explanation(self, rows[index])

    def __repr__(self) -> str:
        return f"<Explanations of {len(self)} rows by {len(self.features)} features>"


class Explanation:
    """One row's explanation. Its Series and DataFrames omit the features whose value is unknown.

    Attributes
    ----------
    features : tuple of hashable
        The features whose value is known.
    provenance : Provenance
    prior, prediction : float
        The probability of the target class given no values, and given all known values.
    contributions, alone : Series
        Indexed by feature. With IME, `contributions` sums to `prediction - prior`.
    sampling_error : Series or None
        The standard error of each contribution. None if the method is exact.
    prediction_range : tuple of (float, float) or None
        The 90% range. None without `ranges=True`.
    ranges, alone_ranges : DataFrame or None
        The 90% ranges of `contributions` and `alone`, in the columns `low` and `high`.
    """

    def __init__(self, batch: Explanations, row_index: int) -> None:
        self._batch, self._row_index = batch, row_index
        self._known = np.flatnonzero(~np.isnan(batch.contributions[row_index]))
        self.features = tuple(batch.features[feature] for feature in self._known)
        self.provenance = batch.provenance
        self.prior = float(batch.priors[row_index])
        self.prediction = float(batch.predictions[row_index])

    @property
    def prediction_range(self) -> Range | None:
        if self._batch.prediction_ranges is None:
            return None
        low, high = self._batch.prediction_ranges[self._row_index].tolist()
        return low, high

    @property
    def contributions(self) -> pd.Series[float]:
        return self._build_series(self._batch.contributions, "contribution")

    @property
    def alone(self) -> pd.Series[float]:
        """The contribution of each value if no other value were known."""
        return self._build_series(self._batch.alone, "alone")

    @property
    def sampling_error(self) -> pd.Series[float] | None:
        errors = self._batch.sampling_errors
        return None if errors is None else self._build_series(errors, "sampling_error")

    @property
    def ranges(self) -> pd.DataFrame | None:
        return self._build_range_frame(self._batch.ranges)

    @property
    def alone_ranges(self) -> pd.DataFrame | None:
        return self._build_range_frame(self._batch.alone_ranges)

    def terms(self, max_order: int = 3, limit: int | None = None) -> list[Term]:
        """Return the interactions in descending order of absolute value.

        Parameters
        ----------
        max_order : int, default=3
            The maximum number of features in an interaction. The minimum is 2.
        limit : int, optional
            The maximum number of interactions to return.

        Returns
        -------
        list of Term
        """
        terms = self._get_terms(max_order)
        subsets = _list_named_subsets(self.features, min(max_order, len(self.features)))
        first_pair_index = 1 + len(self.features)
        magnitudes = abs(terms[first_pair_index : len(subsets), 0])
        ranked = first_pair_index + np.argsort(-magnitudes, kind="stable")[:limit]
        values, lows, highs = terms[ranked].T.tolist()
        ranges = repeat(None) if self._batch.ranges is None else zip(lows, highs, strict=True)
        return list(
            map(Term, [subsets[index] for index in ranked.tolist()], values, ranges, strict=False)
        )

    def interactions(self, max_order: int = 3) -> pd.DataFrame:
        """Return `terms(max_order)` as a table.

        Returns
        -------
        DataFrame
            The columns `features` and `value`, and with ranges also `low` and `high`.
        """
        rows = [(term.features, term.value, *(term.range or ())) for term in self.terms(max_order)]
        bounds = [] if self._batch.ranges is None else ["low", "high"]
        return pd.DataFrame(rows, columns=["features", "value", *bounds])

    def __repr__(self) -> str:
        return f"<Explanation of {self.prediction:.3f} against a prior of {self.prior:.3f}>"

    def _get_terms(self, max_order: int) -> Floats:
        """Return this row's term array, up to at least `max_order`."""
        if not (isinstance(max_order, Integral) and max_order >= 1):
            raise Refusal(f"max_order must be an integer >= 1, got {max_order!r}.")
        order = min(max_order, len(self.features))
        stored_terms = self._batch.term_arrays[self._row_index]
        if len(stored_terms) >= count_subsets(len(self.features), order):
            return stored_terms
        if self._batch.interaction_source is None:
            raise Refusal(
                f"Interactions of order {order} were not stored in this copy of the explanations. "
                f"Pass max_order={order} to explain() before pickling them."
            )
        return self._batch.interaction_source.compute_terms(self._row_index, order)

    def _build_series(self, values: Floats, name: str) -> pd.Series[float]:
        return pd.Series(values[self._row_index, self._known], index=list(self.features), name=name)

    def _build_range_frame(self, ranges: Floats | None) -> pd.DataFrame | None:
        if ranges is None:
            return None
        bounds = ranges[self._row_index, self._known]
        return pd.DataFrame(bounds, index=list(self.features), columns=["low", "high"])


@lru_cache(maxsize=64)
def _list_named_subsets(features: tuple[Hashable, ...], order: int) -> list[tuple[Hashable, ...]]:
    return [
        tuple(features[index] for index in subset)
        for subset in list_subset_members(len(features), order)
    ]
