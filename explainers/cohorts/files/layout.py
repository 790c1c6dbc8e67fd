"""Finding the header and the patients among a sheet's titles, notes and empty rows."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from operator import itemgetter

from explainers.cohorts.files.annotations import (
    DITTO_MARKS,
    add_unit,
    apply_legend,
    is_exact_number,
    is_legend_row,
    is_number,
    is_numeric_column,
    parse_code_labels,
    resolve_ditto_marks,
)
from explainers.cohorts.files.table import Recognise, RefusedRow, Row, Table
from explainers.cohorts.headers import is_id_header
from explainers.cohorts.numbers import plain_numbers
from explainers.cohorts.text import counted, header_key, listed, means_unknown
from explainers.cohorts.units import is_unit
from explainers.errors import Refusal

TOP_ROWS = 100  # the header is looked for among these
_LEFT_COLUMNS = 4  # and, where a patient is typed downwards, among these
_SAMPLE_ROWS = 20  # compared with a row to classify it as header, legend or data
_SUMMARY_WORDS = ("total", "totals", "sum", "mean", "average", "median")
_SUMMARIES = frozenset(
    change_case(word) + ending
    for word in _SUMMARY_WORDS
    for change_case in (str.lower, str.title, str.upper)
    for ending in ("", ":")
)
_RULE = re.compile(r"[-=:+_]{3,}")


class MissingHeaderError(Refusal):
    """The first row of a table holds data."""


def recognised(rows: Sequence[Row], recognise: Recognise) -> int:
    """How many wanted headers the best row or column holds."""
    return max(_best_row(rows, recognise)[0], _best_column(rows, recognise)[0])


def lay_out(rows: Sequence[Row], recognise: Recognise, ragged: bool = False) -> Table:
    """`rows` hold no empty row. In text, which may be `ragged`, cells can slip out of line."""
    if not rows:
        raise Refusal("The file is empty.")
    across, header = _best_row(rows, recognise)
    down, column = _best_column(rows, recognise)
    if down > max(across, 1):
        return _downwards(rows, column, recognise, ragged)
    if not across:
        header = _likeliest_header(rows)
        _check_header(rows[header], rows[header + 1 : header + 1 + _SAMPLE_ROWS])
    return _across(rows[header][1], rows[header + 1 :], recognise, ragged)


def _score(cells: Sequence[str], recognise: Recognise) -> int:
    return sum(map(recognise, set(cells)))


def _is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("#") and cells[0] != "#"


def _best_row(rows: Sequence[Row], recognise: Recognise) -> tuple[int, int]:
    scores = [_score(cells, recognise) for _, cells in rows[:TOP_ROWS]]
    # cBioPortal describes its columns in "#" lines above the real header.
    plain = [0 if _is_comment(row[1]) else score for row, score in zip(rows, scores, strict=False)]
    best = plain if 2 * max(plain, default=0) >= max(scores, default=0) else scores
    return (max(best), best.index(max(best))) if best else (0, 0)


def _best_column(rows: Sequence[Row], recognise: Recognise) -> tuple[int, int]:
    left = zip_longest(*(cells[:_LEFT_COLUMNS] for _, cells in rows[:TOP_ROWS]), fillvalue="")
    scores = [_score(cells, recognise) for cells in left] or [0]
    return max(scores), scores.index(max(scores))


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _likeliest_header(rows: Sequence[Row]) -> int:
    """The first row that spans the table, which a title does not."""
    top = [cells for _, cells in rows[:TOP_ROWS]]
    widths = sorted(_filled(cells) for cells in top)
    usual = widths[len(widths) * 3 // 4]
    spanning = [
        position
        for position, cells in enumerate(top)
        if _filled(cells) + (not cells[0]) >= 0.8 * usual and _filled(cells) >= min(usual, 2)
    ]
    first = next((row for row in spanning if not _is_comment(top[row])), spanning[0])
    if first != spanning[0] and any(map(is_number, top[first])):
        return spanning[0]  # the header itself is written as a comment
    return first


def _check_header(header: Row, body: Sequence[Row]) -> None:
    """Refuse a table whose first row has the same kinds of values as the rows below it."""
    row_number, names = header
    numbers = [cell for cell in names if is_exact_number(cell)]
    if len(numbers) > 2 and any(
        numbers == [str(start + offset) for offset in range(len(numbers))] for start in (0, 1)
    ):
        return  # numbered columns, as pandas writes them
    rows = [cells for _, cells in body if cells != names]
    value_count = 0
    for index, name in enumerate(names):
        column = [cells[index] for cells in rows if index < len(cells)]
        if means_unknown(name):
            continue
        if not is_number(name) and is_numeric_column(column):
            return
        value_count += name in column or (is_number(name) and _is_near_range(name, column))
    if value_count and 3 * value_count >= _filled(names):
        raise MissingHeaderError(
            f"Row {row_number} holds data, not column names: the file has no header. "
            "Add a first row that names each column."
        )


def _is_near_range(cell: str, column: Sequence[str]) -> bool:
    """False for a numeric column name, such as a year or a gene id, far from its values."""
    number, *values = plain_numbers([cell, *column], ".,")
    magnitudes = [abs(value) for value in values if not math.isnan(value)]
    return not magnitudes or math.isnan(number) or abs(number) <= 10 * max(*magnitudes, 1)


def _downwards(rows: Sequence[Row], column: int, recognise: Recognise, ragged: bool) -> Table:
    rows = [(row, cells[column:]) for row, cells in rows if any(cells[column : column + 1])]
    named = [(row, cells) for row, cells in rows if recognise(cells[0])]
    usual = max(Counter(len(cells) for _, cells in named).most_common(1)[0][0], 2)
    for row, cells in named:
        if ragged and any(cells[usual:]):
            raise Refusal(
                f"Row {row} has more cells than the other rows. "
                "Put a value that holds a comma in quotes."
            )
    rows = [(row, cells) for row, cells in rows if row >= named[0][0] or any(cells[1:])]
    headers, *patients = zip_longest(*(cells[:usual] for _, cells in rows), fillvalue="")
    wanted = [place for place, header in enumerate(headers) if recognise(header)]
    body = [
        (named[0][0], cells)
        for cells in patients
        if any(cells[place] for place in wanted)
        and header_key(cells[0]) not in ("note", "notes", "comment", "comments", "help")
    ]
    # A first row such as "Field, Value, Unit" names the columns and is no value.
    skip = int(header_key(headers[0]) in ("field", "variable", "item", "parameter", "fieldname"))
    body = [(row, cells[skip:]) for row, cells in body]
    body.sort(key=lambda patient: not _holds_units(patient[1]))
    table = _across(headers[skip:], body, recognise, ragged=False)
    table.header_rows = [row for row, _ in rows[skip:]]
    return table


def _holds_units(cells: Sequence[str]) -> bool:
    units = sum(map(is_unit, cells))
    said = [cell for cell in cells if not means_unknown(cell)] if units else []
    return 2 * units > len(said) and not any(map(is_number, said))


def _is_header_too(cells: Sequence[str], headers: Sequence[str], recognise: Recognise) -> bool:
    if _is_comment(cells) and _is_comment(headers):
        return True
    if any(map(is_number, cells)):
        return False
    alike = sum(
        bool(cell) and (recognise(cell) or header_key(cell) == header_key(header))
        for cell, header in zip(cells, headers, strict=False)
    )
    return alike >= max(2, (_score(headers, recognise) or _filled(headers)) / 2)


def _is_note(cells: Sequence[str], width: int, starts_with_field: bool) -> bool:
    first = cells[0]
    if first.startswith("#") and (len(cells) < width or first.startswith("# ")):
        return True
    alone = width > 1 and not any(cells[1:])
    if alone and starts_with_field and len(cells) == width:
        return False  # a patient of whom one value is known
    return alone and (" " in first or first.startswith("#"))


def _summary_rows(body: Sequence[Row], starts_with_id: bool) -> set[int]:
    """A "Total" that recurs in a column of findings is a finding, such as a total mastectomy."""
    found = [(row, cells[0]) for row, cells in body if cells[0] in _SUMMARIES]
    uses = Counter(word for _, word in found)
    last = {row for row, _ in body[-len(_SUMMARY_WORDS) :]}
    return {row for row, word in found if starts_with_id or (uses[word] == 1 and row in last)}


def _across(
    header_cells: Sequence[str], body: Sequence[Row], recognise: Recognise, ragged: bool
) -> Table:
    headers, start, legends = _with_second_headers(header_cells, body, recognise)
    width = len(headers)
    names = {form for cell in header_cells if cell for form in (cell, cell.lower(), cell.upper())}
    special_cells = names | DITTO_MARKS
    last_named = max((place + 1 for place, header in enumerate(headers) if header), default=0)
    starts_with_id = is_id_header(headers[0])
    starts_with_field = not starts_with_id and recognise(headers[0])
    summaries = _summary_rows(body, starts_with_id)
    table, notes, ditto_indices = Table(headers, [], []), [], []
    patients: list[Sequence[str]] = []
    for row, cells in body[start:]:
        is_special = not special_cells.isdisjoint(cells)
        if is_special and _repeats_header(row, cells, header_cells, names):
            continue
        first = cells[0]
        if (
            row in summaries
            or (("#" in first or " " in first) and _is_note(cells, width, starts_with_field))
            or not (first or ragged or any(cells[:last_named]))  # beside the table
        ):
            notes.append(row)
        elif len(cells) != width and ragged and (len(cells) < last_named or any(cells[width:])):
            table.refused.append(RefusedRow(row, None, _misaligned(len(cells), last_named)))
        else:
            if is_special:
                ditto_indices.append(len(patients))
            table.rows.append(row)
            patients.append(cells if len(cells) == width else [*cells, *[""] * width][:width])
    table.columns = [tuple(map(itemgetter(place), patients)) for place in range(width)]
    resolve_ditto_marks(table, ditto_indices)
    for row, cells in legends:
        apply_legend(table, row, cells if len(cells) >= last_named else ())
    if notes:
        table.notices.append(f"Skipped as notes or totals, not patients: row {listed(notes)}.")
    return table


def _repeats_header(
    row: int, cells: Sequence[str], headers: Sequence[str], names: set[str]
) -> bool:
    """Two tables joined into one file repeat the header, and may not agree on its order."""
    shared = names.intersection(cells)
    if 2 * len(shared) <= len(set(headers) - {""}):
        return False
    if any(map(is_number, shared)) and cells != headers:
        return False
    # Either copy may leave a name empty, as R and pandas do for the index column.
    pairs = zip_longest(cells, headers, fillvalue="")
    if any(
        cell and header_key(cell) != header_key(header) and (header or cell in names)
        for cell, header in pairs
    ):
        raise Refusal(f"Row {row} starts a second table with other columns. Keep one in a file.")
    return True


def _with_second_headers(
    header_cells: Sequence[str], body: Sequence[Row], recognise: Recognise
) -> tuple[list[str], int, list[Row]]:
    """Return the headers with their units, the index of the first patient, and the legend rows."""
    headers = [" ".join(cell.split()) for cell in header_cells]
    legends: list[Row] = []
    for start, (_, cells) in enumerate(body[:2], 1):
        if any(cell.startswith("CDE_ID:") for cell in cells):  # the last of TCGA's header rows
            return headers, start, legends
    for start, (row, cells) in enumerate(body[:TOP_ROWS]):
        if all(_RULE.fullmatch(cell) for cell in cells if cell):
            continue
        following_rows = [cells for _, cells in body[start + 1 : start + 1 + _SAMPLE_ROWS]]
        has_units = _holds_units(cells)
        if not has_units and _is_header_too(cells, header_cells, recognise):
            headers = _replace_group_names(headers, cells)
        elif not has_units and not is_legend_row(cells, following_rows):
            return headers, start, legends
        elif not has_units or any(map(parse_code_labels, cells)):
            legends.append((row, cells))
        headers[: len(cells)] = map(add_unit, headers, cells, strict=False)
    return headers, min(len(body), TOP_ROWS), legends


def _replace_group_names(headers: Sequence[str], cells: Sequence[str]) -> list[str]:
    """Where one header spans several columns, take their names from the row below it."""
    counts = Counter(headers)
    return [
        cell if cell and header and counts[header] > 1 else header
        for header, cell in zip(headers, [*cells, *[""] * len(headers)], strict=False)
    ]


def _misaligned(cells: int, headers: int) -> str:
    advice = (
        "Put a value that holds a comma in quotes."
        if cells > headers
        else "Leave an empty cell for each unknown value."
    )
    return (
        f"The row has {counted(cells, 'cell')} for {counted(headers, 'column')}, so its values may "
        f"stand under the wrong headers. {advice}"
    )
