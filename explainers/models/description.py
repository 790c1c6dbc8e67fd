"""The model card in words and as JSON, alike for the page and the commands."""

from collections.abc import Iterator
from typing import Any

from explainers.cohorts.numbers import number_text
from explainers.cohorts.schema import Endpoint, Schema
from explainers.cohorts.text import counted, listed, quoted
from explainers.learners import LEARNERS
from explainers.metrics import Estimate
from explainers.models.described import DescribedModel
from explainers.models.validation import Scores, Validation
from explainers.selection.report import SelectionReport

SYNTHETIC = "Synthetic, for demonstration: the patients are made up, and so is every risk."
NOT_ABSOLUTE = (
    "Patients without the event were sampled, so the score ranks patients but is not their risk. "
    "Calibration and net benefit hold for this sample only."
)
SCORE_HEADERS = ("Measure", "This model (95% interval)", "Logistic regression", "To compare with")
STAGE_HEADERS = ("Stage", "Features", "Test AUC (95% interval)")


def warnings(schema: Schema) -> list[str]:
    return [SYNTHETIC] * schema.synthetic + [NOT_ABSOLUTE] * (not schema.absolute_risk)


def facts(model: DescribedModel) -> dict[str, list[str]]:
    """Headings, each with its statements."""
    schema, card = model.schema, model.card
    entries = {
        "Who it is for": [schema.population or "Patients like those of its cohort."],
        "Not for": list(schema.not_for),
        "Outcome": [" ".join(_outcome(schema))],
        "Data": [" ".join(filter(None, [schema.data, *_patients(model)]))],
        "Method": [" ".join(_method(model))],
        "Limits": list(schema.limits),
        "Notes from training": list(card.notices),
        "Credit": [schema.credit] if schema.credit else [],
        "Version": [f"{model.version}, trained {card.trained_at.day} {card.trained_at:%B %Y}"],
    }
    return {heading: statements for heading, statements in entries.items() if statements}


def estimate_text(estimate: Estimate | None, style: str = ".3f") -> str:
    if estimate is None:
        return "not measurable"
    value, low, high = (format(end, f"z{style}").replace("-", "−") for _, end in estimate)
    return f"{value} ({low} to {high})"


def score_rows(validation: Validation) -> list[tuple[str, str, str, str]]:
    """Under `SCORE_HEADERS`."""
    measures = [
        ("AUC", "auc", ".3f", "0.5 by chance, 1 at best"),
        ("Brier score", "brier", ".3f", f"{validation.constant_brier:.3f} with one risk for all"),
        (
            "Accuracy",
            "accuracy",
            ".0%",
            f"{validation.majority_accuracy:.0%} by the majority class",
        ),
        ("Calibration slope", "calibration_slope", ".2f", "1 is ideal"),
        ("Calibration intercept", "calibration_intercept", ".2f", "0 is ideal"),
    ]
    return [
        (
            title,
            estimate_text(getattr(validation.scores, name), style),
            estimate_text(getattr(validation.yardstick, name), style),
            baseline,
        )
        for title, name, style, baseline in measures
    ]


def stage_rows(report: SelectionReport) -> list[tuple[str, str, str]]:
    """Under `STAGE_HEADERS`."""
    return [
        (
            stage.title,
            f"{stage.features:,}",
            estimate_text(Estimate(value=stage.auc, low=stage.interval[0], high=stage.interval[1])),
        )
        for stage in report.stages
    ]


def who_was_tested(validation: Validation) -> str:
    weighted = validation.patients < validation.rows
    return (
        f"{counted(validation.patients, 'patient')} with a known outcome, {validation.events:,} "
        f"with the event. {'Allowing for short follow-up, the' if weighted else 'The'} observed "
        f"rate is {validation.event_rate:.1%} and the mean prediction {validation.mean_risk:.1%}."
    )


def endpoint_text(endpoint: Endpoint) -> str:
    events = [value for value, role in endpoint.values.items() if role == "event"]
    events = [endpoint.event, *events] if endpoint.event else events
    value = f"is {listed(map(quoted, events), 'or')}" if events else "says yes"
    text = f"The event is where {quoted(endpoint.column)} {value}"
    if endpoint.time and endpoint.horizon:
        text += f" and {quoted(endpoint.time)} is {number_text(endpoint.horizon)} or less"
    if endpoint.has_competing_column:
        text += f"; {quoted(endpoint.competing or '')} without it counts as no event"
    elif endpoint.competing_event:
        text += f"; {quoted(endpoint.competing_event)} is a competing event"
    for value, role in endpoint.values.items():
        meaning = "a competing event" if role == "competing" else role
        text += "" if role == "event" else f"; {quoted(value)} counts as {meaning}"
    return f"{text}."


def card_document(model: DescribedModel) -> dict[str, Any]:
    """What `ime card` prints. Its headline figures are those of the first validation."""
    card, headline = model.card, model.card.validations[0]
    words = model.schema.model_dump(exclude={"format", "fields", "external"})
    return {
        **_headline(model, headline, card.rows, card.prior),
        "measured_on": headline.kind,
        "about": words,
        "training": model.options.model_dump() | {"min_leaf": model.manifest.min_leaf},
        **card.model_dump(mode="json"),
    }


def validation_document(model: DescribedModel, validation: Validation) -> dict[str, Any]:
    """What `ime validate` prints."""
    headline = _headline(model, validation, validation.rows, validation.event_rate)
    return headline | validation.model_dump(mode="json")


def _headline(
    model: DescribedModel, validation: Validation, rows: int, prior: float
) -> dict[str, Any]:
    scores: dict[str, Estimate | None] = {
        name: getattr(validation.scores, name) for name in Scores.model_fields
    }
    return {
        "model": {"name": model.name, "version": model.version},
        "rows": rows,
        "features": model.schema.names,
        "prior": prior,
        **{name: score and score.value for name, score in scores.items()},
        "majority_accuracy": validation.majority_accuracy,
    }


def _outcome(schema: Schema) -> Iterator[str]:
    yield f"Whether {schema.outcome.people} {schema.outcome.phrase}."
    if schema.endpoint and not schema.data:
        yield endpoint_text(schema.endpoint)


def _patients(model: DescribedModel) -> Iterator[str]:
    card = model.card
    patient_count = card.rows - card.copied_rows
    yield (
        f"Of {counted(patient_count, 'patient')}, {card.events:,} had the event "
        f"({card.prior:.1%}{', allowing for short follow-up' * (card.patients < patient_count)})."
    )
    if card.held_out_rows:
        yield f"{card.held_out_rows:,} were held out of training, for validation and studies."


def _method(model: DescribedModel) -> Iterator[str]:
    card, leaf = model.card, model.manifest.min_leaf
    learner = LEARNERS[model.options.learner]
    if leaf:
        yield f"{learner}, with leaves of {leaf} or more, chosen by out-of-bag Brier score."
    else:
        yield f"{learner}. Its risks come without ranges."
    kind, which = ("sampled", "a fixed sample of") if card.sampled else ("exact", "all")
    yield f"Explained by {kind} IME, refitting on {which} {card.subsets:,} subsets of the features."
    yield "An unknown value is not guessed: the model fitted without that feature answers."
    yield f"The outcomes were not rebalanced, and no threshold is set. Seed {model.options.seed}."
