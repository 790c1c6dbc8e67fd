"""The patient page's state, and the form that it resolves to.

The page is a function of a `RecordSource`, which never changes, and a `PageState`, which
assets/patient-state.js owns and sends whole with every request.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Literal

from pydantic import Field

from dashboard.pages.patient.explaining import DEFAULT_ORDER
from dashboard.pages.patient.further import DEFAULT_VIEW, EXPLAIN
from explainers.cohorts.records import LONGEST_ID
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import listed, shortened
from explainers.cohorts.translation import translate_texts
from explainers.errors import Refusal
from explainers.explained import Frozen
from explainers.service import Service

MAX_ORDER = 13
MAX_EDITS = 2000
MAX_TEXT_LENGTH = 500
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Values = dict[str, str | None]


class FileProblem(Frozen):
    field: str | None  # None if it concerns the whole row or file
    message: str


class RecordSource(Frozen):
    """The record that the page was opened on, as one version of one model reads it."""

    account_id: int
    model: str
    version: str | None  # None until a bundled model has been built
    kind: Literal["example", "file", "form"]
    key: str  # the same under every model
    id: str = ""
    has_unique_id: bool = False
    texts: dict[str, str] = Field(default_factory=dict)
    outcome: bool | None = None
    problems: tuple[FileProblem, ...] = ()
    notices: dict[str, str] = Field(default_factory=dict)  # by field: why its value is left out
    ignored_headers: tuple[str, ...] = ()


class Edit(Frozen):
    """What was entered for one field, in the form of the model that was open at the time."""

    model: Text
    version: Text | None
    field: Text
    text: Text


class FormState(Frozen):
    edits: list[Edit] = Field(default_factory=list, max_length=MAX_EDITS)  # oldest first
    id: Text | None = None  # None: the record's own


class PageState(FormState):
    """Everything that the user can change. It means the same under every model."""

    draft_id: str = Field(pattern=r"^[\w-]{16,64}$")  # one for each record in each tab
    revision: int = 0
    baseline: FormState | None = None  # the form as it was evaluated, which makes it the record
    order: int = Field(default=DEFAULT_ORDER, ge=2, le=MAX_ORDER)
    view: Text = DEFAULT_VIEW
    other: Text = EXPLAIN


@dataclass(frozen=True)
class ResolvedForm:
    id: str
    has_unique_id: bool
    texts: dict[str, str]  # of every field
    values: Values  # of the fields that could be read
    errors: dict[str, str]  # of the others
    problems: list[str]  # all reasons to show no risk
    notices: list[str]

    @property
    def is_explainable(self) -> bool:
        return not self.problems and any(self.values.values())


@dataclass(frozen=True)
class ResolvedPatient:
    form: ResolvedForm
    record: ResolvedForm | None  # what "Back to the record" returns to
    draft_key: str  # identifies the record while it has no unique id
    outcome: bool | None

    @property
    def record_key(self) -> str | None:
        return None if self.form.has_unique_id else self.draft_key

    @property
    def is_other_patient(self) -> bool:
        """Whether the id was replaced, as when one patient is typed over the last."""
        record, form = self.record, self.form
        return bool(record and record.has_unique_id and form.id not in ("", record.id))

    @property
    def changed_fields(self) -> tuple[str, ...]:
        """Those that make the form a what-if."""
        if self.record is None or self.is_other_patient:
            return ()
        values = self.record.values
        return tuple(name for name in values if self.form.values.get(name, "") != values[name])


def resolve_patient(
    service: Service, schema: Schema, source: RecordSource, state: PageState
) -> ResolvedPatient:
    form = _resolve_form(service, schema, source, state)
    record = _resolve_form(service, schema, source, state.baseline or FormState())
    is_source_patient = form.id == source.id or not source.has_unique_id
    return ResolvedPatient(
        form=form,
        record=record if record.is_explainable else None,
        draft_key=source.key if source.kind == "file" else state.draft_id,
        outcome=source.outcome if is_source_patient else None,
    )


def _resolve_form(
    service: Service, schema: Schema, source: RecordSource, state: FormState
) -> ResolvedForm:
    edited, dropped = _apply_edits(service, schema, source, state.edits)
    texts = {name: edited.get(name, source.texts.get(name, "")) for name in schema.names}
    file_problems = [
        problem
        for problem in source.problems
        if not (problem.field in edited if problem.field else any(edited.values()))
    ]
    refused_fields = {problem.field for problem in file_problems}
    values, errors = {}, {}
    for field in schema.fields:
        try:
            values[field.name] = field.read(texts[field.name], typed=True)
        except Refusal as error:
            errors[field.name] = str(error)
    form_problems = [error for name, error in errors.items() if name not in refused_fields]
    notices = [notice for name, notice in source.notices.items() if name not in edited]
    patient_id = source.id if state.id is None else state.id.strip()[:LONGEST_ID]
    return ResolvedForm(
        id=patient_id,
        has_unique_id=source.has_unique_id if patient_id == source.id else bool(patient_id),
        texts=texts,
        values=values,
        errors=errors,
        problems=[*(problem.message for problem in file_problems), *form_problems],
        notices=[*notices, describe_dropped_values(dropped)] if dropped else notices,
    )


def _apply_edits(
    service: Service, schema: Schema, source: RecordSource, edits: Sequence[Edit]
) -> tuple[dict[str, str], list[str]]:
    """Return the edited texts by field of `schema`, and the values that did not translate."""
    texts: dict[str, str] = {}
    dropped: dict[str, str] = {}  # by the field of `schema` that would supersede the value
    for (model, version), group in groupby(edits, lambda edit: (edit.model, edit.version)):
        is_own = model == source.model and version in (None, source.version)
        try:
            origin = schema if is_own else service.schema(model, version)
        except Refusal:  # that model has been deleted, so its fields have no meaning any more
            dropped[model] = f"what was entered for the model {model}"
            continue
        entered = {edit.field: edit.text for edit in group if edit.field in origin.names}
        for name, (target, text) in translate_texts(origin, entered, schema).items():
            texts |= {target: text} if target else {}
            dropped.pop(target or f"{model} {name}", None)
            if entered[name].strip() and not text:
                dropped[target or f"{model} {name}"] = format_value(origin, name, entered[name])
    return texts, list(dropped.values())


def format_value(schema: Schema, name: str, text: str) -> str:
    return f"{schema.field(name).label} ({shortened(text)})"


def describe_dropped_values(values: Sequence[str]) -> str:
    return f"Not carried over, since this model has no equivalent: {listed(values, most=30)}."
