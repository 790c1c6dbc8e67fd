"""The tables of answers in a file: its only table, or each such sheet of a workbook."""

from itertools import chain

from dashboard.studies.import_columns import LAYOUT_ERROR, get_role, has_marks
from explainers.cohorts.files.binary import load_workbook
from explainers.cohorts.files.limits import RowLimit
from explainers.cohorts.files.reader import read_table
from explainers.cohorts.files.table import Table
from explainers.cohorts.files.workbooks.extraction import WorkbookData
from explainers.cohorts.files.workbooks.sheets import build_table
from explainers.cohorts.text import header_key, listed, quoted
from explainers.errors import Refusal

LIMIT = RowLimit(20_000, "a table of answers")
EXPORTED_SHEETS = {"Table 5", "By rater", "Answers"}  # three views of the same answers


def read_answer_tables(
    data: bytes, filename: str, encoding: str | None
) -> tuple[dict[str, Table], list[str]]:
    """Return the tables by sheet name, which is "" for a single table, and any notices."""
    workbook = load_workbook(data, LIMIT)
    if workbook is None:
        return {"": read_table(data, filename, LIMIT, _is_role, encoding=encoding)}, []
    names = [sheet["name"] for sheet in workbook["sheets"] if sheet["rows"]]
    if len(names) < 2:
        tables = {"": build_table(workbook, _is_role, None)}
    elif set(names) >= EXPORTED_SHEETS:
        tables = {"By rater": build_table(workbook, _is_role, "By rater")}
    else:
        tables = _read_answer_sheets(workbook)
    if sum(len(table.rows) for table in tables.values()) > LIMIT.rows:
        raise LIMIT.refusal()
    skipped = [quoted(name) for name in names if name not in tables and len(names) > 1]
    notices = [f"No answers were read from the sheet {listed(skipped, 'or')}."] * bool(skipped)
    return tables if len(tables) > 1 else {"": next(iter(tables.values()))}, notices


def _is_role(header: str) -> bool:
    # "case," is what is left of "case, Rater 1" when spaces are tried as the delimiter.
    return get_role(header) is not None and not header.endswith((",", ";"))


def _read_answer_sheets(workbook: WorkbookData) -> dict[str, Table]:
    """Skips instructions and legends. A rater's malformed sheet is kept, to be refused."""
    tables = {}
    for sheet in workbook["sheets"]:
        if has_marks(chain.from_iterable(sheet["rows"])):
            try:
                tables[sheet["name"]] = build_table(workbook, _is_role, sheet["name"])
            except Refusal as refusal:
                raise Refusal(f"Sheet {quoted(sheet['name'])}: {refusal}") from None
    answer_headers = {
        header_key(header)
        for table in tables.values()
        if "case" in map(get_role, table.headers)
        for header, cells in zip(table.headers, table.columns, strict=True)
        if has_marks(cells) and not _is_role(header)
    }
    if not answer_headers:
        raise Refusal(LAYOUT_ERROR)
    return {
        name: table
        for name, table in tables.items()
        if not answer_headers.isdisjoint(map(header_key, table.headers))
    }
