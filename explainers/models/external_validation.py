"""Measuring a model on another cohort's file, of which nothing is kept."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from explainers.cohorts.cohort import Cohort, code_cohort
from explainers.cohorts.files.table import Table
from explainers.cohorts.horizons import check_horizon
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.outcomes import Flags, find_column, follow_up_notices, read_outcomes
from explainers.cohorts.overlap import flag_own_patients
from explainers.cohorts.schema import Endpoint, Schema
from explainers.cohorts.text import counted
from explainers.errors import SettingError
from explainers.models import assessment
from explainers.models.description import endpoint_text
from explainers.models.model import Model
from explainers.models.recipe import known
from explainers.models.validation import Validation


def validate_table(
    model: Model,
    table: Table,
    title: str,
    endpoint: Endpoint | None = None,
    mapping: ImportMapping | None = None,
) -> Validation:
    """`endpoint` names the file's outcome columns, where they are not those of the model's."""
    endpoint = endpoint or model.schema.endpoint
    if endpoint is None:
        raise SettingError("Say which column holds the outcome.", "column")
    notices = _check_horizon(model.schema, table, endpoint)
    cohort = code_cohort(table, model.schema, endpoint, mapping)
    cohort = cohort.select_rows(~cohort.is_copy)
    is_own = flag_own_patients(model.cohort, cohort)
    if is_own.any():
        cohort = _leave_out(cohort, is_own)
    cohort.notices.extend([*notices, *_describe_doubts(model.schema, cohort, endpoint)])
    return assessment.validate(
        model.explainer, model.fitted, cohort, "external", title, endpoint_text(endpoint)
    )


def keep_present_columns(endpoint: Endpoint, headers: Collection[str]) -> Endpoint:
    """Return a model's `endpoint` as the default for a file, less the columns that it lacks."""
    changes: dict[str, object] = {"others": (), "values": {}}  # the file has values of its own
    if endpoint.time not in headers:
        changes |= {"time": None, "horizon": None}
    if not endpoint.has_competing_column or endpoint.competing not in headers:
        changes |= {"competing": None, "competing_event": None}
    return endpoint.model_copy(update=changes)


def _check_horizon(schema: Schema, table: Table, endpoint: Endpoint) -> list[str]:
    if endpoint.time is None:
        return []
    cells = table.columns[find_column(table, endpoint.time)]
    return check_horizon(schema, endpoint, cells, partial(_find_longest_time, table, endpoint))


def _find_longest_time(table: Table, endpoint: Endpoint) -> float:
    outcomes = read_outcomes(table, endpoint)
    return 0.0 if outcomes.times is None else outcomes.times[outcomes.recorded].max(initial=0)


def _leave_out(cohort: Cohort, is_own: Flags) -> Cohort:
    assert cohort.outcomes is not None
    outdated = follow_up_notices(cohort.outcomes, cohort.outcomes.recorded)
    notices = [
        f"Left out {counted(int(is_own.sum()), 'row')} that match the model's own patients, who "
        f"would flatter it. The figures are for the other {int((~is_own).sum()):,}.",
        *(notice for notice in cohort.notices if notice not in outdated),
        *follow_up_notices(cohort.outcomes, ~is_own),
    ]
    return replace(cohort.select_rows(~is_own), notices=notices)


def _describe_doubts(schema: Schema, cohort: Cohort, endpoint: Endpoint) -> Iterator[str]:
    """Yield the reasons why a validation on `cohort` may not measure what it seems to."""
    if len(set(cohort.y[known(cohort)])) < 2:
        yield (
            f"{'All' if cohort.y.any() else 'None'} of these patients had the event. Check the "
            "event's value, and that the horizon is in the unit of the follow-up time."
        )
    if schema.endpoint and schema.endpoint.horizon and not endpoint.horizon:
        yield (
            f"The model predicts whether {schema.outcome.people} {schema.outcome.phrase}. "
            "No follow-up time was named, so this file's outcome is taken to mean just that."
        )
