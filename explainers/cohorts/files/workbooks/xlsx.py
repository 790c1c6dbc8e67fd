"""Reading .xlsx: calamine gives the values, and the worksheet's XML how they are displayed.

The XML is searched with regular expressions for the few elements that matter. Parsing each
element in Python would take several times as long as reading the values.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook

from explainers.cohorts.files.workbooks.grid import Grid, format_column
from explainers.cohorts.files.workbooks.number_formats import changes_text

MAX_SPARSE_AREA = 1_000_000  # cells in the bounding box above which a sparse sheet is compacted
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_REFERENCE = rb'<c r="([A-Z]+)(\d+)"'
_CELL = re.compile(_REFERENCE)
_FILLED_CELL = re.compile(_REFERENCE + rb"(?=[^>]*+(?<!/)>)")
_FORMULA_CELL = re.compile(
    _REFERENCE + rb"([^>]*+)(?<!/)>\s*<f\b[^>]*+(?:(?<=/)>|>[^<]*</f>)\s*(?:<v\b[^>]*>([^<]*))?"
)
_ATTRIBUTE = re.compile(rb"""([\w:]+)\s*=\s*["']([^"']*)["']""")
_TRUE = (b"1", b"true")


@cache
def _parse_column(letters: bytes) -> int:
    index = 0
    for letter in letters:
        index = 26 * index + letter - ord("A") + 1
    return index - 1


def _parse_attributes(tag: bytes) -> dict[bytes, bytes]:
    return dict(_ATTRIBUTE.findall(tag))


class XlsxReader:
    def __init__(self, archive: ZipFile, data: bytes) -> None:
        self._archive = archive
        self._workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self._paths = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._root = self._parse_part("xl/workbook.xml")
        self._formats = self._read_formats()

    def read_grids(self, hidden_sheets: list[str]) -> Iterator[Grid]:
        """Yield each visible worksheet, and append the others' names to `hidden_sheets`."""
        targets = {
            relation.get("Id"): posixpath.normpath(
                posixpath.join("/xl", relation.get("Target", ""))
            )
            for relation in self._parse_part("xl/_rels/workbook.xml.rels")
            if relation.get("Type", "").endswith("/worksheet")
        }
        for sheet in self._root.iterfind("{*}sheets/{*}sheet"):
            name = sheet.attrib["name"]
            relation_id = next(value for key, value in sheet.items() if key.endswith("}id"))
            if sheet.get("state", "visible") != "visible":
                hidden_sheets.append(name)
            elif relation_id in targets:
                yield self._read_grid(name, self._paths[targets[relation_id][1:].lower()])

    def _parse_part(self, path: str) -> ElementTree.Element:
        is_present = path in self._paths
        return ElementTree.fromstring(
            self._archive.read(self._paths[path]) if is_present else "<a/>"
        )

    def _read_formats(self) -> dict[bytes, str]:
        """Return the number format of each style index whose format adds text."""
        styles = self._parse_part("xl/styles.xml")
        codes = _BUILT_IN_FORMATS | {
            element.get("numFmtId"): element.get("formatCode", "")
            for element in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            b"%d" % index: code
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if changes_text(code := codes.get(style.get("numFmtId"), ""))
        }

    def _read_grid(self, name: str, path: str) -> Grid:
        grid = Grid(name)
        xml, is_sparse = _normalize_sheet(self._archive.read(path))
        if is_sparse:
            compacted, row_indices, column_indices = _compact_sheet(xml)
            grid.load_values(
                self._load_replaced(name, path, compacted), row_indices, column_indices
            )
        else:
            grid.load_values(self._workbook.get_sheet_by_name(name, load_merged_cells=False))
        if self._formats:
            for style in re.finditer(rb' s="(%b)"' % b"|".join(self._formats), xml):
                if cell := _CELL.match(xml, xml.rfind(b"<", 0, style.start())):
                    row, column = int(cell[2]) - 1, _parse_column(cell[1])
                    grid.apply_format(row, column, self._formats[style[1]])
        grid.mark_uncalculated(self._find_uncalculated(xml))
        _read_structure(xml, grid)
        return grid

    def _load_replaced(self, name: str, path: str, xml: bytes) -> CalamineSheet:
        """Load the sheet `name` from a copy of the workbook in which `path` holds `xml`."""
        with ZipFile(buffer := io.BytesIO(), "w") as copy:
            for member in self._paths.values():
                copy.writestr(member, xml if member == path else self._archive.read(member))
        buffer.seek(0)
        return CalamineWorkbook.from_filelike(buffer).get_sheet_by_name(
            name, load_merged_cells=False
        )

    def _find_uncalculated(self, xml: bytes) -> list[tuple[int, int]]:
        if b"</f>" not in xml:
            return []
        formulas = _FORMULA_CELL.findall(xml)
        # Some libraries store 0 for every formula, and ask the application to calculate on load.
        has_placeholders = all(value in (b"", b"0") for *_, value in formulas) and any(
            element.get("fullCalcOnLoad") in ("1", "true")
            for element in self._root.iterfind("{*}calcPr")
        )
        return [
            (int(row) - 1, _parse_column(column))
            for column, row, attributes, value in formulas
            if has_placeholders or not (value or b'tr"' in attributes)  # t="str", t="inlineStr"
        ]


