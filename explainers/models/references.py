"""The same patient and model against other reference groups (Jia et al., Theorem 2.6).

No attribution is indifferent to its baseline, so the product shows how much this one depends on it.
"""

import re
from collections.abc import Iterator

import numpy as np

from explainers.cohorts.records import Record
from explainers.explained import Frozen
from explainers.metrics import Flags, Floats
from explainers.models.model import Model

FEWEST_IN_GROUP = 10
VISIBLE = 0.0005  # contributions are shown to a tenth of a percentage point
AGE = re.compile(r"(?<![a-z])age(?![a-z])", re.IGNORECASE)


class ReferenceBar(Frozen):
    field: str
    label: str
    value: str
    contribution: float
    rank: int  # 1 is the largest, whatever its sign
    rank_changed: bool  # from the first reference group
    sign_changed: bool


class Reference(Frozen):
    title: str
    patients: int
    prior: float  # the model's mean prediction for the group
    prediction: float
    bars: tuple[ReferenceBar, ...]  # in the first group's order of rank


def compare(model: Model, record: Record) -> list[Reference]:
    """By perturbation: a value that is left out is replaced with those of the group's patients."""
    handed, fitted = model.inputs([record]), model.fitted
    known = np.flatnonzero(handed[0])
    fields = [model.schema.fields[place] for place in known]
    references: list[Reference] = []
    for title, members in _groups(model, record):
        against = model.explainer.against(fitted.X[members], fitted.weights[members])
        explained = against.explain(handed)
        shares = explained.contributions[0, known]
        if not references:
            first = shares
        rank_changed, sign_changed = changes(first, shares)
        bars = [
            ReferenceBar(
                field=fields[place].name,
                label=fields[place].label,
                value=record.values[fields[place].name],
                contribution=shares[place],
                rank=ranks(shares)[place],
                rank_changed=rank_changed[place].item(),
                sign_changed=sign_changed[place].item(),
            )
            for place in np.argsort(-np.abs(first), kind="stable")
        ]
        references.append(
            Reference(
                title=title,
                patients=members.sum(),
                prior=explained.prior,
                prediction=explained.predictions[0],
                bars=bars,
            )
        )
    return references


def ranks(contributions: Floats) -> list[int]:
    """By size. Values that look equal share a rank, so rounding noise marks nothing."""
    sizes = np.round(np.abs(contributions) / (2 * VISIBLE))
    return [int((sizes > size).sum()) + 1 for size in sizes]


def changes(first: Floats, other: Floats) -> tuple[Flags, Flags]:
    """Which contributions have another rank, and which the opposite sign."""
    visible = np.minimum(np.abs(first), np.abs(other)) >= VISIBLE
    return np.not_equal(ranks(first), ranks(other)), (first * other < 0) & visible


def _groups(model: Model, record: Record) -> Iterator[tuple[str, Flags]]:
    fitted, outcome = model.fitted, model.schema.outcome
    yield "Everyone", np.ones(len(fitted.y), bool)
    age = next((f for f in model.schema.fields if AGE.search(f"{f.name} {f.label}")), None)
    if age and (band := record.values.get(age.name)):
        peers = (fitted.X[age.name] == band).to_numpy()
        if peers.sum() >= FEWEST_IN_GROUP:
            yield f"{age.label} {band}", peers
    yield outcome.event, fitted.y == 1
    yield outcome.no_event, fitted.y == 0
