"""Patients to explain, from their events."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

import numpy as np
import polars as pl

from explainers.cohorts.ehr.cells import typed_events
from explainers.cohorts.ehr.design import AFTER_DEATH, SHORTEST_LEAD
from explainers.cohorts.ehr.features import derive, with_gaps
from explainers.cohorts.ehr.files import table_cells
from explainers.cohorts.ehr.headers import event_columns
from explainers.cohorts.ehr.matching import describe_matches, match_codes
from explainers.cohorts.ehr.naming import Numbers, level_places
from explainers.cohorts.ehr.rules import RESULT_KINDS, Derived, EventRules
from explainers.cohorts.ehr.timelines import Days, Timelines
from explainers.cohorts.fields import Field
from explainers.cohorts.files.limits import PATIENT_LIST
from explainers.cohorts.files.table import RefusedRow, Table
from explainers.cohorts.records import LONGEST_ID, Reading, Record
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import counted, listed, quoted
from explainers.errors import Refusal

TYPICAL_LEAD = 365


def read_event_records(table: Table, schema: Schema, rules: EventRules) -> Reading:
    """One record for each patient, as of the last entry or else a year before the diagnosis."""
    cells = table_cells(table).drop("description", strict=False)
    matches = match_codes(cells["code"].unique().drop_nulls().to_list(), rules)
    events, faults = _events(table, cells, matches, rules)
    timelines = Timelines.of(events, rules.case_codes, rules.known_codes)
    if len(timelines.ids) > PATIENT_LIST.rows:
        raise Refusal(f"The file has the events of more than {PATIENT_LIST.rows:,} patients.")
    cutoffs = _cutoffs(timelines)
    derived = [rules.fields[name] for name in schema.names]
    numbers = with_gaps(derive(timelines, np.arange(len(cutoffs)), cutoffs, derived))
    refused = [RefusedRow(row, None, message, id_) for row, id_, message in faults.rows()]
    unread = {refusal.id for refusal in refused}
    doubts = [
        *_unscorable(timelines, cutoffs, rules),
        *(
            refusal
            for field, rule, column in zip(schema.fields, derived, numbers.T, strict=True)
            for refusal in _unbelievable(timelines, field, rule, column)
        ),
    ]
    refused += [doubt for doubt in doubts if doubt.id not in unread]  # those may only follow on
    faulty = {refusal.id for refusal in refused}
    kept = [at for at in np.argsort(timelines.rows).tolist() if timelines.ids[at] not in faulty]
    places = np.column_stack(list(map(level_places, derived, numbers.T, strict=True)))
    used = event_columns(table.headers)
    return Reading(
        records=[_record(timelines, at, schema.fields, places[at].tolist()) for at in kept],
        refused=sorted(refused, key=lambda refusal: refusal.row),
        columns=[
            (header, None)
            for at, header in enumerate(table.headers)
            if header and at not in used.values()
        ],
        missing=[],
        notices=[
            *table.notices,
            *_notices(timelines, cutoffs, kept),
            *describe_matches(matches, rules),
        ]
        if kept
        else table.notices,
        id_column=table.headers[used["subject_id"]],
    )


def _events(
    table: Table, cells: pl.DataFrame, matches: Mapping[str, str | None], rules: EventRules
) -> tuple[pl.DataFrame, pl.DataFrame]:
    if table.refused:  # it may be any patient's, and without it a "no" could be wrong
        raise Refusal(str(table.refused[0]))
    spellings = {code: known for code, known in matches.items() if known}
    code = pl.col("code").cast(pl.String).replace(spellings).cast(pl.Categorical)
    # A result that the model never reads is no reason to refuse a patient.
    measured = [rule.code for rule in rules.fields.values() if rule.kind in RESULT_KINDS]
    result = pl.when(pl.col("code").is_in(measured)).then("numeric_value").name.keep()
    events, faults = typed_events(cells.with_columns(code).with_columns(result), table.decimals)
    if len(nobodys := faults.filter(pl.col("subject_id").is_null())):
        raise Refusal(f"Row {nobodys['row'][0]}: {nobodys['message'][0]}")
    if not len(events):
        raise Refusal("The file has headers but no events.")
    undated = events.filter(
        pl.col("time").is_null(),
        pl.col("code").is_in([rule.code for rule in rules.fields.values()]),
    )
    message = pl.lit("time: the cell is empty, but the model needs the date of this code.")
    undated = undated.select("row", pl.col("subject_id").cast(pl.String), message=message)
    return events, pl.concat([faults, undated]).unique("row", keep="first", maintain_order=True)


def _cutoffs(timelines: Timelines) -> Days:
    """The model never saw the six months before a diagnosis, so it is not shown them here."""
    diagnosis = timelines.diagnosis
    before = np.maximum(diagnosis - TYPICAL_LEAD, timelines.first)
    before = np.where(before <= diagnosis - SHORTEST_LEAD, before, np.nan)
    return np.where(np.isnan(diagnosis), timelines.last, before)


def _unscorable(timelines: Timelines, cutoffs: Days, rules: EventRules) -> Iterator[RefusedRow]:
    patient = timelines.patient_of_entries()
    known = np.isin(timelines.codes, rules.known_codes)[timelines.code]
    recognised = np.bincount(
        patient[known & (timelines.day <= cutoffs[patient])], minlength=len(cutoffs)
    )
    examples = listed(map(quoted, [rule.code for rule in rules.fields.values() if rule.code][:1]))
    causes = {
        "The patient has no dated entry.": np.isnan(timelines.first),
        "The patient already has the diagnosis, and no entry six months before it.": np.isnan(
            cutoffs
        ),
        "The date of birth is later than the entries.": timelines.birth > cutoffs,
        "The patient has entries over two months after death.": timelines.last
        > timelines.death + AFTER_DEATH,
        "None of the patient's codes is one that the model knows"
        + (f", such as {examples}." if examples else "."): recognised == 0,
    }
    flags = np.column_stack(list(causes.values()))
    for at in np.flatnonzero(flags.any(axis=1)).tolist():
        yield _refusal(timelines, at, None, list(causes)[flags[at].argmax()])


def _unbelievable(
    timelines: Timelines, field: Field, rule: Derived, numbers: Numbers
) -> Iterator[RefusedRow]:
    if rule.believable is None:
        return
    low, high = rule.believable
    numbers = np.floor(numbers) if rule.kind == "age" else numbers
    for at in np.flatnonzero((numbers < low) | (numbers > high)).tolist():
        check = "the date of birth" if rule.kind == "age" else "the result and its unit"
        cause = (
            f"{numbers[at]:g} is outside {low:g} to {high:g}, which is all that the model has seen"
        )
        yield _refusal(timelines, at, field.name, f"{field.label}: {cause}. Check {check}.")


def _refusal(timelines: Timelines, patient: int, field: str | None, message: str) -> RefusedRow:
    return RefusedRow(int(timelines.rows[patient]), field, message, timelines.ids[patient])


def _record(
    timelines: Timelines, patient: int, fields: Sequence[Field], places: list[int]
) -> Record:
    values = {
        field.name: field.levels[place] if place >= 0 else None
        for field, place in zip(fields, places, strict=True)
    }
    return Record(
        id=timelines.ids[patient][:LONGEST_ID],
        row=int(timelines.rows[patient]),
        values=values,
        entered={name: level or "" for name, level in values.items()},
        outcome=None if np.isnan(timelines.diagnosis[patient]) else True,
    )


def _notices(timelines: Timelines, cutoffs: Days, kept: list[int]) -> Iterator[str]:
    when = "each patient's last entry"
    if len(kept) == 1:
        day = date(1970, 1, 1) + timedelta(cutoffs[kept[0]])
        when = f"{day.day} {day:%B %Y}"
    yield (
        f"The values come from the events up to {when}. "
        "A code with no entry counts as never recorded."
    )
    if diagnosed := [timelines.ids[at] for at in kept if not np.isnan(timelines.diagnosis[at])]:
        yield (
            f"Already diagnosed, and so shown as they stood up to a year before the diagnosis: "
            f"{counted(len(diagnosed), 'patient')} ({listed(map(quoted, diagnosed), most=5)})."
        )
