"""What a table's author writes instead of values: legend rows and ditto marks."""

import re
from collections.abc import Sequence
from itertools import pairwise

from explainers.cohorts.files.table import Table
from explainers.cohorts.numbers import parse_quantity
from explainers.cohorts.text import header_key, listed, means_unknown, quoted
from explainers.cohorts.units import is_unit, split_unit

DITTO_MARKS = frozenset({'"', "''", "”", "“", "„", "″", "〃", '-"-', "-//-", "ditto", "Ditto"})
_MAX_LEGEND_LENGTH = 500
_CODE = re.compile(r"(?:^|(?<=[\s,;/|(\[]))(-?\d{1,4}|[A-Za-z]) ?(?:=|:(?= ?[^\W\d])) ?")
_ALTERNATIVES = re.compile(r"[^\W\d]+(?:(?: ?[/|] ?| or )[^\W\d]+)+|\+ ?/ ?-|0 ?/ ?1")
_HINT = re.compile(r"\(.*\)|\[.*\]|e\.g\..*", re.DOTALL)


def is_number(cell: str) -> bool:
    quantity = parse_quantity(cell)
    return quantity is not None and not quantity.unit


def is_exact_number(cell: str) -> bool:
    """Unlike `is_number`, reject ranges and bounds."""
    quantity = parse_quantity(cell, ".,")
    return quantity is not None and not quantity.unit and quantity.exact is not None


def is_numeric_column(cells: Sequence[str]) -> bool:
    known_cells = [cell for cell in cells if not means_unknown(cell)]
    return 2 * sum(map(is_number, known_cells)) > len(known_cells)


def parse_code_labels(cell: str) -> dict[str, str]:
    """Parse "0 = pre, 1 = post". One pair counts only if it declares a missing-value code."""
    matches = list(_CODE.finditer(cell)) if len(cell) <= _MAX_LEGEND_LENGTH else []
    ends = [*(match.start() for match in matches), len(cell)]
    labels = {
        match[1]: cell[match.end() : end].strip(" \n,;/|)]")
        for match, (_, end) in zip(matches, pairwise(ends), strict=True)
    }
    if len(labels) == 1 and not ("=" in cell and all(map(means_unknown, labels.values()))):
        return {}
    return labels if all(labels.values()) else {}


def is_legend_row(cells: Sequence[str], following_rows: Sequence[Sequence[str]]) -> bool:
    """Whether `cells` describe their columns, judged against the `following_rows`."""
    quantities = (parse_quantity(cell, ".,") for cell in cells if "=" not in cell)
    if any(
        quantity and quantity.exact is not None and (not quantity.unit or is_unit(quantity.unit))
        for quantity in quantities
    ):
        return False
    known_count = strong_evidence = weak_evidence = 0
    for index, cell in enumerate(cells):
        if means_unknown(cell):
            continue
        column = [row[index] for row in following_rows if index < len(row)]
        if cell in column:
            return False
        known_count += 1
        if parse_code_labels(cell):
            strong_evidence += 2
        elif is_unit(cell) or _HINT.fullmatch(cell) or _ALTERNATIVES.fullmatch(cell):
            strong_evidence += 1
        elif not any(map(str.isdigit, cell)) and is_numeric_column(column):
            # A single word above numbers may be a value, such as "positive".
            strong_evidence += " " in cell
            weak_evidence += " " not in cell
    return strong_evidence >= 2 and 2 * (strong_evidence + weak_evidence) >= known_count


def add_unit(header: str, description: str) -> str:
    """Append to `header` the unit that `description` is, or ends with."""
    description = re.split("[,;] ", description)[0] if "=" in description else description
    unit = description.strip("()[]") if is_unit(description) else split_unit(description)[1]
    if not unit or header_key(header).endswith(header_key(unit)):
        return header
    return f"{header} ({unit})"


def apply_legend(table: Table, row_number: int, cells: Sequence[str]) -> None:
    """Replace the codes that a legend row defines with their labels."""
    decoded_headers = []
    for index, cell in enumerate(cells[: len(table.headers)]):
        labels, column = parse_code_labels(cell), table.columns[index]
        if labels and not labels.keys().isdisjoint(column):
            table.columns[index] = tuple(labels.get(code, code) for code in column)
            decoded_headers.append(quoted(table.headers[index]))
    usage = f" Its codes were applied to {listed(decoded_headers)}." if decoded_headers else ""
    table.notices.append(f"Row {row_number} is a legend, not a patient.{usage}")


def resolve_ditto_marks(table: Table, indices: Sequence[int]) -> None:
    """In the patients at `indices`, replace each ditto mark with the cell above it."""
    # The cell above a mark is unavailable if its row was refused.
    refused_rows = {refusal.row for refusal in table.refused}
    indices = [index for index in indices if index and table.rows[index] - 1 not in refused_rows]
    resolved_rows = set()
    for column_index, column in enumerate(table.columns):
        if marked_indices := [index for index in indices if column[index] in DITTO_MARKS]:
            cells = list(column)
            for index in marked_indices:
                cells[index] = cells[index - 1]
                resolved_rows.add(table.rows[index])
            table.columns[column_index] = tuple(cells)
    if resolved_rows:
        table.notices.append(
            f"Read ditto marks as the value above them: row {listed(sorted(resolved_rows))}."
        )
