"""JSON in its usual shapes: one patient, a list, lines, columns, or a FHIR bundle."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from explainers.cohorts.fields import Field
from explainers.cohorts.files.fhir.bundles import is_fhir
from explainers.cohorts.files.fhir.reader import read_fhir
from explainers.cohorts.files.layout import lay_out
from explainers.cohorts.files.limits import RowLimit, check_shape
from explainers.cohorts.files.table import Recognise, Table, compose_accents
from explainers.cohorts.text import encodable, quoted
from explainers.errors import Refusal

_MOST_CONTAINERS = 1_000_000  # each "{}" of two bytes takes some seventy in memory
_DEEPEST = 4
_WRAPPERS = ("patient", "patients", "values", "record", "records", "data", "fields", "features")
_SPACE = re.compile(r"\s*")
_TOO_DEEP = "The JSON is nested too deeply to be a list of patients."


def read_json(text: str, recognise: Recognise, limit: RowLimit, fields: Sequence[Field]) -> Table:
    if text.count("{") + text.count("[") > _MOST_CONTAINERS:
        raise Refusal(f"The JSON holds more than {_MOST_CONTAINERS:,} objects and lists.")
    try:
        documents = _parsed(text, limit)
    except json.JSONDecodeError as error:
        raise Refusal(f"The JSON has a fault on line {error.lineno}: {error.msg}.") from None
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None
    document = documents[0] if len(documents) == 1 else documents
    if is_fhir(document):
        return read_fhir(document, fields)
    patients = _patients(document, recognise, limit)
    check_shape(len(patients), 0, limit)
    if patients and all(isinstance(row, list) for row in patients):
        check_shape(len(patients), max(map(len, patients)), limit)
        rows = [(number, list(map(_text, row))) for number, row in enumerate(patients, 1)]
        return lay_out([row for row in rows if any(row[1])], recognise, ragged=True)
    return _table(patients, limit)


def _parsed(text: str, limit: RowLimit) -> list[Any]:
    """Numbers stay text, as in every other format. JSON Lines has a document on each line."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=str, parse_int=str, parse_constant=str
    )
    documents, position, end = [], 0, len(text.rstrip())
    while position < end:
        space = _SPACE.match(text, position)
        document, position = decoder.raw_decode(text, space.end() if space else position)
        documents.append(document)
        check_shape(len(documents), 0, limit)
    return documents


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        key = next(key for key, value in pairs if merged.pop(key, pairs) is pairs)
        raise Refusal(f"The JSON gives {quoted(key)} twice in one object. Keep one.")
    return merged


def _patients(document: Any, recognise: Recognise, limit: RowLimit) -> list[Any]:
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    values = list(document.values())
    lists = {key: value for key, value in document.items() if _is_list_of_objects(value)}
    named = [key for key in lists if key.lower() in _WRAPPERS]
    # Beside a patient's own fields, a list of objects is one of her details, such as her visits.
    if named or (len(lists) == 1 and sum(map(recognise, document)) < 2):
        return list(lists[(named or list(lists))[0]])
    if values and all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise Refusal("The JSON's lists differ in length, so its patients cannot be lined up.")
        check_shape(len(values[0]), len(values), limit)
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        return _keyed_patients(document, recognise, limit)
    return [document]


def _keyed_patients(document: dict[str, Any], recognise: Recognise, limit: RowLimit) -> list[Any]:
    """An object of objects: columns by row, patients by key, or one patient in sections."""
    first, *others = document.values()
    if first and all(key.isdigit() for key in first):
        rows = dict.fromkeys(row for column in document.values() for row in column)
        check_shape(len(rows), len(document), limit)
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    if not any(map(recognise, document)) and all(first.keys() & other.keys() for other in others):
        return list(document.values())  # the keys may be names, so they are not kept
    return [document]


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _table(patients: list[Any], limit: RowLimit) -> Table:
    columns: dict[str, list[str]] = {}
    for place, patient in enumerate(patients):
        if not isinstance(patient, dict):
            raise Refusal(f"Item {place + 1} of the JSON is not an object of fields and values.")
        for header, cell in _cells(patient):
            if header not in columns:
                check_shape(len(patients), len(columns) + 1, limit)
                columns[header] = [""] * len(patients)
            if columns[header][place] not in ("", cell):
                raise Refusal(f"Item {place + 1} of the JSON gives {quoted(header)} twice.")
            columns[header][place] = cell
    if not columns:
        raise Refusal("The JSON holds no patient.")
    headers = [_text(header) for header in columns]
    return Table(headers, list(columns.values()), list(range(1, len(patients) + 1)))


def _cells(patient: dict[str, Any], path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """A nested value keeps its path, so that a mother's age is never the patient's."""
    if depth > _DEEPEST:
        raise Refusal(_TOO_DEEP)
    for key, value in patient.items():
        if not isinstance(value, dict):
            yield path + key, _text(value)
        elif "value" in value:
            number, unit = _text(value["value"]), _text(value.get("unit", value.get("units")))
            yield path + key, f"{number} {unit}".strip() if number else ""
        else:
            inner = path if key.lower() in _WRAPPERS else f"{path}{key} "
            yield from _cells(value, inner, depth + 1)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return compose_accents(encodable(value)).strip()
    if isinstance(value, list | dict):
        return "[…]" if value else ""
    return "" if value is None else str(value).lower()
