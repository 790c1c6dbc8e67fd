"""The functions that jobs run. A worker imports this module, so it must not import Dash."""

from collections.abc import Sequence
from typing import Any

lazy from threadpoolctl import threadpool_limits

from dashboard.jobs.worker import TaskContext
lazy from dashboard.studies.design import Design, Plan
lazy from dashboard.studies.drawing import choose_cases, explain_cases
lazy from dashboard.studies.ratings import StudyCase
lazy from explainers.cohorts.cohort import Cohort
lazy from explainers.cohorts.mapping import ImportMapping
lazy from explainers.cohorts.packing import unpack_cohort
lazy from explainers.cohorts.records import Record
lazy from explainers.cohorts.schema import Endpoint, parse_schema
lazy from explainers.experiments.concepts import CONCEPTS
lazy from explainers.experiments.trial import Trial, run_trial
lazy from explainers.explained import ExplainedPatient, Marginals, Method
lazy from explainers.export import result_rows
lazy from explainers.ime.coalitions import Floats
lazy from explainers.learners import make_learner
lazy from explainers.models.cut import Rule
lazy from explainers.models.model import Model, Pattern
lazy from explainers.models.options import TrainingOptions
lazy from explainers.models.references import Reference
lazy from explainers.models.validation import Validation
lazy from explainers.progress import part_of

BATCH_SIZE = 512  # patients explained at once, which bounds memory
MAX_INLINE_PREDICTIONS = 1_500_000  # subsets times patients


def is_inline(model: Model, patient_count: int = 1) -> bool:
    """Whether `patient_count` explanations need no fit, and are fast enough for a request."""
    prediction_count = patient_count * model.explainer.subsets
    return model.is_forest and not model.sampled and prediction_count <= MAX_INLINE_PREDICTIONS


def build_model(context: TaskContext) -> str:
    return context.service.model(context.model_name, progress=context.progress).version


def train_model(
    context: TaskContext,
    packed_cohort: bytes,
    schema_toml: str,
    notices: Sequence[str],
    options: TrainingOptions,
    scheduler: str | None,
) -> str:
    cohort = unpack_cohort(packed_cohort, parse_schema(schema_toml), notices)
    name, progress = context.model_name, context.progress
    return context.service.train(name, cohort, options, progress, scheduler).version


def estimate_training(context: TaskContext, cohort: Cohort, options: TrainingOptions) -> str:
    return context.service.estimate(cohort, options).summary


def explain_record(
    context: TaskContext, record: Record, method: Method, marginals: Marginals, max_order: int
) -> ExplainedPatient:
    model = context.load_model().using(marginals)
    return context.service.explain(model, [record], method, max_order, context.progress)[0]


def compare_references(context: TaskContext, record: Record) -> list[Reference]:
    return context.service.compare(context.load_model(), record)


def find_tree_rule(context: TaskContext, record: Record) -> Rule | None:
    return context.service.rule(context.load_model(), record)


def explain_list(
    context: TaskContext,
    records: Sequence[Record],
    missing_fields: Sequence[str],
    patterns: Sequence[Pattern],
) -> list[Any]:
    """Return a result row for each of `records`, a part of the list that has these `patterns`."""
    model, rows = context.load_model(), []
    model.prepare(patterns, "ime", context.progress)
    for start in range(0, len(records), BATCH_SIZE):
        batch = records[start : start + BATCH_SIZE]
        fractions = start / len(records), (start + len(batch)) / len(records)
        explanations = model.risks(batch, "ime", part_of(context.progress, *fractions))
        rows += result_rows(model.stamp, batch, explanations, missing_fields)
    return rows


def explain_held_out(context: TaskContext, method: Method) -> Floats:
    """Return the contributions, as (held-out patients, features)."""
    model = context.load_model()
    return model.risks(model.held_out(), method, context.progress).contributions


def select_study_cases(
    context: TaskContext, plan: Plan, records: Sequence[Record] | None
) -> tuple[Design, list[StudyCase]]:
    model = context.load_model()
    choice = choose_cases(model, plan, records)
    return choice.design, explain_cases(context.service, model, choice, context.progress)


def validate_model(
    context: TaskContext, data: bytes, filename: str, endpoint: Endpoint, mapping: ImportMapping
) -> Validation:
    return context.service.validate(context.load_model(), data, filename, endpoint, mapping)


def run_gallery_trial(context: TaskContext, concept: str, learner: str) -> Trial:
    make_learner(learner)  # loads the libraries whose threads are limited next
    with threadpool_limits(1):  # the fits are too small to gain from threads
        return run_trial(CONCEPTS[concept], learner, progress=context.progress, n_jobs=1)
