"""The user's mapping, for a cohort that has no schema yet: it edits the table before inference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from explainers.cohorts.fields import Field
from explainers.cohorts.files.table import Table
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.outcomes import find_column
from explainers.cohorts.text import value_key
from explainers.cohorts.units import FRACTION, convert_fractions


def recode_table(table: Table, mapping: ImportMapping) -> Table:
    """Rename or drop the columns in `mapping.matches`, then replace the cells in `mapping.values`.

    A value's target is another value or a number; None empties the cell.
    """
    headers, columns = list(table.headers), list(table.columns)
    for header, name in mapping.matches.items():
        headers[find_column(table, header)] = name or ""
    table = replace(table, headers=headers, columns=columns)
    for name, targets in mapping.values.items():
        index = find_column(table, name)
        columns[index] = _replace_cells(columns[index], targets)
    for name, unit in mapping.units.items():
        if unit == FRACTION:
            index = find_column(table, name)
            columns[index] = convert_fractions(columns[index])
    return table


def _replace_cells(cells: Sequence[str], targets: Mapping[str, str | None]) -> list[str]:
    by_key = {value_key(text): (target or "").strip() for text, target in targets.items()}
    replacements = {cell: by_key.get(value_key(cell), cell) for cell in set(cells)}
    return list(map(replacements.__getitem__, cells))


def add_merged_spellings(field: Field, targets: Mapping[str, str | None]) -> Field:
    """Let the model read a new patient's value as it was merged in training."""
    spellings = dict(field.spellings)
    for text, target in targets.items():
        if (
            target
            and not field.scales
            and not field.spelled(text)
            and (level := field.spelled(target))
        ):
            spellings[level] = (*spellings.get(level, ()), text)
    if spellings == field.spellings:
        return field
    return Field.model_validate(field.model_dump() | {"spellings": spellings})
