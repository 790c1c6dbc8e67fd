"""Patients to explain, from a file."""

import dataclasses
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from explainers.cohorts.coding import CodedTable, code_table, read_mapped_table
from explainers.cohorts.columns import FieldColumn, NoKnownFields
from explainers.cohorts.ehr.headers import EVENT_LIST, holds_events, is_event_header
from explainers.cohorts.files.limits import PATIENT_LIST
from explainers.cohorts.files.reader import read_table
from explainers.cohorts.files.table import RefusedRow, Table
from explainers.cohorts.headers import select_id_column
from explainers.cohorts.mapping import ImportMapping, UnreadColumn
from explainers.cohorts.outcomes import read_outcomes
from explainers.cohorts.report import ImportReport
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import header_key, listed, quoted, shortened, value_key, yes_or_no
from explainers.errors import Refusal

__all__ = ["NoKnownFields", "Reading", "Record", "RefusedRow", "read_records"]

LONGEST_ID = 100


@dataclass(frozen=True)
class Record:
    id: str
    row: int
    values: dict[str, str | None]  # every field's level; None is unknown
    entered: dict[str, str] = dataclasses.field(default_factory=dict)  # as the form shows them
    outcome: bool | None = None
    # By field: a sentence on a true result that fits no level, and so is None in `values`.
    omitted: dict[str, str] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    records: list[Record]
    refused: list[RefusedRow]  # one for each fault, so a row may have several
    columns: list[tuple[str, str | None]]  # each header, with its field or None
    missing: list[str]  # fields with no column
    notices: list[str]
    id_column: str | None = None
    unread: list[UnreadColumn] = dataclasses.field(default_factory=list)
    scope_columns: dict[str, str] = dataclasses.field(default_factory=dict)  # header -> criterion
    encoding: str | None = None  # set only when the file is not Unicode
    sheets: list[str] = dataclasses.field(default_factory=list)
    sheet: str | None = None  # the one that was read

    @property
    def report(self) -> ImportReport:
        matches = {header: name for header, name in self.columns if name}
        return ImportReport(
            headers=[header for header, _ in self.columns],
            matches=self.scope_columns | matches,
            id_column=self.id_column,
            unread=self.unread,
            encoding=self.encoding,
            sheets=self.sheets,
            sheet=self.sheet,
        )


def read_records(
    data: bytes, filename: str, schema: Schema, mapping: ImportMapping | None = None
) -> Reading:
    """Nothing of the file is kept but its headers, the ids and the schema's fields."""
    mapping = mapping or ImportMapping()
    if schema.events:
        events = read_table(
            data,
            filename,
            EVENT_LIST,
            is_event_header,
            schema.fields,
            encoding=mapping.encoding,
            sheet=mapping.sheet,
        )
        if holds_events(events.headers):
            from explainers.cohorts.ehr.records import read_event_records

            return read_event_records(events, schema, schema.events)
    table = read_mapped_table(data, filename, PATIENT_LIST, schema, mapping)
    coded = code_table(table, schema, mapping)
    if not table.rows and not table.refused:
        raise Refusal("The file has headers but no patient.")
    id_index = select_id_column(table.headers, mapping.id_column)
    ids = _ids(table, id_index)
    records, refused = _records(table, schema, coded, ids)
    names = {column.place: column.field.name for column in coded.columns}
    return Reading(
        records=records,
        refused=sorted([*table.refused, *refused], key=lambda refusal: refusal.row),
        columns=[
            (header, names.get(index)) for index, header in enumerate(table.headers) if header
        ],
        missing=[name for name in schema.names if name not in names.values()],
        notices=[*table.notices, *coded.notices, *_repeated_ids(ids)],
        id_column=None if id_index is None else table.headers[id_index],
        unread=coded.unread,
        scope_columns={table.headers[item.place]: item.field.name for item in coded.scope_columns},
        encoding=table.encoding,
        sheets=table.sheets,
        sheet=table.sheet,
    )


def _ids(table: Table, place: int | None) -> list[str]:
    cells = [""] * len(table.rows) if place is None else table.columns[place]
    return [cell[:LONGEST_ID] or f"Patient {number}" for number, cell in enumerate(cells, 1)]


def _repeated_ids(ids: list[str]) -> list[str]:
    repeated = [quoted(text) for text, count in Counter(ids).items() if count > 1]
    notice = f"More than one row has the id {listed(repeated)}. Each row is read by itself."
    return [notice] if repeated else []


def _records(
    table: Table, schema: Schema, coded: CodedTable, ids: list[str]
) -> tuple[list[Record], list[RefusedRow]]:
    columns = coded.columns
    forms = [{cell: _entered(column, cell) for cell in set(column.cells)} for column in columns]
    omitting_columns = [column for column in columns if column.omissions]
    outcomes = _outcomes(table, schema)
    unknown: dict[str, str | None] = dict.fromkeys(schema.names)
    empty = dict.fromkeys(schema.names, "")
    records: list[Record] = []
    refused: list[RefusedRow] = []
    for patient, row in enumerate(table.rows):
        values, entered = unknown.copy(), empty.copy()
        for column, form in zip(columns, forms, strict=True):
            name, cell = column.field.name, column.cells[patient]
            values[name], entered[name] = column.levels.get(cell), form[cell]
        if own := coded.refusals.get(patient):
            # The form has no field for a scope criterion, so it would give a risk without one.
            if any(it.out_of_scope or it.column not in unknown for it in own):
                entered = {}
            refused += (dataclasses.replace(it, id=ids[patient], entered=entered) for it in own)
        elif any(values.values()):
            omitted = {
                column.field.name: column.omissions[column.cells[patient]]
                for column in omitting_columns
                if column.cells[patient] in column.omissions
            }
            records.append(Record(ids[patient], row, values, entered, outcomes[patient], omitted))
        else:
            message = "None of the model's values is known, so there is no risk to give."
            refused.append(RefusedRow(row, None, message, ids[patient]))
    return records, refused


def _entered(column: FieldColumn, cell: str) -> str:
    """Text that the form reads as the file's cell was read: as that level, or not at all."""
    field, unit = column.field, column.context.unit
    scales = field.scale_by_unit
    text = cell
    if unit and scales[unit] is not scales.get(header_key(field.unit)) and cell[-1:].isdigit():
        text = f"{cell} {scales[unit].units[0]}"
    if cell in column.faults:
        # The form shows a unit, so it would take the 3.2 that the file left in doubt.
        with suppress(Refusal):
            field.read(text, typed=True)
            text += "?"
        return shortened(text)
    level = column.levels[cell]
    if level is not None and field.typed_in:
        with suppress(Refusal):
            if field.read(text, typed=True) == level:
                return text
    return level or ""


def _outcomes(table: Table, schema: Schema) -> list[bool | None]:
    """From the cohort's own outcome columns, or else from one named "outcome" or "class"."""
    if schema.endpoint:
        with suppress(Refusal):
            known = read_outcomes(table, schema.endpoint)
            pairs = zip(known.event.tolist(), known.settled.tolist(), strict=True)
            return [event if settled else None for event, settled in pairs]
    words = {value_key(schema.outcome.event): True, value_key(schema.outcome.no_event): False}
    for header, cells in zip(table.headers, table.columns, strict=True):
        if header_key(header) in ("outcome", "class"):
            read = {cell: words.get(value_key(cell), yes_or_no(cell)) for cell in set(cells)}
            # Beside a 2, a 1 is not known to mean yes.
            if not any(cell.isdigit() and read[cell] is None for cell in read):
                return [read[cell] for cell in cells]
    return [None] * len(table.rows)
