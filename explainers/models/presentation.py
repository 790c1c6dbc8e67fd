"""From an Explanation's figures to a patient that pages can draw and studies can store."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from explainers.cohorts.records import Record
from explainers.explained import ExplainedPatient, Method
from explainers.ime.explanation import Explanations
from explainers.models.model import Model
from explainers.progress import Progress, part_of

MOST_INTERACTIONS = 200
BATCH = 512  # patients explained at once, which bounds the memory of a long list


def explain_alike(
    model: Model, records: Sequence[Record], method: Method, max_order: int, progress: Progress
) -> Iterator[tuple[list[int], ExplainedPatient]]:
    """The places of the records that have the same values, with the first one's explanation."""
    alike: dict[tuple[str | None, ...], list[int]] = {}
    names = model.schema.names
    for place, record in enumerate(records):
        alike.setdefault(tuple(map(record.values.get, names)), []).append(place)
    # Patients with the same unknown values share sub-models, so they are taken together.
    groups = sorted(alike.values(), key=lambda places: model.pattern(records[places[0]]))
    for start in range(0, len(groups), BATCH):
        chosen = groups[start : start + BATCH]
        batch = [records[places[0]] for places in chosen]
        share = part_of(progress, start / len(groups), (start + len(batch)) / len(groups))
        explanations = model.risks(batch, method, share)
        patients = explained_patients(model, batch, explanations, method, max_order)
        yield from zip(chosen, patients, strict=True)
    progress(1, "Explaining")


def explained_patients(
    model: Model,
    records: Sequence[Record],
    explanations: Explanations,
    method: Method,
    max_order: int,
) -> Iterator[ExplainedPatient]:
    labels = {field.name: field.label for field in model.schema.fields}
    order = min(max_order, model.highest_order)
    for row, record in enumerate(records):
        explanation = explanations[row]
        values = {name: record.values.get(name) for name in labels}
        terms = explanation.terms(order, MOST_INTERACTIONS) if method == "ime" else []
        # Bars and terms go in as dicts: one pass of pydantic is far quicker than a call for each.
        yield ExplainedPatient(
            model=model.stamp,
            id=record.id,
            values=values,
            labels=labels,
            prior=explanation.prior,
            prediction=explanation.prediction,
            range=explanation.prediction_range,
            bars=_bars(model, values.values(), explanations, row),
            interactions=[
                {"features": features, "value": value, "range": ends}
                for features, value, ends in terms
            ],
            method=method,
            marginals=explanation.provenance.marginals,
            sampled=explanation.provenance.sampled,
        )


def _bars(
    model: Model, levels: Iterable[str | None], batch: Explanations, row: int
) -> list[dict[str, Any]]:
    figures = (
        repeat(None) if array is None else array[row].tolist()
        for array in (batch.contributions, batch.alone, batch.ranges, batch.sampling_errors)
    )
    bars = [
        {
            "field": field.name,
            "label": field.label,
            "value": level,
            "phrase": field.phrase(level),
            "contribution": contribution,
            "alone": alone,
            "range": ends,
            "sampling_error": error,
        }
        for field, level, contribution, alone, ends, error in zip(
            model.schema.fields, levels, *figures, strict=False
        )
        if level is not None
    ]
    return sorted(bars, key=lambda bar: -abs(bar["contribution"]))
