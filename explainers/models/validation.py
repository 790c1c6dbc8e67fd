"""A model's performance on patients that it was not trained on, as plain data."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np

from explainers import metrics
from explainers.explained import Frozen
from explainers.metrics import Estimate, Predicted

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["held_out", "cross_validated", "external"]

THRESHOLDS = np.arange(1, 100) / 100
PATIENTS_PER_POINT = 25
MOST_POINTS = 10
FEW_OUTCOMES = 100
FEWEST_IN_SUBGROUP = 10  # of each outcome, below which an AUC is noise
MOST_SUBGROUP_LEVELS = 12


class Scores(Frozen):
    """None stands for a figure that these patients cannot give."""

    auc: Estimate | None
    brier: Estimate
    accuracy: Estimate
    calibration_slope: Estimate | None
    calibration_intercept: Estimate | None


class Group(Frozen):
    """Patients of similar risk, or a subgroup: what was predicted, and what happened."""

    patients: int
    predicted: float
    observed: Estimate


class Subgroup(Group):
    field: str
    level: str | None  # None: the value was not recorded
    auc: Estimate | None


class DecisionCurve(Frozen):
    """Net benefit at each threshold. Acting on nobody has none."""

    thresholds: tuple[float, ...]
    model: tuple[float, ...]
    yardstick: tuple[float, ...]
    everyone: tuple[float, ...]


class Validation(Frozen):
    kind: Kind
    title: str
    description: str = ""
    rows: int
    patients: int  # the rows whose outcome is known
    events: int
    event_rate: float
    mean_risk: float
    scores: Scores
    yardstick: Scores  # logistic regression, fitted to the same rows as the model
    calibration: tuple[Group, ...]
    decision_curve: DecisionCurve
    subgroups: tuple[Subgroup, ...]
    notices: tuple[str, ...] = ()
    unread_rows: int = 0  # of its file; they are not among `rows`

    @property
    def majority_accuracy(self) -> float:
        return max(self.event_rate, 1 - self.event_rate)

    @property
    def constant_brier(self) -> float:
        """The score for giving everyone these patients' own event rate."""
        return self.event_rate * (1 - self.event_rate)


def assess(
    kind: Kind,
    title: str,
    model: Predicted,
    yardstick: Predicted,
    values: pd.DataFrame,
    rows: int,
) -> Validation:
    """`values` has a row for each predicted patient; `rows` also counts unknown outcomes."""
    return Validation(
        kind=kind,
        title=title,
        rows=rows,
        patients=len(model.risks),
        events=int(model.events.sum()),
        event_rate=model.mean(model.events),
        mean_risk=model.mean(model.risks),
        scores=_scores(model),
        yardstick=_scores(yardstick),
        calibration=tuple(_calibration(model)),
        decision_curve=_decision_curve(model, yardstick),
        subgroups=tuple(_subgroups(model, values)),
        notices=tuple(_cautions(model)),
    )


def _scores(patients: Predicted) -> Scores:
    return Scores(
        auc=metrics.auc(patients),
        brier=metrics.brier(patients),
        accuracy=metrics.accuracy(patients),
        calibration_slope=metrics.calibration_slope(patients),
        calibration_intercept=metrics.calibration_intercept(patients),
    )


def _group(patients: Predicted) -> Group:
    return Group(
        patients=len(patients.risks),
        predicted=patients.mean(patients.risks),
        observed=metrics.event_rate(patients),
    )


def _calibration(patients: Predicted) -> Iterator[Group]:
    """Groups of about equal size. Equal risks stay together, or the row order would split them."""
    count = int(np.clip(len(patients.risks) // PATIENTS_PER_POINT, 2, MOST_POINTS))
    edges = np.quantile(patients.risks, np.arange(1, count) / count)
    groups = np.searchsorted(edges, patients.risks)
    for group in np.unique(groups):
        yield _group(patients.among(groups == group))


def _decision_curve(model: Predicted, yardstick: Predicted) -> DecisionCurve:
    # Above almost every risk, the curve would rest on a handful of patients.
    highest = float(np.clip(np.quantile(model.risks, 0.99), 0.02, 0.95))
    thresholds = (THRESHOLDS * highest).tolist()
    everyone = Predicted(np.ones_like(model.risks), model.events, model.weights)

    def curve(patients: Predicted) -> tuple[float, ...]:
        return tuple(metrics.net_benefit(patients, threshold) for threshold in thresholds)

    return DecisionCurve(
        thresholds=thresholds,
        model=curve(model),
        yardstick=curve(yardstick),
        everyone=curve(everyone),
    )


def _subgroups(patients: Predicted, values: pd.DataFrame) -> Iterator[Subgroup]:
    for field in values:
        codes = values[field].cat.codes.to_numpy()
        counts = np.bincount(codes[codes >= 0], minlength=1)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_SUBGROUP_LEVELS])
        for code in [*commonest, -1]:
            members = patients.among(codes == code)
            if not len(members.risks):
                continue
            yield Subgroup(
                **dict(_group(members)),
                field=str(field),
                level=values[field].cat.categories[code] if code >= 0 else None,
                auc=metrics.auc(members) if _rarer(members) >= FEWEST_IN_SUBGROUP else None,
            )


def _rarer(patients: Predicted) -> int:
    return int(min(patients.events.sum(), (~patients.events).sum()))


def _cautions(patients: Predicted) -> Iterator[str]:
    if _rarer(patients) < FEW_OUTCOMES:
        yield (
            f"Only {_rarer(patients)} of these patients had the rarer outcome. With fewer than "
            f"{FEW_OUTCOMES}, every figure here is rough: read the intervals."
        )
