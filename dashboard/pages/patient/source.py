"""From a URL to the record that the page opens on: an example, a file's row or an empty form."""

import re
from functools import partial

from dashboard.access.roles import get_account_id
from dashboard.components.page import Visit
from dashboard.pages.patient.state import (
    FileProblem,
    RecordSource,
    describe_dropped_values,
    format_value,
)
from dashboard.pages.patient.uploaded_file import OpenFile
from explainers.cohorts.records import Reading, Record
from explainers.cohorts.schema import Schema
from explainers.cohorts.translation import translate_texts
from explainers.service import Service

PLACEHOLDER_ID = re.compile(r"Patient \d+")  # what the readers call a row without an id


def create_source(
    service: Service, visit: Visit, schema: Schema, version: str | None, file: OpenFile | None
) -> RecordSource:
    create = partial(RecordSource, account_id=get_account_id(), model=visit.model, version=version)
    if file:
        return _create_file_source(create, visit, file)
    if "new" in visit.query:
        return create(kind="form", key=f"form {visit.query['new']}")
    origin, index, examples = find_example(service, visit)
    create = partial(create, kind="example", key=f"example {origin} {index}", has_unique_id=True)
    texts = _get_form_texts(examples[index])
    if origin == visit.model:
        return create(id=examples[index].id, texts=texts)
    origin_schema = service.schema(origin)
    translated = translate_texts(origin_schema, texts, schema)
    dropped = [
        format_value(origin_schema, name, texts[name])
        for name, (_, text) in translated.items()
        if texts[name] and not text
    ]
    return create(
        id=examples[index].id,
        texts={field: text for field, text in translated.values() if field},
        notices={"": describe_dropped_values(dropped)} if dropped else {},
    )


def find_example(service: Service, visit: Visit) -> tuple[str, int, list[Record]]:
    """Return the model whose example is open, that example's index, and all its examples."""
    origin = visit.query.get("example", visit.model)
    examples = service.examples(origin)
    indices = {str(index + 1): index for index in range(len(examples))}
    return origin, indices.get(visit.query.get("row", ""), 0), examples


def _create_file_source(
    create: partial[RecordSource], visit: Visit, file: OpenFile
) -> RecordSource:
    token, reading = visit.query.get("file") or visit.query["failed"], file.reading
    # A row number, unlike an index among the readable rows, is one patient under every model.
    row = visit.query.get("row", "") if file.is_list else ""
    records = [record for record in file.records if row in ("", str(record.row))]
    refusals = [each for each in (reading.refused if reading else []) if row in ("", str(each.row))]
    if not reading or not (records or refusals) or any(each.out_of_scope for each in refusals):
        messages = [*map(str, refusals)] or [str(file.error or "The file has no such row.")]
        problems = [FileProblem(field=None, message=message) for message in messages]
        return create(kind="form", key=f"unread {token} {row}", problems=problems)

    create = partial(
        create,
        kind="file",
        key=f"file {token} {row} {reading.sheet or ''}",
        ignored_headers=tuple(header for header, name in reading.columns if name is None),
    )
    if records:
        [record, *_] = records
        return create(
            id=record.id,
            has_unique_id=_is_unique_id(reading, record.id),
            texts=_get_form_texts(record),
            outcome=record.outcome,
            notices=record.omitted,
        )
    patient_id, texts = refusals[0].id or "", refusals[0].entered
    return create(
        id=patient_id,
        has_unique_id=_is_unique_id(reading, patient_id),
        texts=texts,
        problems=[
            FileProblem(field=each.column if each.column in texts else None, message=str(each))
            for each in refusals
        ],
    )


def _get_form_texts(record: Record) -> dict[str, str]:
    return {name: level or "" for name, level in record.values.items()} | record.entered


def _is_unique_id(reading: Reading, patient_id: str) -> bool:
    if not patient_id or PLACEHOLDER_ID.fullmatch(patient_id):
        return False
    return sum(record.id == patient_id for record in reading.records) <= 1
