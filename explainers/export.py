"""Explained patients as other programs read them. All figures are probabilities."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pydantic_core import to_json

from explainers.cohorts.records import Reading, Record
from explainers.explained import ExplainedPatient, ModelStamp
from explainers.ime.coalitions import Floats
from explainers.ime.explanation import Explanations
from explainers.spreadsheets import Cell

DECIMALS = 6
LEADING = ("id", "row", "prediction", "low", "high", "prior")
FIRST_VALUE = len(LEADING)


def explanations_json(
    model: ModelStamp, reading: Reading, explained: Iterable[tuple[list[int], ExplainedPatient]]
) -> list[bytes]:
    """The file in pieces. `explained` gives the places of the records that share each result."""
    figures: dict[int, bytes] = {}
    for places, shown in explained:
        figures |= dict.fromkeys(places, _figures_json(shown))
    about = {
        "model": {"name": model.name, "version": model.version},
        "synthetic": model.synthetic,
        "absolute_risk": model.absolute_risk,
        "refused": [
            {"row": refused.row, "column": refused.column, "message": refused.message}
            | ({"out_of_scope": True} if refused.out_of_scope else {})
            for refused in reading.refused
        ],
        "missing_columns": reading.missing,
    }
    pieces = [_indented(about, 0).removesuffix(b"\n}"), b',\n  "patients": [']
    for place, record in enumerate(reading.records):
        opening = b'%b\n    {\n      "id": %b,' % (b"," * (place > 0), to_json(record.id))
        if record.omitted:
            opening += b'\n      "omitted": %b,' % to_json(record.omitted)
        pieces += opening, figures[place]
    return [*pieces, b"\n  ]\n}\n"]


def _figures_json(shown: ExplainedPatient) -> bytes:
    """What follows a patient's id. An interaction takes one line, which halves the file."""
    document = patient_document(shown)
    del document["id"]
    terms = [to_json(term, inf_nan_mode="null") for term in document["interactions"]]
    text = _indented(document | {"interactions": []}, 4).removeprefix(b"{")
    if not terms:
        return text
    array = b"[\n        %b\n      ]" % b",\n        ".join(terms)
    return text.replace(b'"interactions": []', b'"interactions": ' + array)


def _indented(document: object, spaces: int) -> bytes:
    text = to_json(document, indent=2, inf_nan_mode="null")
    return text.replace(b"\n", b"\n" + b" " * spaces)


def result_header(fields: Sequence[str]) -> list[Cell]:
    contributions = [f"{name}_contribution" for name in fields]
    return [*LEADING, *fields, *contributions, "model", "version", "method", "marginals", "omitted"]


def result_rows(
    model: ModelStamp, records: Sequence[Record], batch: Explanations, missing: Sequence[str]
) -> list[list[Cell]]:
    """A row for each patient, under `result_header`. `missing` are the fields with no column."""
    ranges = batch.prediction_ranges
    ranges = np.full((len(batch), 2), np.nan) if ranges is None else ranges
    risks = _cells(np.column_stack([batch.predictions, ranges, batch.priors]))
    return [
        [
            record.id,
            record.row,
            *risk,
            *("no column" if name in missing else value for name, value in record.values.items()),
            *contributions,
            model.name,
            model.version,
            batch.provenance.method,
            batch.provenance.marginals,
            " ".join(record.omitted.values()),
        ]
        for record, risk, contributions in zip(
            records, risks, _cells(batch.contributions), strict=True
        )
    ]


def refusal_table(reading: Reading) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[r.id, r.row, r.column, r.message] for r in reading.refused]
    return [["id", "row", "column", "cause"], *rows]


def patient_document(shown: ExplainedPatient) -> dict[str, Any]:
    """One entry of "patients" in the JSON that `ime explain` writes and `ime verify` checks."""
    document = {
        "id": shown.id,
        "values": shown.values,
        "method": shown.method,
        "marginals": shown.marginals,
        "prior": shown.prior,
        "prediction": shown.prediction,
        "range": _listed(shown.range),
        "contributions": {bar.field: bar.contribution for bar in shown.bars},
        "contribution_ranges": {bar.field: _listed(bar.range) for bar in shown.bars if bar.range},
        "alone": {bar.field: bar.alone for bar in shown.bars},
        "interactions": [
            {"features": list(term.features), "value": term.value, "range": _listed(term.range)}
            for term in shown.interactions
        ],
    }
    if shown.sampled:
        document["sampling_errors"] = {bar.field: bar.sampling_error for bar in shown.bars}
    return document


def _cells(figures: Floats) -> list[list[Cell]]:
    cells = figures.round(DECIMALS).astype(object)
    cells[np.isnan(figures)] = None
    rows: list[list[Cell]] = cells.tolist()
    return rows


def _listed(ends: Sequence[float] | None) -> list[float] | None:
    return None if ends is None else list(ends)
