"""Reading a table's columns as a schema's fields: the coding first, then each distinct cell."""

import dataclasses
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from explainers.cohorts import ambiguity
from explainers.cohorts.dashes import dash_level, dashes_among, header_with_unknown_dashes
from explainers.cohorts.fields import Context, Field, OutOfScopeError
from explainers.cohorts.files.table import RefusedRow, Table
from explainers.cohorts.headers import HeaderMatcher, Match, UnclearHeaders
from explainers.cohorts.mapping import UnreadColumn, UnreadValue
from explainers.cohorts.numbers import decimal_marks, plain_numbers
from explainers.cohorts.scales import OutOfRange
from explainers.cohorts.schema import Schema
from explainers.cohorts.scope import ScopeCriterion
from explainers.cohorts.text import (
    counted,
    header_key,
    is_missing_code,
    listed,
    means_unknown,
    quoted,
    value_key,
)
from explainers.cohorts.units import FRACTION, PERCENT, convert_fractions
from explainers.errors import Refusal

MIN_UNIT_EVIDENCE = 10  # distinct numbers that only the field's own unit can explain


class NoKnownFields(UnclearHeaders):
    """The file is for another model, or none of its headers is a usual one."""


@dataclass
class FieldColumn:
    field: Field
    place: int
    cells: Sequence[str]
    context: Context
    levels: dict[str, str | None]  # of each distinct cell that was read
    faults: dict[str, Refusal]  # and why each of the others was not
    notices: list[str]
    omissions: dict[str, str] = dataclasses.field(default_factory=dict)  # as `Record.omitted`
    uses_coding: bool = False  # one of `Field.codings` gave the levels

    def refuse_cells(self, causes: Mapping[str, str]) -> None:
        for cell, cause in causes.items():
            self.levels.pop(cell, None)
            self.omissions.pop(cell, None)
            self.faults[cell] = Refusal(f"{self.field.label}: {quoted(cell)} {cause}")

    def refused_rows(self, table: Table) -> dict[int, RefusedRow]:
        """By the patient's position."""
        if not self.faults:
            return {}
        return {
            patient: RefusedRow(
                table.row_of(patient, self.place),
                self.field.name,
                str(self.faults[cell]),
                out_of_range=isinstance(self.faults[cell], OutOfRange),
                out_of_scope=isinstance(self.faults[cell], OutOfScopeError),
            )
            for patient, cell in enumerate(self.cells)
            if cell in self.faults
        }

    def describe_unread(self, header: str, excluded: Collection[int]) -> UnreadColumn | None:
        """Summarise the refused cells, except in the `excluded` rows, which no mapping mends."""
        if not self.faults:
            return None
        counts = Counter(self.cells)
        counts.subtract(self.cells[index] for index in excluded)
        values = [
            UnreadValue(cell, counts[cell], str(error))
            for cell, error in self.faults.items()
            if counts[cell]
        ]
        if not values:
            return None
        values.sort(key=lambda value: (-value.count, value.text))
        units = self._find_settling_units([value.text for value in values])
        is_scope = isinstance(self.field, ScopeCriterion)
        return UnreadColumn(header, self.field.name, tuple(values), units, is_scope)

    def _find_settling_units(self, cells: list[str]) -> tuple[str, ...]:
        """Return the units in which at least one of `cells` is within the field's range."""
        numbers = parse_bare_numbers(cells, self.context.decimals).values()
        spans = {scale.units[0]: scale.span for scale in self.field.scales if scale.units[0]}
        units = [
            unit
            for unit, (low, high) in spans.items()
            if any(low <= number <= high for number in numbers)
        ]
        if PERCENT in self.field.scale_by_unit and any(0 < number <= 1 for number in numbers):
            units.append(FRACTION)
        return tuple(units)


def match_columns(table: Table, schema: Schema, matcher: HeaderMatcher) -> dict[int, Match]:
    matches = matcher.match_all(table.headers)
    if not matches:
        raise NoKnownFields(
            f"The file has none of this model's fields: {listed(schema.names, most=20)}.",
            table.headers,
        )
    dashed = header_with_unknown_dashes(table, matches)
    return {place: match._replace(dashed_header=dashed) for place, match in matches.items()}


