"""From a coordinator's plan and a model to a study's explained cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.studies.answers import predicts_event
from dashboard.studies.decoys import decoy_of
from dashboard.studies.design import LONGEST_TEXT, MOST_CASES, Design, Plan
from dashboard.studies.ratings import StudyCase
from dashboard.studies.sampling import Candidate, balanced_sample, decoy_sample
from explainers.cohorts.records import Reading, Record, read_records
from explainers.cohorts.schema import Schema
from explainers.errors import Refusal
from explainers.models.model import Model
from explainers.progress import Progress, ignore_progress
from explainers.service import Service

ROWS_NAMED = 5
CHOOSING, ALTERING = range(2)  # separate streams of one seed


@dataclass(frozen=True)
class Choice:
    design: Design
    records: list[Record]  # the real cases, then the decoys


def choose_cases(model: Model, plan: Plan, listed: Sequence[Record] | None = None) -> Choice:
    """From the held-out patients, or else all of `listed`, of whom some may become decoys."""
    if listed is not None:
        plan = plan.model_copy(update={"cases": len(listed) - plan.decoys})
    features = _rated_features(model.schema, plan)
    _check(plan, model, listed)
    rng = np.random.default_rng([plan.seed, CHOOSING])
    if listed is None:
        design = Design(source="held_out", plan=plan, model=model.stamp, features=features)
        return Choice(design, _held_out(model, plan, features, rng))
    design = Design(source="list", plan=plan, model=model.stamp, features=features)
    return Choice(design, _decoys_last(listed, plan, features, rng))


def explain_cases(
    service: Service, model: Model, choice: Choice, progress: Progress = ignore_progress
) -> list[StudyCase]:
    plan = choice.design.plan
    rng = np.random.default_rng([plan.seed, ALTERING])
    cases = []
    for place, shown in enumerate(service.explain(model, choice.records, progress=progress)):
        record, decoy = choice.records[place], place >= plan.cases
        # An id could hint at the outcome, so raters know a case only by its place in their order.
        shown = shown.model_copy(update={"id": ""})
        cases.append(
            StudyCase(
                label=record.id if choice.design.source == "list" else str(place + 1),
                outcome=record.outcome,
                predicted=predicts_event(shown.prediction),
                shown=decoy_of(shown, rng) if decoy else shown,
                decoy=decoy,
            )
        )
    return cases


def read_case_list(data: bytes, filename: str, schema: Schema) -> Reading:
    """One bad row refuses all: no case may go missing."""
    reading = read_records(data, filename, schema)
    if reading.refused:
        named = " ".join(str(row) for row in reading.refused[:ROWS_NAMED])
        more = len(reading.refused) - ROWS_NAMED
        raise Refusal(f"The list was not used. {named}" + (f" And {more} more." * (more > 0)))
    return reading


def _rated_features(schema: Schema, plan: Plan) -> dict[str, str]:
    labels = {field.name: field.label for field in schema.fields}
    rated = labels if plan.rated is None else plan.rated
    if not rated:
        raise Refusal("Choose at least one feature to rate.")
    for name in rated:
        if name not in labels:
            raise Refusal(f"The model has no feature “{name}”. It has: {', '.join(labels)}.")
    return {name: label for name, label in labels.items() if name in rated}


def _check(plan: Plan, model: Model, listed: Sequence[Record] | None) -> None:
    if min(plan.seed, plan.decoys) < 0:
        raise Refusal("The seed and the number of decoys cannot be negative.")
    if listed and plan.cases < 1:
        raise Refusal(f"The list has {len(listed)} patients: too few for {plan.decoys} decoys.")
    if not 1 <= plan.cases <= MOST_CASES - plan.decoys:
        raise Refusal(f"A study has from 1 to {MOST_CASES:,} cases, decoys included.")
    if max(map(len, (plan.note, plan.consent, plan.debrief))) > LONGEST_TEXT:
        raise Refusal(f"A text for raters can have at most {LONGEST_TEXT:,} characters.")
    if plan.decoys and not (plan.consent.strip() and plan.debrief.strip()):
        raise Refusal(
            "Decoys mislead raters on purpose, so they need a consent text and a debrief."
        )
    if plan.estimates and not model.stamp.absolute_risk:
        raise Refusal("This model gives a score, not a risk, so raters cannot estimate it.")


def _known(record: Record) -> set[str]:
    return {name for name, level in record.values.items() if level is not None}


def _can_be_decoy(record: Record) -> bool:
    return len(_known(record)) >= 2


def _held_out(
    model: Model, plan: Plan, features: dict[str, str], rng: np.random.Generator
) -> list[Record]:
    records = [r for r in model.held_out() if r.outcome is not None and _known(r) & set(features)]
    if not records:
        raise Refusal("This model has no held-out patients with a known outcome. Upload a list.")
    risks = model.explainer.predict(model.inputs(records))
    candidates = [
        Candidate(place, (bool(record.outcome), predicts_event(risk)), tuple(record.values.items()))
        for place, (record, risk) in enumerate(zip(records, risks, strict=True))
    ]
    real = balanced_sample(candidates, plan.cases, model.stamp.outcome, rng)
    alterable = [each for each in candidates if _can_be_decoy(records[each.place])]
    decoys = decoy_sample(alterable, real, plan.decoys, rng)
    return [records[each.place] for each in real + decoys]


def _decoys_last(
    listed: Sequence[Record], plan: Plan, features: dict[str, str], rng: np.random.Generator
) -> list[Record]:
    for record in listed:
        if not _known(record) & set(features):
            raise Refusal(f"Row {record.row}: every rated feature is unknown, so it has no bar.")
    alterable = [place for place, record in enumerate(listed) if _can_be_decoy(record)]
    if len(alterable) < plan.decoys:
        raise Refusal(f"A decoy needs two known values, which only {len(alterable)} patients have.")
    decoys = set(rng.choice(alterable, plan.decoys, replace=False).tolist())
    real = [record for place, record in enumerate(listed) if place not in decoys]
    return real + [listed[place] for place in sorted(decoys)]
