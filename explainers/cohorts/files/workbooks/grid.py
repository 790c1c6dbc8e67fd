"""One worksheet's cells and display attributes, whatever the file format."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any, TypedDict

from python_calamine import CalamineSheet

from explainers.cohorts.files.table import MAX_CACHED_CELLS, compose_accents
from explainers.cohorts.files.workbooks.number_formats import format_float, format_number

MAX_ROW_GAP = 1_000  # a single cell further than this below the others is not in the table
UNCALCULATED_PREFIX = "uncalculated formula in "

type CellRange = tuple[int, int, int, int]
"""First row, first column, last row and last column: inclusive, from 0."""


class SheetData(TypedDict):
    """A worksheet's displayed text, as the child process returns it. Rows count from 1."""

    name: str
    row_numbers: list[int]
    rows: list[list[str]]
    hidden_rows: list[int]
    hidden_columns: list[str]
    stray_rows: list[int]
    has_uncalculated: bool
    error: str  # the size limit that the sheet exceeds; `rows` are then only its first


def format_column(index: int) -> str:
    """Return "A" for 0 and "AA" for 26."""
    quotient, remainder = divmod(index, 26)
    return (format_column(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def format_cell(cell: object) -> str:
    if isinstance(cell, str):
        return compose_accents(cell).strip()
    if isinstance(cell, float):
        return format_float(cell)
    if isinstance(cell, date):
        return cell.isoformat().removesuffix("T00:00:00")
    return str(getattr(cell, "value", cell))  # an error cell's value is such as "#DIV/0!"


_format_cached_cell = lru_cache(maxsize=None, typed=True)(format_cell)
_format_number = lru_cache(2**16)(format_number)


def _format_row(values: list[object]) -> list[str]:
    try:
        return list(map(_format_cached_cell, values))
    except TypeError:  # an error cell is not hashable
        return list(map(format_cell, values))


@dataclass
class Grid:
    """Only rows with content are stored. Indices are the worksheet's own, from 0."""

    name: str
    rows: dict[int, list[Any]] = field(default_factory=dict)  # in row order
    columns: dict[int, int] = field(default_factory=dict)  # column index -> index within a row
    merged_ranges: list[CellRange] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    has_uncalculated: bool = False

    def load_values(
        self,
        sheet: CalamineSheet,
        row_indices: Sequence[int] = range(2**31),
        column_indices: Sequence[int] = range(2**31),
    ) -> None:
        """`row_indices` and `column_indices` translate the positions of a compacted sheet."""
        first_row, first_column = sheet.start or (0, 0)
        self.columns = {column_indices[first_column + i]: i for i in range(sheet.width)}
        rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
        values = zip(row_indices[first_row:], rows, strict=False)
        self.rows = {index: row for index, row in values if row.count("") < len(row)}

    def apply_format(self, row: int, column: int, code: str) -> None:
        cells, index = self.rows.get(row), self.columns.get(column)
        if cells and index is not None and type(cells[index]) in (float, int):
            cells[index] = _format_number(cells[index], code)

    def mark_uncalculated(self, positions: Iterable[tuple[int, int]]) -> None:
        for row, column in positions:
            if column not in self.columns:
                self.columns[column] = len(self.columns)
                for cells in self.rows.values():
                    cells.append("")
            if row not in self.rows:
                self.rows[row] = [""] * len(self.columns)
            reference = f"{format_column(column)}{row + 1}"
            self.rows[row][self.columns[column]] = UNCALCULATED_PREFIX + reference
            self.has_uncalculated = True

    def to_sheet_data(self) -> SheetData:
        row_indices = sorted(self.rows)
        self._fill_merged_ranges(row_indices)
        hidden_rows = sorted(self.hidden_rows.intersection(row_indices))
        hidden_columns = self._describe_hidden_columns()
        visible = [i for c, i in sorted(self.columns.items()) if c not in self.hidden_columns]
        is_unchanged = visible == list(range(len(self.columns)))
        row_numbers: list[int] = []
        rows: list[list[str]] = []
        stray_rows = []
        clear_interval = MAX_CACHED_CELLS // max(len(visible), 1) + 1
        for row_count, index in enumerate(row_indices):
            if row_count % clear_interval == 0:
                _format_cached_cell.cache_clear()
            values = self.rows.pop(index)
            cells = _format_row(values if is_unchanged else [values[i] for i in visible])
            if index in self.hidden_rows or not any(cells):
                continue
            is_far = len(rows) > 1 and index - row_numbers[-1] > MAX_ROW_GAP
            if is_far and cells.count("") == len(cells) - 1 > 0:
                stray_rows.append(index + 1)
            else:
                row_numbers.append(index + 1)
                rows.append(cells)
        return SheetData(
            name=self.name,
            row_numbers=row_numbers,
            rows=rows,
            hidden_rows=[index + 1 for index in hidden_rows],
            hidden_columns=hidden_columns,
            stray_rows=stray_rows,
            has_uncalculated=self.has_uncalculated,
            error="",
        )

    def _has_content(self, column: int) -> bool:
        index = self.columns[column]
        return any(cells[index] != "" for cells in self.rows.values())

    def _describe_hidden_columns(self) -> list[str]:
        columns = sorted(self.hidden_columns.intersection(self.columns))
        return [format_column(column) for column in columns if self._has_content(column)]

    def _fill_merged_ranges(self, row_indices: list[int]) -> None:
        """Copy each merged value to the rows and columns that it spans and that have content.

        A row with no cell outside its horizontal merges is a title or a note, and is not filled.
        """
        if not self.merged_ranges:
            return
        columns = sorted(filter(self._has_content, self.columns))
        outside_counts = {row: len(cells) - cells.count("") for row, cells in self.rows.items()}
        ranges = []
        for top, left, bottom, right in self.merged_ranges:
            if top in self.rows and left in self.columns:
                value = self.rows[top][self.columns[left]]
                if value != "":
                    outside_counts[top] -= right > left
                    ranges.append((top, left, bottom, right, value))
        for top, left, bottom, right, value in ranges:
            if outside_counts[top] <= 0:
                continue
            spanned_columns = columns[bisect_left(columns, left) : bisect_right(columns, right)]
            start, stop = bisect_left(row_indices, top), bisect_right(row_indices, bottom)
            for row in row_indices[start:stop]:
                for column in spanned_columns:
                    self.rows[row][self.columns[column]] = value
