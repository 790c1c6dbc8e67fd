"""Patients with outcomes, coded by a schema, to train or validate on."""

import dataclasses
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explainers.cohorts.coding import code_table, read_mapped_table
from explainers.cohorts.columns import FieldColumn
from explainers.cohorts.duplicates import find_duplicates
from explainers.cohorts.files.limits import COHORT
from explainers.cohorts.files.table import RefusedRow, Table
from explainers.cohorts.headers import select_id_column
from explainers.cohorts.mapping import ImportMapping, UnreadColumn, UnreadValuesError
from explainers.cohorts.outcomes import (
    Flags,
    Outcomes,
    find_column,
    follow_up_notices,
    read_outcomes,
)
from explainers.cohorts.schema import Endpoint, Schema, coded_frame, load_schema
from explainers.cohorts.text import counted, header_key, listed, means_unknown, quoted
from explainers.errors import Refusal, SettingError

MOST_REFUSED = 0.05  # leaving out a larger share of the rows would bias what remains
_PERSON_HEADERS = ("patient", "subject", "participant", "mrn", "nhsnumber", "hospitalnumber")


@dataclass(frozen=True, eq=False)
class Cohort:
    schema: Schema
    X: pd.DataFrame  # a Categorical column for each field; NaN is empty
    y: NDArray[np.int64]  # 1 is the event
    weights: NDArray[np.float64]  # for censoring; 0 where the status is unknown, and for a copy
    notices: list[str] = dataclasses.field(default_factory=list)
    refused: list[RefusedRow] = dataclasses.field(default_factory=list)  # also among the notices
    unread: list[UnreadColumn] = dataclasses.field(default_factory=list)
    # Where rows are copied: for each row, the index of the first row of the same patient.
    first_indices: NDArray[np.intp] | None = None
    outcomes: Outcomes | None = None  # of these rows, while the file is at hand

    @property
    def is_copy(self) -> Flags:
        indices = np.arange(len(self.y))
        return np.asarray(
            indices != (indices if self.first_indices is None else self.first_indices)
        )

    @property
    def patient_count(self) -> int:
        return int((~self.is_copy).sum())

    def select_rows(self, rows: Flags) -> Cohort:
        """Return the flagged `rows`, none a copy, with censoring weights of their own if known."""
        if rows.all():
            return self
        return dataclasses.replace(
            self,
            X=self.X[rows].reset_index(drop=True),
            y=self.y[rows],
            weights=self.outcomes.weights(rows) if self.outcomes else self.weights[rows],
            first_indices=None,
            outcomes=self.outcomes and self.outcomes.select_rows(rows),
        )

    @property
    def prior(self) -> float:
        return float(np.average(self.y, weights=self.weights))

    @property
    def unread_rows(self) -> int:
        """Of those left out. A patient whom the model does not cover was read, and excluded."""
        return len(
            {
                refusal.row
                for refusal in self.refused
                if not (refusal.out_of_range or refusal.out_of_scope)
            }
        )

    def keeping(self, names: list[str]) -> Cohort:
        schema = self.schema.keeping(names)
        return dataclasses.replace(self, schema=schema, X=self.X[schema.names])


def read_cohort(
    data: bytes,
    filename: str,
    schema: Schema,
    endpoint: Endpoint | None = None,
    mapping: ImportMapping | None = None,
) -> Cohort:
    """`endpoint` names this file's outcome columns, where they are not the schema's."""
    mapping = mapping or ImportMapping()
    table = read_mapped_table(data, filename, COHORT, schema, mapping)
    return code_cohort(table, schema, endpoint, mapping)


def load_cohort(folder: Path) -> Cohort:
    """From a folder that holds schema.toml and cohort.csv."""
    file = folder / "cohort.csv"
    return read_cohort(file.read_bytes(), file.name, load_schema(folder / "schema.toml"))


