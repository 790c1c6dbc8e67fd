"""A table's columns as a schema's levels: the one path for patient lists and cohorts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from explainers.cohorts.columns import FieldColumn, match_columns, parse_bare_numbers, read_column
from explainers.cohorts.fields import Field, OutOfScopeError
from explainers.cohorts.files.limits import RowLimit
from explainers.cohorts.files.reader import read_table
from explainers.cohorts.files.table import RefusedRow, Table
from explainers.cohorts.headers import Match, create_matcher, select_id_column
from explainers.cohorts.mapping import ImportMapping, UnreadColumn
from explainers.cohorts.redcap import apply_dictionary
from explainers.cohorts.resolution import resolve_mapping
from explainers.cohorts.schema import Schema
from explainers.cohorts.scope import ScopeCriterion, detect_criterion
from explainers.cohorts.text import header_key, listed, means_unknown, quoted

MIN_CODING_ROWS = 10  # from this many rows, a column settles its coding without its neighbours


@dataclass(frozen=True)
class CodedTable:
    columns: list[FieldColumn]  # of the model's fields
    scope_columns: list[FieldColumn]
    refusals: dict[int, list[RefusedRow]]  # by patient index
    unread: list[UnreadColumn]
    notices: list[str]


def read_mapped_table(
    data: bytes, filename: str, limit: RowLimit, schema: Schema | None, mapping: ImportMapping
) -> Table:
    """Read a file with the mapping's encoding, sheet and data dictionary."""
    table = read_table(
        data,
        filename,
        limit,
        create_matcher(schema, mapping).recognises if schema else mapping.dictionary.__contains__,
        (*schema.fields, *schema.scope) if schema else (),
        encoding=mapping.encoding,
        sheet=mapping.sheet,
    )
    return apply_dictionary(table, mapping.dictionary)


def code_table(
    table: Table, schema: Schema, mapping: ImportMapping, outcome_headers: Collection[str] = ()
) -> CodedTable:
    """Read every field's column, and check each patient against the schema's scope.

    `outcome_headers` name columns that describe follow-up, and so say nothing of the scope.
    """
    mapping = resolve_mapping(mapping, schema)
    matcher = create_matcher(schema, mapping)
    columns = _read_field_columns(table, match_columns(table, schema, matcher), mapping)
    outcome_keys = set(map(header_key, outcome_headers))
    criteria = matcher.match_scope(table.headers)
    # In a cohort, a column under an unknown header may as well describe the follow-up.
    if not outcome_keys:
        matched_indices = {*criteria, *(column.place for column in columns)}
        criteria |= _detect_scope_columns(table, schema, mapping, matched_indices)
    scope_columns = [
        _read_scope_column(table, index, criterion, mapping, is_cohort=bool(outcome_keys))
        for index, criterion in criteria.items()
        if header_key(table.headers[index]) not in outcome_keys
        and not _is_abbreviated_measurement(table, index, mapping)
    ]
    all_columns = [*columns, *scope_columns]
    refusals: dict[int, list[RefusedRow]] = {}
    for column in all_columns:
        for patient, refusal in column.refused_rows(table).items():
            refusals.setdefault(patient, []).append(refusal)
    # Mending another value would not bring a patient into scope, so only the reason is given.
    excluded = {
        patient: [reason]
        for patient, row_refusals in refusals.items()
        if (reason := next((item for item in row_refusals if item.out_of_scope), None))
    }
    unread = (item.describe_unread(table.headers[item.place], excluded) for item in all_columns)
    notices = [notice for column in all_columns for notice in column.notices]
    if absent := [quoted(header) for header in mapping.matches.keys() - set(table.headers)]:
        notices.append(
            f"The mapping names {listed(sorted(absent))}, but the file has no such column."
        )
    return CodedTable(
        columns, scope_columns, refusals | excluded, list(filter(None, unread)), notices
    )


def _read_field_columns(
    table: Table, matches: Mapping[int, Match], mapping: ImportMapping
) -> list[FieldColumn]:
    def read_field(index: int, field: Field) -> FieldColumn:
        match = matches[index]._replace(field=field)
        mapped, unit = mapping.values.get(field.name), mapping.units.get(field.name, "")
        return read_column(table, index, match, mapped, unit)

    columns = [read_field(index, match.field) for index, match in matches.items()]
    if len(table.rows) >= MIN_CODING_ROWS:
        return columns
    # In a few rows, a PgR of 1 beside an ER of 145 is a measurement that happens to be 1.
    measured_codings = [
        column.field.codings
        for column in columns
        if column.field.codings
        and not column.uses_coding
        and parse_bare_numbers(column.cells, column.context.decimals)
    ]
    return [
        read_field(column.place, column.field.model_copy(update={"codings": ()}))
        if column.uses_coding and column.field.codings in measured_codings
        else column
        for column in columns
    ]


def _detect_scope_columns(
    table: Table, schema: Schema, mapping: ImportMapping, matched_indices: Collection[int]
) -> dict[int, ScopeCriterion]:
    """Return the criterion of each unmatched column whose cells identify one, by index."""
    criteria = [item for item in schema.scope if item.content_patterns]
    return {
        index: criterion
        for index, header in enumerate(table.headers)
        if criteria and index not in matched_indices and header not in mapping.matches
        if (criterion := detect_criterion(criteria, header, table.columns[index]))
    }


def _is_abbreviated_measurement(table: Table, index: int, mapping: ImportMapping) -> bool:
    """Whether a one-letter header, such as "m" for months, is over numbers that no category has."""
    header = table.headers[index]
    if len(header) > 1 or header in mapping.matches:
        return False
    cells = set(table.columns[index]) - {""}
    numbers = parse_bare_numbers(cells, ".,").values()
    return 2 * sum(number not in range(10) for number in numbers) > len(cells)


def _read_scope_column(
    table: Table, index: int, criterion: ScopeCriterion, mapping: ImportMapping, is_cohort: bool
) -> FieldColumn:
    header, mapped = table.headers[index], mapping.values.get(criterion.name)
    column = read_column(table, index, Match(criterion), mapped)
    is_undecided = not mapped and header not in mapping.matches
    for cell, level in list(column.levels.items()):
        if level not in criterion.excluded:
            continue
        # Excluding the patients who had a metastasis later would remove the cohort's events.
        if is_cohort and is_undecided and criterion.may_describe_follow_up(header, cell):
            cause = (
                f"in the column {quoted(header)} could describe the diagnosis or the follow-up. "
                f"Map it to {level} if the former, and to unknown if the latter."
            )
            column.refuse_cells({cell: cause})
        else:
            del column.levels[cell]
            column.faults[cell] = criterion.create_error(cell, header, level)
    id_index = select_id_column(table.headers, mapping.id_column)
    if column.faults and id_index is not None:
        _propagate_exclusions(column, table.columns[id_index])
    return column


def _propagate_exclusions(column: FieldColumn, ids: Sequence[str]) -> None:
    """Copy an excluding cell to the empty cells of the rows with the same id.

    A longitudinal export has a row for each visit, and records the sex or the stage in only one.
    """
    excluding_cells = {
        patient_id: cell
        for patient_id, cell in zip(ids, column.cells, strict=True)
        if isinstance(column.faults.get(cell), OutOfScopeError) and not means_unknown(patient_id)
    }
    column.cells = [
        cell or excluding_cells.get(patient_id, "")
        for patient_id, cell in zip(ids, column.cells, strict=True)
    ]
