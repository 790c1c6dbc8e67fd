"""Checking a saved explanation against the one that its model gives for the same values."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, from_json, to_json

from explainers.cohorts.records import Record
from explainers.cohorts.schema import first_fault
from explainers.errors import Refusal
from explainers.explained import Marginals, Method
from explainers.export import patient_document
from explainers.models.model import Model
from explainers.models.presentation import explain_alike
from explainers.progress import Progress

TOLERANCE = 1e-10  # another processor may add the same numbers in another order
ABSENT = "nothing"
TERMS = "interactions"  # most of a file, so held as JSON text, in a fifth of the memory
# Other keys may be missing, since a file from an earlier release lacks those added since.
REQUIRED = ("values", "prior", "prediction", "range", "contributions", "alone", TERMS)
NOT_OURS = "This is not what `ime explain --format json` writes"


class SavedModel(BaseModel):
    name: str
    version: str


class SavedTerm(BaseModel):
    features: list[str]


class SavedPatient(BaseModel):
    id: str
    values: dict[str, str | None]
    method: Method = "ime"
    marginals: Marginals = "refit"
    interactions: bytes


class Premises(BaseModel):
    """The part of a saved explanation from which the rest must follow."""

    model: SavedModel
    patients: list[SavedPatient] = Field(min_length=1)


@dataclass(frozen=True)
class Saved:
    model: SavedModel
    patients: list[SavedPatient]
    orders: list[int]  # of each patient's interactions
    stated: list[dict[str, Any]]  # all that the file says of each


@dataclass(frozen=True)
class Difference:
    patient: str
    place: str  # "contributions › nodes"
    saved: object
    recomputed: object


def read_saved(text: str | bytes) -> Saved:
    try:
        document = json.loads(text, object_pairs_hook=partial(_object, {}))
    except (ValueError, RecursionError, PydanticSerializationError) as error:
        raise Refusal(f"The file cannot be read as JSON: {error}.") from None
    if not isinstance(document, dict):
        raise Refusal(f"{NOT_OURS}: it is no JSON object.")
    read_terms = TypeAdapter(list[SavedTerm]).validate_json

    @cache
    def order_of(terms: bytes) -> int:
        return max((len(term.features) for term in read_terms(terms)), default=2)

    try:
        premises = Premises.model_validate(document)
        orders = [order_of(patient.interactions) for patient in premises.patients]
    except ValidationError as error:
        raise Refusal(f"{NOT_OURS}: see {first_fault(error).removeprefix('at ')}") from None
    return Saved(premises.model, premises.patients, orders, document["patients"])


def _object(seen: dict[bytes, bytes], pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):  # a person would read the first, and a program the second
        raise ValueError("an object holds the same key twice")
    if isinstance(entries.get(TERMS), list):
        text = _text(entries[TERMS])
        entries[TERMS] = seen.setdefault(text, text)
    return entries


def _text(terms: object) -> bytes:
    return to_json(terms, inf_nan_mode="null")


def verify(saved: Saved, model: Model, progress: Progress) -> list[Difference]:
    ways: dict[tuple[Marginals, Method, int], list[int]] = {}
    for place, patient in enumerate(saved.patients):
        ways.setdefault((patient.marginals, patient.method, saved.orders[place]), []).append(place)
    found: dict[int, list[Difference]] = {}
    for (marginals, method, order), places in ways.items():
        records = [Record(saved.patients[p].id, p, saved.patients[p].values) for p in places]
        used = model.using(marginals, progress)
        for alike, shown in explain_alike(used, records, method, order, progress):
            true = patient_document(shown)
            true[TERMS] = _text(true[TERMS])
            for record in map(records.__getitem__, alike):
                found[record.row] = _faults(saved.stated[record.row], true | {"id": record.id})
    return [difference for place in sorted(found) for difference in found[place]]


def _faults(stated: dict[str, Any], true: dict[str, Any]) -> list[Difference]:
    expected = {key: value for key, value in true.items() if key in stated or key in REQUIRED}
    # These notes quote the input's cells, which are not saved. Each must be about an unknown value.
    if isinstance(notes := stated.get("omitted"), dict):
        unknown_names = {name for name, level in true["values"].items() if level is None}
        expected["omitted"] = {name: notes[name] for name in notes.keys() & unknown_names}
    return [Difference(true["id"], *fault) for fault in _differences(stated, expected, "")]


def _differences(stated: Any, true: Any, place: str) -> Iterator[tuple[str, object, object]]:
    if stated == true:
        return
    if isinstance(stated, bytes) and isinstance(true, bytes):
        stated, true = from_json(stated), from_json(true)
    if isinstance(stated, list) and isinstance(true, list):
        stated, true = dict(enumerate(stated, 1)), dict(enumerate(true, 1))
    if isinstance(stated, dict) and isinstance(true, dict):
        for key in true | stated:
            within = f"{place} › {key}" if place else key
            yield from _differences(stated.get(key, ABSENT), true.get(key, ABSENT), within)
    elif not _are_close(stated, true):
        yield place, stated, true


def _are_close(stated: object, true: object) -> bool:
    if isinstance(true, float) and isinstance(stated, float):
        return math.isclose(stated, true, rel_tol=0, abs_tol=TOLERANCE)
    return False
