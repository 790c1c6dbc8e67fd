"""Encoding tables as float matrices: a level is its index, and NaN is missing or unknown."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import infer_dtype, pandas_dtype

from explainers.errors import Refusal
from explainers.ime.coalitions import Floats, Masks

Table = pd.DataFrame | ArrayLike
INTEGER_DTYPES = {np.dtype(code).name for code in "?" + np.typecodes["AllInteger"]}


class ValueTypeError(Refusal, TypeError):
    """Both this library's error type and the one that scikit-learn expects."""


@dataclass(frozen=True)
class ColumnEncoder:
    name: Hashable
    levels: tuple[Hashable, ...] | None = None  # None for numbers
    ordered: bool = True
    dtype: str = "category"  # the input's, since a pipeline may select columns by dtype

    @classmethod
    def from_series(cls, name: Hashable, values: pd.Series[Any]) -> ColumnEncoder:
        kind, dtype = infer_dtype(values), str(values.dtype)
        if kind in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
            return cls(name, dtype=dtype)
        if kind.startswith(("date", "time", "period")):
            raise Refusal(f"Column {name} holds dates or times. Convert them to numbers.")
        try:
            levels = pd.Categorical(values)
        except TypeError as error:
            raise ValueTypeError(
                f"Column {name}: each value in the X argument must be a string or a number."
            ) from error
        return cls(name, tuple(levels.categories.tolist()), bool(levels.ordered), dtype)

    @cached_property
    def _level_indices(self) -> dict[Hashable, int]:
        return {level: index for index, level in enumerate(self.levels or ())}

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(list(self.levels or ()), self.ordered)

    def encode(self, values: Any) -> Floats:
        """`values` is a NumPy or a pandas array."""
        numbers = to_finite_floats(values) if self.levels is None else self._encode_levels(values)
        is_invalid = np.isnan(numbers)
        if is_invalid.any() and (is_invalid := is_invalid & ~pd.isna(values)).any():
            row = int(is_invalid.argmax())
            expected = "a finite number" if self.levels is None else "a level that the model knows"
            raise Refusal(f"Row {row + 1}, column {self.name}: “{values[row]}” is not {expected}.")
        return numbers

    def _encode_levels(self, values: Any) -> Floats:
        if isinstance(values, pd.Categorical):
            return np.append(self._encode_levels(values.categories), np.nan).take(values.codes)
        return np.array(
            [self._level_indices.get(level, np.nan) for level in values.tolist()], float
        )

    def decode(self, numbers: Floats) -> Any:
        if self.levels is None:
            if self.dtype not in INTEGER_DTYPES:
                return numbers
            with np.errstate(invalid="ignore"):
                integers = numbers.astype(self.dtype)
            return integers if (integers == numbers).all() else numbers
        codes = np.nan_to_num(numbers, nan=-1).astype(np.intp)
        levels = pd.Categorical.from_codes(codes, dtype=self._dtype)
        return (
            levels
            if self.dtype == "category"
            else pd.Series(levels).astype(pandas_dtype(self.dtype))
        )


@dataclass(frozen=True)
class TableEncoder:
    columns: tuple[ColumnEncoder, ...]
    uses_dataframe: bool  # whether `decode` returns DataFrames rather than arrays

    @classmethod
    def from_table(cls, table: Table) -> TableEncoder:
        frame = _to_dataframe(table)
        if not frame.shape[1]:
            raise Refusal("X has no columns.")
        if not frame.columns.is_unique:
            repeated = frame.columns[frame.columns.duplicated()][0]
            raise Refusal(f"Two columns are named {repeated}.")
        columns = tuple(
            ColumnEncoder.from_series(name, frame[name]) for name in frame.columns.tolist()
        )
        has_levels = any(column.levels is not None for column in columns)
        return cls(columns, isinstance(table, pd.DataFrame) or has_levels)

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def preserves_level_indices(self) -> bool:
        """Whether a decoded table still declares every level, in the same order."""
        return all(column.levels is None or column.dtype == "category" for column in self.columns)

    def encode(self, table: Table) -> Floats:
        """Columns are matched by name where both sides have names, and otherwise by position."""
        arrays: Sequence[Any]
        if not isinstance(table, pd.DataFrame | pd.Series):
            arrays = list(_to_array(table).T)  # for one row, pandas overhead would dominate
        elif self.uses_dataframe:
            frame = _to_dataframe(table)
            self._check_names(frame.columns.tolist())
            arrays = [frame[name].array for name in self.names]
        else:
            arrays = [values.array for _, values in _to_dataframe(table).items()]
        if len(arrays) != len(self):
            raise Refusal(f"X has {len(arrays)} features, but the model expects {len(self)}.")
        return np.column_stack(
            [column.encode(values) for column, values in zip(self.columns, arrays, strict=True)]
        )

    def decode(self, rows: Floats, mask: Masks) -> pd.DataFrame | Floats:
        """Return the columns in `mask`, with the type and dtypes of the training input."""
        if not self.uses_dataframe:
            return rows[:, mask]
        selected = [(self.columns[index], rows[:, index]) for index in np.flatnonzero(mask)]
        return pd.DataFrame({column.name: column.decode(numbers) for column, numbers in selected})

    def _check_names(self, provided_names: Sequence[Hashable]) -> None:
        for name in self.names:
            if provided_names.count(name) > 1:
                raise Refusal(f"Two columns are named {name}.")
            if name not in provided_names:
                raise Refusal(f"There is no column {name}. If it is unknown, fill it with NaN.")


def select_columns(table: Table, names: Sequence[Hashable] | None) -> Table:
    """Return the columns `names` of a DataFrame, in the order in which a model was fitted."""
    if names is None or not isinstance(table, pd.DataFrame):
        return table
    if missing := [name for name in names if name not in table.columns]:
        raise Refusal(f"X has no column {missing[0]}, which the model was fitted with.")
    return table[list(names)]


def to_finite_floats(values: Any) -> Floats:
    """Convert `values` to floats, with NaN for anything that is not a finite number."""
    if values.dtype.kind not in "iuf":
        values = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float, na_value=np.nan)
    numbers = np.asarray(values, float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _to_dataframe(table: Table) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, pd.Series):
        return table.to_frame().T
    return pd.DataFrame(_to_array(table))


def _to_array(table: ArrayLike) -> NDArray[Any]:
    array = np.asarray(table) if isinstance(table, np.ndarray) else np.array(table, dtype=object)
    if array.ndim != 2:
        raise Refusal(f"X must be a dense 2D table, got an array of shape {array.shape}.")
    return array
