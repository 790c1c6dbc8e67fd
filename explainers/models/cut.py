"""Sound explanations (Jia et al., Definition 3.1): everything that decides a prediction."""

from collections.abc import Sequence

from explainers.cohorts.fields import Field
from explainers.cohorts.records import Record
from explainers.cohorts.text import listed
from explainers.explained import Frozen
from explainers.models.model import Model


class UsedValue(Frozen):
    field: str
    label: str
    value: str


class Cut(Frozen):
    used: tuple[UsedValue, ...]
    unknown: tuple[str, ...]  # labels; the model knows only that they are unknown
    ignored: tuple[str, ...]  # the record's other columns
    not_selected: tuple[str, ...]  # the cohort's columns that feature selection left out


class Rule(Frozen):
    """Everyone who meets all the conditions, and has the same values unknown, gets this risk."""

    conditions: tuple[str, ...]
    prediction: float


def cut(model: Model, record: Record, columns: Sequence[tuple[str, str | None]] = ()) -> Cut:
    """Read back from the very table that the predictor is handed."""
    handed = list(zip(model.schema.fields, model.inputs([record])[0], strict=True))
    return Cut(
        used=[UsedValue(field=f.name, label=f.label, value=level) for f, level in handed if level],
        unknown=[field.label for field, level in handed if level is None],
        ignored=[header for header, field in columns if field is None],
        not_selected=model.card.not_selected,
    )


def tree_rule(model: Model, record: Record) -> Rule | None:
    """The path to the patient's leaf, if the model is a decision tree."""
    if model.options.learner != "tree":
        return None
    from explainers.estimators.tree import get_decision_rule

    handed = model.inputs([record])
    known = model.schema.frame([record.values]).dropna(axis="columns")
    path = get_decision_rule(model.explainer.model_for(handed), known) if len(known.columns) else []
    return Rule(
        conditions=[
            _condition(model.schema.field(step.column), step.levels or ()) for step in path
        ],
        prediction=model.explainer.predict(handed)[0],
    )


def _condition(field: Field, levels: Sequence[str]) -> str:
    return f"{field.label} is {listed(levels, 'or', most=len(levels))}"
