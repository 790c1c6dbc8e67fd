"""Writing tables that spreadsheets open, with every text staying text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from math import isfinite

lazy from xlsxwriter import Workbook
lazy from xlsxwriter.worksheet import Worksheet

Cell = str | int | float | None
Rows = Iterable[Sequence[Cell]]
WIDTH_SAMPLE_ROWS = 200  # measuring every cell would take as long as writing it
MAX_COLUMN_WIDTH = 42  # in characters
CELL_CACHE_SIZE = 2**14  # a long table repeats its cells, and writing a float out is slow
FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(rows: Rows) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    output = io.StringIO()
    written = lru_cache(CELL_CACHE_SIZE, typed=True)(_csv_cell)
    csv.writer(output).writerows(map(written, row) for row in rows)
    return output.getvalue()


def csv_file(rows: Rows) -> bytes:
    """With a byte-order mark, without which Excel garbles "4–9"."""
    return csv_text(rows).encode("utf-8-sig")


def workbook_file(sheets: Mapping[str, Rows]) -> bytes:
    """The first row of each sheet is its header. No text becomes a formula, a link or a number."""
    output = io.BytesIO()
    # Without in_memory, the rows would pass through temporary files.
    with Workbook(output, {"in_memory": True}) as workbook:
        header_format = workbook.add_format({"bold": True})
        for name, rows in sheets.items():
            sheet, table = workbook.add_worksheet(name), list(rows)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, header_format)
            for column_index, width in enumerate(_measure_column_widths(table)):
                sheet.set_column(column_index, column_index, width)
            for row_index, row in enumerate(table):
                _write_row(sheet, row_index, row)
    return output.getvalue()


def _write_row(sheet: Worksheet, row_index: int, row: Sequence[Cell]) -> None:
    """`Worksheet.write_row` would turn text such as "{=1+1}" into a formula."""
    for column_index, cell in enumerate(row):
        if isinstance(cell, str):
            if cell:
                sheet.write_string(row_index, column_index, cell)  # truncates to Excel's limit
        elif isinstance(cell, bool):
            sheet.write_boolean(row_index, column_index, cell)
        elif cell is not None and isfinite(cell):
            sheet.write_number(row_index, column_index, cell)


def _measure_column_widths(table: Sequence[Sequence[Cell]]) -> list[int]:
    columns = zip_longest(*table[:WIDTH_SAMPLE_ROWS])
    max_lengths = (max(len(str(cell or "")) for cell in column) for column in columns)
    return [min(length + 2, MAX_COLUMN_WIDTH) for length in max_lengths]


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        return f"'{cell}"
    return "" if cell is None else str(cell)
