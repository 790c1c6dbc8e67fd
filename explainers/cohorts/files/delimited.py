"""CSV, TSV and other text with a patient on each line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import batched, islice
from operator import itemgetter

from explainers.cohorts.files.layout import TOP_ROWS, lay_out, recognised
from explainers.cohorts.files.limits import (
    MOST_COLUMNS,
    SPARE_ROWS,
    RowLimit,
    check_shape,
    check_width,
)
from explainers.cohorts.files.table import MAX_CACHED_CELLS, Recognise, Row, Table
from explainers.errors import Refusal

_DELIMITERS = ("\t", ";", ",", "|")
_TYPED_DELIMITERS = (":", "=", " ")  # these occur inside values, so only headers can choose them
_DECLARED = re.compile(r'"?sep=([,;|:\t ])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_CHARACTERS = 2**20
_CHECK_EVERY = 100  # rows
_MOST_LINES = 2**21  # twice a full worksheet, which Excel may save with all its empty rows


def read_delimited(text: str, recognise: Recognise, limit: RowLimit) -> Table:
    if max(text.count("\n"), text.count("\r")) > _MOST_LINES:
        raise limit.refusal()
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _choose_delimiter(text[:_SAMPLE_CHARACTERS], recognise)
    rows: list[Row] = []
    width = 0
    text = _escape_ditto_marks(text, delimiter, limit)
    for batch in batched(_rows(text, delimiter), _CHECK_EVERY, strict=False):
        rows += batch
        width = max(width, *map(len, map(itemgetter(1), batch)))
        check_shape(len(rows), width, limit)
    table = lay_out(rows, recognise, ragged=True)
    # Where commas do not part the cells, they may be the decimal mark, and "1.200" a thousand.
    table.decimals = "." if delimiter == "," else ""
    return table


def _escape_ditto_marks(text: str, delimiter: str, limit: RowLimit) -> str:
    """Quote each cell that is a lone quotation mark, if that gives more complete rows.

    The same characters also start or end a valid quoted cell, so both readings are tried.
    """
    if '"' not in text or delimiter == " ":
        return text
    other = rf"[^{re.escape(delimiter)}\r\n]"
    lone_quote = rf'"(?:(?<!{other}")|(?<= ")(?<!{other} "))(?= *+(?!{other}))'
    escaped, mark_count = re.subn(lone_quote, '""""', text)
    if not mark_count:
        return text

    def count_complete_rows(candidate: str) -> int:
        rows = islice(_rows(candidate, delimiter), limit.rows + SPARE_ROWS)
        try:
            widths = Counter(len(cells) for _, cells in rows)
        except Refusal:
            return 0
        return max((count for width, count in widths.items() if width > 1), default=0)

    return max(text, escaped, key=count_complete_rows)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = (
        _checked(line, delimiter) if len(line) > MOST_COLUMNS or '" ' in line else line
        for line in io.StringIO(text, newline="")
    )
    row = extra_line_count = cached_count = 0
    tidy = cache(str.strip)
    try:
        # Not strict, a quote left open would silently swallow the patients below it.
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        for row, cells in enumerate(reader, start=1):
            if reader.line_num != row + extra_line_count:
                extra_line_count = reader.line_num - row
                _check_multiline_cells(row, cells, delimiter)
            if (cached_count := cached_count + len(cells)) > MAX_CACHED_CELLS:
                tidy.cache_clear()
                cached_count = 0
            # Unlike lists, tuples of strings cost the garbage collector nothing.
            if any(cells) and any(stripped := tuple(map(tidy, cells))):
                yield row, stripped
    except csv.Error:
        raise Refusal(
            f"Row {row + 1} cannot be split into cells: "
            "it has a quotation mark out of place, or an extremely long cell."
        ) from None


def _check_multiline_cells(row_number: int, cells: list[str], delimiter: str) -> None:
    """Refuse a quoted cell whose lines are complete rows: two stray quotes enclose them."""
    delimiter_count = len(cells) - 1
    for index, cell in enumerate(cells):
        counts = [line.count(delimiter) for line in cell.splitlines()]
        inner_counts = [delimiter_count] * (len(counts) - 2)
        if delimiter_count > 2 and counts == [delimiter_count - index, *inner_counts, index]:
            raise Refusal(
                f"Row {row_number}, column {index + 1}: a quotation mark opens a cell that "
                "encloses the next row. Remove the mark, or close it in the same row."
            )


def _checked(line: str, delimiter: str) -> str:
    if len(line) > MOST_COLUMNS:
        check_width(line.count(delimiter))
    # Spaces between a closing quote and the delimiter are harmless, but strict reading stops there.
    if '" ' in line and delimiter != " ":
        return re.sub(rf'" +(?={re.escape(delimiter)}|[\r\n]|$)', '"', line)
    return line


def _choose_delimiter(sample: str, recognise: Recognise) -> str:
    """The one that reveals most wanted headers, and then the one that gives the evenest rows."""

    def merit(delimiter: str) -> tuple[int, int, int]:
        rows: list[Row] = []
        with suppress(Refusal):
            rows.extend(islice(_rows(sample, delimiter), TOP_ROWS))
        headers = recognised(rows, recognise)
        if delimiter in _TYPED_DELIMITERS:
            return (headers if headers > 1 else -1), -1, 0
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        return headers, count, width

    present = [mark for mark in (*_DELIMITERS, *_TYPED_DELIMITERS) if mark in sample]
    merits = {mark: merit(mark) for mark in dict.fromkeys([",", *present])}
    tabular = max(merits[mark][0] for mark in merits if mark in _DELIMITERS)
    # A header such as "Age at surgery" falls into words that look like headers themselves.
    return max(
        (mark for mark in merits if mark in _DELIMITERS or tabular < 2), key=merits.__getitem__
    )