def read_column(
    table: Table,
    index: int,
    match: Match,
    mapped: Mapping[str, str | None] | None = None,
    stated_unit: str = "",
) -> FieldColumn:
    """`mapped` (cell text -> level) and `stated_unit` are the user's, and outrank every rule."""
    field, cells = match.field, table.columns[index]
    if stated_unit == FRACTION:
        cells, stated_unit = convert_fractions(cells, retained=mapped or ()), PERCENT
    distinct = list(dict.fromkeys(cells))
    decimals = decimal_marks(distinct, table.decimals)
    unit = header_key(stated_unit) or match.unit
    context = Context(
        unit=unit,
        staged=match.staged and not stated_unit,
        decimals=decimals,
    )
    column = FieldColumn(field, index, cells, context, {}, {}, [])
    decided = _select_mapped_cells(distinct, mapped or {})
    ambiguous = {} if stated_unit else _choose_coding(column, distinct, decided)
    _read_cells(column, distinct)
    column.refuse_cells(ambiguous)
    if level := field.spelled("-"):
        _settle_dashes(column, level, match.dashed_header, decided)
    _apply_decisions(column, decided)
    if column.omissions and len(cells) > 1:
        count = counted(sum(cell in column.omissions for cell in cells), "patient")
        column.notices.append(
            f"{field.label} is not used for {count}, as no level of the model fits "
            f"{listed(map(quoted, column.omissions), 'or', most=4)}."
        )
    return column


def _select_mapped_cells(
    cells: list[str], mapped: Mapping[str, str | None]
) -> dict[str, str | None]:
    """Return the level of each of `cells` that is mapped, as written or in another case."""
    if not mapped:
        return {}
    by_key = {value_key(text): level for text, level in mapped.items()}
    return {
        cell: mapped[cell] if cell in mapped else by_key[key]
        for cell in cells
        if (key := value_key(cell)) in by_key
    }


def _choose_coding(
    column: FieldColumn, distinct: list[str], decided: Mapping[str, str | None]
) -> dict[str, str]:
    """Set `column.context` from all of its cells. Return the causes of those left ambiguous."""
    field, context = column.field, column.context
    own_unit = header_key(field.unit)
    is_percent = PERCENT in field.scale_by_unit and (context.unit or own_unit) == PERCENT
    if not (is_percent or field.doubt or field.codings or field.has_unitless_scale):
        return {}
    cells = [cell for cell in distinct if decided.get(cell, "") is not None]
    numbers = parse_bare_numbers(cells, context.decimals)
    if is_percent:
        max_percent = field.scale_by_unit[PERCENT].span.high
        return ambiguity.find_fractions(numbers, any("%" in cell for cell in cells), max_percent)
    if context.unit or _apply_known_coding(column, cells):
        return {}
    if field.doubt:
        count = sum(cell.casefold().endswith(field.doubt.unit) for cell in cells)
        is_doubtful = ambiguity.is_unit_in_doubt(field, numbers.values(), count)
        column.context = context._replace(doubtful=is_doubtful)
    bare, own = field.scale_by_unit.get(""), field.scale_by_unit.get(own_unit)
    if bare and own:
        # One patient's 8 may be a score, but not in a column that runs on into the thousands.
        beyond = [number for number in numbers.values() if bare.span.high < number <= own.span.high]
        if len(beyond) >= MIN_UNIT_EVIDENCE:
            column.context = context._replace(unit=own_unit)
            column.notices.append(
                f"{field.label}: read in {field.unit}, as its larger values must be."
            )
            return {}
    missing_value_codes = ambiguity.find_missing_value_codes(field, numbers, cells)
    return missing_value_codes | ambiguity.find_padded_codes(field, numbers)


def _apply_known_coding(column: FieldColumn, cells: list[str]) -> bool:
    """Use the first of the field's `codings` that covers every known cell, if one does."""
    field = column.field
    for coding in field.codings:
        levels = {value_key(text): level for text, level in coding.items()}
        known = (cell for cell in cells if not means_unknown(cell))
        if all(value_key(cell) in levels for cell in known):
            coded = {cell: levels[key] for cell in cells if (key := value_key(cell)) in levels}
            column.levels.update(coded)
            column.uses_coding = bool(coded)
            if coded:
                meanings = (f"{quoted(cell)} as {coded[cell]}" for cell in sorted(coded))
                column.notices.append(f"{field.label}: read {listed(meanings)}.")
            return True
    return False


