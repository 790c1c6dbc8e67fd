"""A workbook's visible sheets as text. This module runs in the child process."""

from collections.abc import Iterator
from typing import TypedDict
from zipfile import ZipFile

from explainers.cohorts.files.limits import RowLimit, check_shape
from explainers.cohorts.files.workbooks.grid import Grid, SheetData
from explainers.errors import Refusal

# The process starts for every file, so it imports only the libraries of that file's format.
lazy from explainers.cohorts.files.workbooks.ods import read_ods_grids
lazy from explainers.cohorts.files.workbooks.xls import read_xls_grids
lazy from explainers.cohorts.files.workbooks.xlsx import XlsxReader

PREVIEW_ROW_COUNT = 100  # enough to tell whether an oversized sheet holds the patients


class WorkbookData(TypedDict):
    sheets: list[SheetData]
    hidden_sheets: list[str]


def _read_grids(data: bytes, archive: ZipFile | None, hidden_sheets: list[str]) -> Iterator[Grid]:
    if archive is None:
        return read_xls_grids(data, hidden_sheets)
    if "content.xml" in archive.namelist():
        return read_ods_grids(archive.open("content.xml"), hidden_sheets)
    if "xl/workbook.bin" in archive.namelist():
        raise Refusal("The workbook is in the binary format .xlsb. Save it as .xlsx or CSV.")
    return XlsxReader(archive, data).read_grids(hidden_sheets)


def extract_workbook(data: bytes, archive: ZipFile | None, limit: RowLimit) -> WorkbookData:
    """`archive` is `data` opened as a zip file, or None for .xls."""
    workbook, cell_count = WorkbookData(sheets=[], hidden_sheets=[]), 0
    for grid in _read_grids(data, archive, workbook["hidden_sheets"]):
        row_count, width, error = len(grid.rows.keys() - grid.hidden_rows), len(grid.columns), ""
        try:
            check_shape(row_count, width, limit, cell_count + row_count * width)
        except Refusal as refusal:
            error = str(refusal)
            grid.rows = {row: grid.rows[row] for row in sorted(grid.rows)[:PREVIEW_ROW_COUNT]}
        cell_count += len(grid.rows) * width
        sheet = grid.to_sheet_data()
        sheet["error"] = error
        if sheet["rows"] or sheet["hidden_rows"]:
            workbook["sheets"].append(sheet)
    return workbook
