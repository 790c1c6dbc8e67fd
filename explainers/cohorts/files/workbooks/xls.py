"""Reading .xls: calamine gives the values, and xlrd how they are displayed."""

import io
from collections.abc import Iterator

import xlrd
from python_calamine import CalamineWorkbook

from explainers.cohorts.files.workbooks.grid import Grid
from explainers.cohorts.files.workbooks.number_formats import changes_text


def read_xls_grids(data: bytes, hidden_sheets: list[str]) -> Iterator[Grid]:
    """Yield each visible worksheet, and append the others' names to `hidden_sheets`."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    styled_workbook = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),  # by default standard output, which carries the result
    )
    formats = {
        index: code
        for index, style in enumerate(styled_workbook.xf_list)
        if changes_text(code := styled_workbook.format_map[style.format_key].format_str or "")
    }
    for sheet in styled_workbook.sheets():
        if sheet.visibility:
            hidden_sheets.append(sheet.name)
            continue
        grid = Grid(sheet.name)
        grid.load_values(workbook.get_sheet_by_name(sheet.name, load_merged_cells=False))
        for row in grid.rows if formats else ():
            for column, cell in enumerate(sheet.row(row)):
                if cell.xf_index in formats:
                    grid.apply_format(row, column, formats[cell.xf_index])
        grid.hidden_rows = {index for index, row in sheet.rowinfo_map.items() if row.hidden}
        grid.hidden_columns = {index for index, info in sheet.colinfo_map.items() if info.hidden}
        grid.merged_ranges = [
            (top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells
        ]
        yield grid