def _read_cells(column: FieldColumn, distinct: list[str]) -> None:
    field, context = column.field, column.context
    column.levels = {**_plain_levels(field, distinct, context), **column.levels}
    mended, missing_codes = [], []
    for cell in distinct:
        if cell in column.levels:
            continue
        try:
            value = field.read_cell(cell, context)
        except Refusal as fault:
            column.faults[cell] = fault.with_traceback(None)
            continue
        column.levels[cell] = value.level
        if value.was_date:
            mended.append(f"{quoted(cell)} as {value.level}")
        elif value.omission is not None:
            column.omissions[cell] = (
                f"{field.label}: {quoted(cell)} fits none of the model's levels, so the risk is "
                f"estimated without it. {value.omission}"
            ).strip()
        elif value.level is None and is_missing_code(cell):
            missing_codes.append(quoted(cell))
    if mended:
        column.notices.append(
            f"{field.label}: a spreadsheet turned ranges into dates. Read {listed(mended)}."
        )
    if missing_codes:
        column.notices.append(
            f"{field.label}: read {listed(missing_codes)} as unknown, since that is how a "
            "statistics package marks a missing value."
        )


def _settle_dashes(
    column: FieldColumn, level: str, dashed_header: str, decided: Collection[str]
) -> None:
    label = column.field.label
    dashes = [cell for cell in dashes_among(column.levels) if column.levels[cell]]
    others = {cell: read for cell, read in column.levels.items() if read and cell not in dashes}
    for cell in dashes:
        if cell in decided:
            continue
        try:
            column.levels[cell] = dash_level(level, others, dashed_header)
        except Refusal as fault:
            column.refuse_cells({cell: str(fault)})
        else:
            if column.levels[cell] is None:
                column.notices.append(f"{label}: read {quoted(cell)} as unknown, not as {level}.")


def _apply_decisions(column: FieldColumn, decided: Mapping[str, str | None]) -> None:
    """Refuse the codes that a foreign one puts in doubt, and then apply the user's levels."""
    foreign = [cell for cell in column.faults if cell not in decided]
    foreign += [
        cell for cell, level in decided.items() if level and level != column.levels.get(cell)
    ]
    if foreign and not column.context.unit:
        read = [cell for cell, level in column.levels.items() if level and cell not in decided]
        column.refuse_cells(ambiguity.find_foreign_coding(column.field, read, foreign))
    if decided and column.uses_coding:
        column.notices.clear()  # the coding's notice may now be untrue
    for cell, level in decided.items():
        if not isinstance(column.faults.get(cell), OutOfScopeError):
            column.faults.pop(cell, None)
            column.omissions.pop(cell, None)
            column.levels[cell] = level


def _plain_levels(field: Field, cells: list[str], context: Context) -> dict[str, str]:
    """Plain numbers, banded all at once. Any that a rule might touch is left to the field."""
    scale = field.scale_by_unit.get(context.unit or "")
    if scale is None or context.doubtful or context.staged:
        return {}
    numbers = np.array(plain_numbers(cells, context.decimals))
    lows, highs = np.array(scale.intervals).T
    bands = np.searchsorted(lows, numbers, side="right") - 1
    settled = (bands >= 0) & (numbers <= highs[bands])
    for code in plain_numbers([*field.unknown, *field.omitted, *field.spelling_keys], ".,"):
        if not math.isnan(code):
            settled &= numbers != code
    if scale.whole:
        settled &= numbers % 1 == 0
    if field.doubt:
        settled &= numbers >= field.doubt.below
    levels = map(field.levels.__getitem__, bands[settled].tolist())
    return dict(zip(compress(cells, settled.tolist()), levels, strict=True))


def parse_bare_numbers(cells: Collection[str], decimals: str) -> dict[str, float]:
    """Return the value of each cell that is a number with no unit, bound or range."""
    numbers = zip(cells, plain_numbers(cells, decimals), strict=True)
    return {cell: number for cell, number in numbers if not math.isnan(number)}
