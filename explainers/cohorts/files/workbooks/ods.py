"""Reading .ods, which stores each cell's displayed text beside its value."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from explainers.cohorts.files.limits import check_cell_count, check_width
from explainers.cohorts.files.workbooks.grid import Grid
from explainers.cohorts.files.workbooks.number_formats import add_affixes, format_float

_TABLE, _OFFICE, _STYLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "style", "text")
)
_ROW, _COLUMN, _SHEET = (_TABLE + name for name in ("table-row", "table-column", "table"))
_COLUMN_REPEATS, _PARAGRAPH = _TABLE + "number-columns-repeated", _TEXT + "p"
_VALUE_TYPE, _VALUE, _FORMULA = _OFFICE + "value-type", _OFFICE + "value", _TABLE + "formula"
_SPACES = frozenset(_TEXT + name for name in ("s", "tab", "line-break"))
_AFFIXES = re.compile(r"(\D*?)[-−]?[.,]?\d(?:.*\d)?(\D*)", re.DOTALL)
_MAX_ROWS = 2**20


def _read_text(element: Element) -> str:
    if not len(element):
        return " " if element.tag in _SPACES else element.text or ""
    parts = (_read_text(child) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(parts)


def _read_cell(cell: Element) -> str | None:
    """Return the cell's text, or None for a formula without a result."""
    paragraphs = cell.findall(_PARAGRAPH)
    text = "\n".join(map(_read_text, paragraphs))
    match cell.get(_VALUE_TYPE):
        case "float" | "percentage" | "currency" as value_type if cell.get(_VALUE):
            number = float(cell.attrib[_VALUE])
            if value_type == "percentage":
                return f"{format_float(100 * number)}%"
            if not (affixes := _AFFIXES.fullmatch(text)):
                return text if re.search(r"\w", text) else format_float(number)
            is_padded = text.isdecimal() and float(text) == number
            return text if is_padded else add_affixes(format_float(number), *affixes.groups())
        case "date":
            return cell.get(_OFFICE + "date-value", text).removesuffix("T00:00:00")
        case "boolean":
            return cell.get(_OFFICE + "boolean-value", text).capitalize()
        case "string":
            return cell.get(_OFFICE + "string-value") or text
    return None if not paragraphs and cell.get(_FORMULA) else text


def _is_hidden(element: Element) -> bool:
    return element.get(_TABLE + "visibility", "visible") != "visible"


class _SheetBuilder:
    def __init__(self) -> None:
        self._grid = Grid("")
        self._rows: dict[int, dict[int, str | None]] = {}
        self._uncalculated: list[tuple[int, int]] = []
        self._row_count = self._column_count = self._cell_count = 0

    def add_column(self, element: Element) -> None:
        start = self._column_count
        self._column_count = min(start + int(element.get(_COLUMN_REPEATS, 1)), 2**14)
        if _is_hidden(element):
            self._grid.hidden_columns.update(range(start, self._column_count))

    def add_row(self, element: Element) -> None:
        first_row = self._row_count
        self._row_count += int(element.get(_TABLE + "number-rows-repeated", 1))
        if not (cells := self._read_cells(element, first_row)):
            return
        rows = range(first_row, min(self._row_count, first_row + _MAX_ROWS))
        self._cell_count += len(rows) * len(cells)
        check_cell_count(self._cell_count)
        self._rows |= dict.fromkeys(rows, cells)
        if None in cells.values():
            self._uncalculated += [(row, c) for row in rows for c in cells if cells[c] is None]
        if _is_hidden(element):
            self._grid.hidden_rows.update(rows)

    def _read_cells(self, element: Element, row: int) -> dict[int, str | None]:
        cells: dict[int, str | None] = {}
        column = 0
        for cell in element:
            repeat_count = int(cell.get(_COLUMN_REPEATS, 1))
            if cell.tag.endswith("}table-cell") and (text := _read_cell(cell)) != "":
                check_width(len(cells) + repeat_count)
                cells |= dict.fromkeys(range(column, column + repeat_count), text)
                height = int(cell.get(_TABLE + "number-rows-spanned", 1))
                width = int(cell.get(_TABLE + "number-columns-spanned", 1))
                if height > 1 or width > 1:
                    merged_range = row, column, row + height - 1, column + width - 1
                    self._grid.merged_ranges.append(merged_range)
            column += repeat_count
        return cells

    def build_grid(self, name: str) -> Grid:
        grid, columns = self._grid, sorted(set().union(*self._rows.values()))
        check_cell_count(len(columns) * len(self._rows))
        grid.name, grid.columns = name, {column: index for index, column in enumerate(columns)}
        grid.rows = {
            row: [cells.get(c) or "" for c in columns] for row, cells in self._rows.items()
        }
        grid.mark_uncalculated(self._uncalculated)
        return grid


def read_ods_grids(content: IO[bytes], hidden_sheets: list[str]) -> Iterator[Grid]:
    """Yield each visible sheet of content.xml, and append the others' names to `hidden_sheets`."""
    builder, hidden_styles = _SheetBuilder(), set()
    for _, element in iterparse(content):
        if element.tag == _ROW:
            builder.add_row(element)
            element.clear()
        elif element.tag == _COLUMN:
            builder.add_column(element)
        elif element.tag == _SHEET:
            name = element.get(_TABLE + "name", "")
            if element.get(_TABLE + "style-name") in hidden_styles:
                hidden_sheets.append(name)
            else:
                yield builder.build_grid(name)
            builder = _SheetBuilder()
        elif element.tag == _STYLE + "style" and any(
            child.get(_TABLE + "display") == "false" for child in element
        ):
            hidden_styles.add(element.get(_STYLE + "name"))
