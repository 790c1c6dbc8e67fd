"""What every format is read into."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

CELL_END = "\t"  # terminates each cell of a column that is sent as one string

# Cells are converted through a cache, so that equal ones share a string, which saves most of a
# table's memory. Emptying it after this many cells is faster than evicting them one by one.
MAX_CACHED_CELLS = 2**17

Row = tuple[int, Sequence[str]]
"""A row's number in the file, from 1, and its cells."""

Recognise = Callable[[str], bool]
"""Whether a cell is a header that the reader is looking for."""


def compose_accents(text: str) -> str:
    """Make an "é" that macOS stores as two characters equal to the usual one."""
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class RefusedRow:
    row: int
    column: str | None  # the field's name; None if the fault is the whole row's
    message: str
    id: str | None = None
    entered: dict[str, str] = field(default_factory=dict)  # the row, for mending in the form
    out_of_range: bool = False  # the value was understood, but the model does not cover it
    out_of_scope: bool = False  # the model is not for this patient, so there is nothing to mend

    def __str__(self) -> str:
        return f"Row {self.row}: {self.message}"


@dataclass
class Table:
    headers: list[str]
    columns: list[Sequence[str]]  # text, without surrounding spaces
    rows: list[int]  # each patient's row in the file
    decimals: str = "."  # marks that cannot separate thousands in this file
    header_rows: list[int] | None = None  # where a patient is typed downwards
    refused: list[RefusedRow] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    encoding: str | None = None  # the encoding used, if it was specified or is not Unicode
    sheets: list[str] = field(default_factory=list)  # a workbook's visible, non-empty sheets
    sheet: str | None = None  # the sheet that was read, if only one was

    @classmethod
    def from_joined_columns(cls, headers: list[str], joined_columns: Iterable[str]) -> Table:
        """Build a table from columns that have `CELL_END` after every cell."""
        columns: list[Sequence[str]] = [
            tuple(map(cache(str.strip), compose_accents(text).split(CELL_END)[:-1]))
            for text in joined_columns
        ]
        return cls(headers, columns, list(range(1, len(columns[0]) + 1)) if columns else [])

    def row_of(self, patient: int, column: int) -> int:
        """The row of the file in which a cell stands."""
        return self.header_rows[column] if self.header_rows else self.rows[patient]
