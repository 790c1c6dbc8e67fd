"""The stored versions of a model, and what each one predicts."""

from dataclasses import dataclass
from datetime import datetime

from explainers.cohorts.ehr.codes import code_key
from explainers.cohorts.schema import Endpoint, Schema
from explainers.cohorts.text import listed
from explainers.models.described import DescribedModel
from explainers.models.description import endpoint_text
from explainers.models.store import ModelStore, UnusableModel

type Target = Endpoint | tuple[str, ...]
"""What a model predicts: a cohort's outcome columns, or the diagnosis codes of a case."""


@dataclass(frozen=True)
class VersionSummary:
    """Only `version`, `is_current` and `error` are set if the files cannot be read."""

    version: str
    is_current: bool
    error: str = ""
    title: str = ""
    outcome: str = ""
    target: Target | None = None
    learner: str = ""
    patient_count: int | None = None
    trained_at: datetime | None = None


def list_versions(store: ModelStore, name: str) -> list[VersionSummary]:
    """Most recently trained first. Loads no sub-models."""
    try:
        current_version = store.current(name)
    except UnusableModel:
        current_version = None
    summaries = [
        _summarise_version(store, name, version, version == current_version)
        for version in store.versions(name)
    ]
    return sorted(summaries, key=lambda it: -it.trained_at.timestamp() if it.trained_at else 0)


def _summarise_version(
    store: ModelStore, name: str, version: str, is_current: bool
) -> VersionSummary:
    try:
        model = DescribedModel(name, store.root / name / version)
    except UnusableModel as error:
        return VersionSummary(version, is_current, str(error))
    return VersionSummary(
        version,
        is_current,
        title=model.schema.title,
        outcome=model.schema.outcome.event,
        target=get_target(model.schema),
        learner=model.options.learner,
        patient_count=model.card.rows,
        trained_at=model.card.trained_at,
    )


def get_target(schema: Schema) -> Target | None:
    return schema.events.case_codes if schema.events else schema.endpoint


def is_same_target(first: Target | None, second: Target | None) -> bool:
    if isinstance(first, Endpoint) and isinstance(second, Endpoint):
        return first.asks_the_same_as(second)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return set(map(code_key, first)) == set(map(code_key, second))
    return False


def describe_target(target: Target | None) -> str:
    if isinstance(target, Endpoint):
        return endpoint_text(target)
    return f"A case has the code {listed(target, 'or')}." if target else ""