def code_cohort(
    table: Table,
    schema: Schema,
    endpoint: Endpoint | None = None,
    mapping: ImportMapping | None = None,
) -> Cohort:
    endpoint = endpoint or schema.endpoint
    if endpoint is None:
        raise SettingError("Say which column holds the outcome.", "column")
    mapping = mapping or ImportMapping()
    outcome_headers = endpoint.list_headers()
    coded = code_table(table, schema, mapping, outcome_headers)
    check_one_row_each(table, mapping.id_column)
    outcomes = read_outcomes(table, endpoint)
    codes = {name: np.full(len(table.rows), -1, np.int16) for name in schema.names}
    kept, refused, notices = outcomes.recorded.copy(), list(table.refused), list(table.notices)
    codes |= {column.field.name: _codes(column) for column in coded.columns}
    kept[list(coded.refusals)] = False
    refused += (refusal for refusals in coded.refusals.values() for refusal in refusals)
    notices += coded.notices
    refused.sort(key=lambda refusal: refusal.row)
    row_count = len(table.rows) + len(table.refused)
    notices += _describe_exclusions([row for row in refused if row.out_of_scope], row_count)
    in_scope = [row for row in refused if not row.out_of_scope]
    notices += _refusal_notices(in_scope, row_count, coded.unread)
    if not kept.any():
        raise Refusal(f"No patient has an outcome in the column {quoted(endpoint.column)}.")
    if unrecorded := [table.rows[patient] for patient in np.flatnonzero(~outcomes.recorded)]:
        what = "outcome or follow-up time" if endpoint.time else "outcome"
        count, rows = counted(len(unrecorded), "row"), listed(unrecorded, most=5)
        notices.append(f"Left out {count} with no {what}: row {rows}.")
    present = {column.field.name for column in coded.columns}
    if missing := [name for name in schema.names if name not in present]:
        notices.append(f"The file has no column for {listed(missing)}: unknown for every patient.")
    notices += follow_up_notices(outcomes, kept)
    X = coded_frame(schema.fields, (codes[name][kept] for name in schema.names))
    y = outcomes.event[kept].astype(np.int64)
    row_indices, outcomes = np.flatnonzero(kept), outcomes.select_rows(kept)
    headers = [table.headers[find_column(table, name)] for name in outcome_headers]
    duplicates = find_duplicates(
        dict(zip(table.headers, table.columns, strict=True)),
        headers,
        {table.headers[column.place] for column in coded.columns},
        row_indices,
    )
    is_first = ~duplicates.is_copy if duplicates else np.ones(len(y), bool)
    weights = np.zeros(len(y))
    weights[is_first] = outcomes.weights(is_first)
    if duplicates:
        notices.insert(0, duplicates.describe(np.array(table.rows)[row_indices].tolist()))
    first_indices = duplicates.first_indices if duplicates else None
    return Cohort(schema, X, y, weights, notices, refused, coded.unread, first_indices, outcomes)


def check_one_row_each(table: Table, id_header: str | None = None) -> None:
    """A patient on both sides of a validation split would flatter the model."""
    if not table.rows:
        raise Refusal(str(table.refused[0]) if table.refused else "The file has no patients.")
    place = select_id_column(table.headers, id_header)
    named = [at for at, header in enumerate(table.headers) if header_key(header) in _PERSON_HEADERS]
    for at in named[:1] if place is None else [place]:
        counts = Counter(table.columns[at])
        repeated = [quoted(id_) for id_, n in counts.items() if n > 1 and not means_unknown(id_)]
        # "Study ID" may name the study, and "patient" tell patients from controls.
        if repeated and len(counts) > 2:
            raise Refusal(
                f"A cohort needs one row for each patient, but the column "
                f"{quoted(table.headers[at])} repeats {listed(repeated, most=8)}."
            )


def _codes(column: FieldColumn) -> NDArray[np.int16]:
    position = {level: code for code, level in enumerate(column.field.levels)}
    code = dict.fromkeys(column.faults, -1) | {
        cell: -1 if level is None else position[level] for cell, level in column.levels.items()
    }
    return np.fromiter(map(code.__getitem__, column.cells), np.int16, len(column.cells))


def _describe_exclusions(excluded: list[RefusedRow], row_count: int) -> list[str]:
    """Patients outside the scope are not in the model's population, so no limit applies."""
    if not excluded:
        return []
    causes = "\n".join(map(str, excluded[:5])) + ("\n…" if len(excluded) > 5 else "")
    if len(excluded) == row_count:
        raise Refusal(f"The model is for none of the file's patients.\n{causes}")
    return [f"Left out {counted(len(excluded), 'patient')} whom the model is not for.\n{causes}"]


def _refusal_notices(refused: list[RefusedRow], rows: int, unread: list[UnreadColumn]) -> list[str]:
    if not refused:
        return []
    count = len({refusal.row for refusal in refused})
    causes = "\n".join(map(str, refused[:5])) + ("\n…" if len(refused) > 5 else "")
    if count > MOST_REFUSED * rows:
        raise UnreadValuesError(
            f"{count:,} of {counted(rows, 'row')} cannot be read, too many to leave out.\n{causes}",
            unread,
        )
    was_read = all(refusal.out_of_range for refusal in refused)
    why = "with a value outside the model's range" if was_read else "that could not be read"
    return [f"Left out {counted(count, 'row')} {why}.\n{causes}"]
