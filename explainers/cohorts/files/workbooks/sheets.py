"""Selecting a workbook's sheets of patients, and joining them into one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from explainers.cohorts.files.annotations import is_exact_number
from explainers.cohorts.files.layout import TOP_ROWS, MissingHeaderError, lay_out, recognised
from explainers.cohorts.files.table import Recognise, RefusedRow, Row, Table
from explainers.cohorts.files.workbooks.extraction import WorkbookData
from explainers.cohorts.files.workbooks.grid import UNCALCULATED_PREFIX, SheetData
from explainers.cohorts.headers import id_column, is_id_header
from explainers.cohorts.text import header_key, listed, quoted
from explainers.errors import Refusal

_RECALCULATE = "Open the workbook in a spreadsheet program, and save it again."


def build_table(workbook: WorkbookData, recognise: Recognise, sheet_name: str | None) -> Table:
    """Read `sheet_name`, or else the best sheet and those that continue its list."""
    sheets = {sheet["name"]: sheet for sheet in workbook["sheets"] if sheet["rows"]}
    if not sheets:
        has_hidden_cells = workbook["sheets"] or workbook["hidden_sheets"]
        raise Refusal(
            f"The workbook is empty{', except for hidden cells' * bool(has_hidden_cells)}."
        )
    if sheet_name is None:
        tables = _select_tables(sheets, recognise)
    elif sheet_name in sheets:
        tables = {sheet_name: _read_sheet(sheets[sheet_name], recognise)}
    else:
        names = listed(map(quoted, sheets))
        raise Refusal(f"The workbook has no sheet {quoted(sheet_name)}. Its sheets are {names}.")
    if len(tables) == 1:
        ((name, table),) = tables.items()
        table.sheet = name
    else:
        table = _join_tables(tables, max(sheets[name]["row_numbers"][-1] for name in tables))
    table.sheets = list(sheets)
    if sheet_name is None and (unread := [quoted(name) for name in sheets if name not in tables]):
        selected = f"sheet{'s' * (len(tables) > 1)} {listed(map(quoted, tables))}"
        table.notices.append(f"Read the {selected}, and not {listed(unread, 'or')}.")
    if hidden_sheets := workbook["hidden_sheets"]:
        table.notices.append(f"Skipped as hidden: sheet {listed(map(quoted, hidden_sheets))}.")
    return table


def _get_rows(sheet: SheetData, row_count: int | None = None) -> list[Row]:
    return list(zip(sheet["row_numbers"][:row_count], sheet["rows"], strict=False))


def _read_sheet(sheet: SheetData, recognise: Recognise) -> Table:
    if sheet["error"]:
        raise Refusal(f"Sheet {quoted(sheet['name'])}: {sheet['error']}")
    table = lay_out(_get_rows(sheet), recognise)
    if sheet["has_uncalculated"]:
        _refuse_uncalculated_rows(table, recognise)
    if sheet["hidden_rows"]:
        table.notices.append(f"Skipped as hidden or filtered: row {listed(sheet['hidden_rows'])}.")
    if sheet["hidden_columns"]:
        table.notices.append(f"Skipped as hidden: column {listed(sheet['hidden_columns'])}.")
    if sheet["stray_rows"]:
        table.notices.append(f"Skipped as far below the table: row {listed(sheet['stray_rows'])}.")
    return table


def _refuse_uncalculated_rows(table: Table, recognise: Recognise) -> None:
    """Refuse each row with such a formula in an expected column, or in any if none is expected."""
    has_expected_headers = any(map(recognise, table.headers))
    errors: dict[int, str] = {}
    other_references = []
    for header, column in zip(table.headers, table.columns, strict=True):
        is_expected = recognise(header) if has_expected_headers else bool(header)
        for index, cell in enumerate(column):
            if cell.startswith(UNCALCULATED_PREFIX):
                reference = cell.removeprefix(UNCALCULATED_PREFIX)
                if is_expected:
                    errors.setdefault(index, f"Cell {reference} ({quoted(header)})")
                else:
                    other_references.append(reference)
    id_index = id_column(table.headers)
    for index, cell in errors.items():
        message = f"{cell} holds a formula with no saved result. {_RECALCULATE}"
        patient_id = None if id_index is None else table.columns[id_index][index]
        table.refused.append(RefusedRow(table.rows[index], None, message, patient_id))
    retained = [index for index in range(len(table.rows)) if index not in errors]
    table.rows = [table.rows[index] for index in retained]
    table.columns = [tuple(column[index] for index in retained) for column in table.columns]
    if other_references:
        table.notices.append(f"A formula has no saved result: cell {listed(other_references)}.")


def _preview_sheet(sheet: SheetData, recognise: Recognise) -> Table | None:
    try:
        table = lay_out(_get_rows(sheet, 2 * TOP_ROWS), recognise)
    except Refusal:
        return None
    return table if table.rows else None


def _has_numbers(table: Table) -> bool:
    """False for a codebook, whose field names look like a patient typed downwards."""
    return any(map(is_exact_number, chain.from_iterable(table.columns)))


def _select_tables(sheets: dict[str, SheetData], recognise: Recognise) -> dict[str, Table]:
    if len(sheets) == 1:
        return {name: _read_sheet(sheet, recognise) for name, sheet in sheets.items()}
    previews = {name: _preview_sheet(sheet, recognise) for name, sheet in sheets.items()}
    max_row_count = max(len(sheet["rows"]) for sheet in sheets.values())

    def rank_sheet(name: str) -> tuple[int, ...]:
        preview, sheet = previews[name], sheets[name]
        score = recognised(_get_rows(sheet, TOP_ROWS), recognise)
        is_across = preview is not None and preview.header_rows is None
        has_patients = preview is not None and (is_across or _has_numbers(preview))
        is_long = bool(sheet["error"]) or 10 * len(sheet["rows"]) > max_row_count
        return has_patients and score > 1, score, is_across, is_long

    best_name = max(sheets, key=rank_sheet)
    best = _read_sheet(sheets[best_name], recognise)
    tables = {}
    for name, preview in previews.items():
        if name == best_name:
            tables[name] = best
        elif preview and _continues_list(preview, best, recognise, (best_name, name)):
            tables[name] = _read_sheet(sheets[name], recognise)
        elif not preview and _is_headerless_part(sheets[name], best, recognise):
            raise Refusal(
                f"The sheet {quoted(name)} has no header, and may continue the list on "
                f"{quoted(best_name)}. Copy the header to it, or remove the sheet."
            )
    return tables


def _is_headerless_part(sheet: SheetData, best: Table, recognise: Recognise) -> bool:
    """Whether `sheet` starts with data, in about as many columns as `best` has."""
    try:
        lay_out(_get_rows(sheet, TOP_ROWS), recognise)
    except MissingHeaderError:
        return 3 * len(best.headers) <= 4 * len(sheet["rows"][0]) <= 5 * len(best.headers)
    except Refusal:
        pass
    return False


def _get_ids(table: Table) -> set[str] | None:
    index = id_column(table.headers)
    return None if index is None else set(table.columns[index])


def _continues_list(other: Table, best: Table, recognise: Recognise, names: Sequence[str]) -> bool:
    """Whether `other` has more patients in the columns of `best`. Refuse if that is unclear."""
    if other.header_rows and not (best.header_rows and _has_numbers(other)):
        return False
    has_expected_headers = any(recognise(h) and not is_id_header(h) for h in best.headers)
    best_keys, other_keys = (
        {
            header_key(header)
            for header in table.headers
            if header
            and not is_id_header(header)
            and (recognise(header) or not has_expected_headers)
        }
        for table in (best, other)
    )
    smaller, larger = sorted((best_keys, other_keys), key=len)
    best_ids, other_ids = _get_ids(best), _get_ids(other)
    if other_keys < best_keys and best_ids and other_ids and other_ids <= best_ids:
        return False  # an extract of the same patients
    if smaller <= larger and 2 * len(smaller) > len(larger):
        return True
    if other_keys < best_keys and best_ids and other_ids is None:
        return False  # the choices of a few drop-down lists
    if len(other_keys) > 1 if has_expected_headers else 2 * len(smaller & larger) > len(larger):
        raise Refusal(
            f"The sheets {listed(map(quoted, names))} both hold patients, under different "
            "headers. Give them the same headers, or choose one sheet."
        )
    return False


def _join_tables(tables: dict[str, Table], max_row_number: int) -> Table:
    """Append the tables' rows, aligned by header. Each sheet's row numbers get an offset."""
    stride = 10 ** max(3, len(str(max_row_number)))
    row_count = sum(len(table.rows) for table in tables.values())
    joined = Table([], [], [])
    columns: dict[tuple[str, int], list[str]] = {}
    for sheet_index, (name, table) in enumerate(tables.items()):
        start, occurrences = len(joined.rows), Counter[str]()
        for header, cells in zip(table.headers, table.columns, strict=True):
            key = header_key(header)
            occurrences[key] += 1
            if (key, occurrences[key]) not in columns:
                joined.headers.append(header)
                columns[key, occurrences[key]] = [""] * row_count
            columns[key, occurrences[key]][start : start + len(cells)] = cells
        offset = sheet_index * stride
        joined.rows += [offset + row for row in table.rows]
        joined.refused += [replace(refusal, row=offset + refusal.row) for refusal in table.refused]
        joined.notices += [f"Sheet {quoted(name)}: {notice}" for notice in table.notices]
    joined.columns = list(columns.values())
    joined.notices.insert(
        0,
        f"Read the sheets {listed(map(quoted, tables))} as one list. Row numbers rise by {stride} "
        f"with each sheet: row {stride + 2} is row 2 of {quoted(list(tables)[1])}.",
    )
    return joined