def _normalize_sheet(xml: bytes) -> tuple[bytes, bool]:
    """Return `xml` with every cell starting `<c r="A1"`, and whether it is large but sparse."""
    if (match := re.search(rb"<(\w+:)?worksheet\b", xml)) and match[1]:
        xml = xml.replace(b"<" + match[1], b"<").replace(b"</" + match[1], b"</")
    # One pass finds both the columns beyond Z and the cells in another form.
    pattern = re.compile(rb'<c(?! r="[A-Z]\d)(?: r="([A-Z]+)|[\s>/])')
    columns = set(pattern.findall(xml))
    if b"" in columns:
        xml = _add_references(xml)
        columns = set(pattern.findall(xml))
    width = max(map(_parse_column, columns), default=25) + 1
    last_value = max(xml.rfind(b"</v>"), 0)
    last_value = max(last_value, xml.rfind(b"</is>", last_value))
    last_cell = _CELL.match(xml, max(xml.rfind(b'<c r="', 0, last_value), 0))
    area = width * int(last_cell[2]) if last_cell else 0
    # A cell takes about 30 bytes of XML, and 32 in calamine whether it is empty or not.
    return xml, area > max(MAX_SPARSE_AREA, len(xml) // 2)


def _add_references(xml: bytes) -> bytes:
    """Rewrite each row and cell with an explicit reference as its first attribute."""
    row, column = 0, -1

    def rewrite_tag(match: re.Match[bytes]) -> bytes:
        nonlocal row, column
        attributes = _parse_attributes(match[2])
        reference = attributes.pop(b"r", b"")
        if match[1] == b"row":
            row, column = int(reference or row + 1), -1
            reference = b"%d" % row
        else:
            column = _parse_column(reference.rstrip(b"0123456789")) if reference else column + 1
            reference = b"%b%d" % (format_column(column).encode(), row)
        others = b"".join(b' %b="%b"' % pair for pair in attributes.items())
        return b'<%b r="%b"%b' % (match[1], reference, others)

    return re.sub(rb"<(row|c)(?=[\s>/])([^>/]*)", rewrite_tag, xml)


def _compact_sheet(xml: bytes) -> tuple[bytes, list[int], list[int]]:
    """Renumber the cells without empty rows and columns. Also return their original indices."""
    references = _FILLED_CELL.findall(xml)
    columns = sorted({column for column, _ in references}, key=_parse_column)
    rows = sorted({row for _, row in references}, key=int)
    new_columns = {column: format_column(index).encode() for index, column in enumerate(columns)}
    new_rows = {row: number for number, row in enumerate(rows, 1)}
    xml = _FILLED_CELL.sub(
        lambda match: b'<c r="%b%d"' % (new_columns[match[1]], new_rows[match[2]]), xml
    )
    return xml, [int(row) - 1 for row in rows], list(map(_parse_column, columns))


def _read_structure(xml: bytes, grid: Grid) -> None:
    """Set the hidden rows, hidden columns and merged ranges of `grid`."""
    data_start, data_end = xml.find(b"<sheetData"), xml.rfind(b"</sheetData>")
    for tag in re.findall(rb"<col\s[^>]*", xml[:data_start]):
        column = _parse_attributes(tag)
        if column.get(b"hidden") in _TRUE or column.get(b"width") == b"0":
            last_column = min(int(column[b"max"]), 2**14)
            grid.hidden_columns.update(range(int(column[b"min"]) - 1, last_column))
    for pattern in (rb'hidden="(?:1|true)"', rb' ht="0"'):
        for match in re.compile(pattern).finditer(xml, data_start, data_end):
            tag = xml[xml.rfind(b"<", 0, match.start()) : xml.find(b">", match.end())]
            if tag.startswith(b"<row") and (number := _parse_attributes(tag).get(b"r")):
                grid.hidden_rows.add(int(number) - 1)
    merges = re.findall(rb'<mergeCell\s+ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"', xml[data_end:])
    grid.merged_ranges = [
        (int(top) - 1, _parse_column(left), int(bottom) - 1, _parse_column(right))
        for left, top, right, bottom in merges
    ]
