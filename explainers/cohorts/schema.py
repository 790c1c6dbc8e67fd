"""What a model takes and predicts, and the words that describe it, as one TOML file."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import pydantic
import tomli_w

from explainers.cohorts.ehr.rules import EventRules
from explainers.cohorts.fields import Field
from explainers.cohorts.scales import Declared
from explainers.cohorts.scope import ScopeCriterion
from explainers.cohorts.text import header_key, quoted, value_key, yes_or_no
from explainers.errors import Refusal
from explainers.explained import Outcome

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
Values = Mapping[str, str | None]
OutcomeRole = Literal["event", "no event", "competing", "unknown"]


class Endpoint(Declared):
    """How a cohort's columns give each patient's outcome."""

    column: str
    event: str | None = None  # needed unless the column is 0/1, false/true or no/yes
    others: tuple[str, ...] = ()  # the values that mean no event
    time: str | None = None
    horizon: float | None = None  # in the time column's unit
    competing: str | None = None
    competing_event: str | None = None
    values: dict[str, OutcomeRole] = pydantic.Field(default_factory=dict)  # any further values

    @property
    def has_competing_column(self) -> bool:
        """Whether the competing event has a column of its own, apart from the outcome's."""
        return header_key(self.competing or self.column) != header_key(self.column)

    def list_headers(self) -> list[str]:
        return list(filter(None, [self.column, self.time, self.competing]))

    def asks_the_same_as(self, other: Endpoint) -> bool:
        """Whether words written for one describe the other too."""
        return self._question() == other._question()

    def _question(self) -> tuple[object, ...]:
        event = self.event or "1"
        events = {event, *(value for value, role in self.values.items() if role == "event")}
        keys = {yes_or_no(value) or value_key(value) for value in events}
        return header_key(self.column), keys, self.horizon


class ExternalCohort(Declared):
    """Patients from elsewhere, in a file beside the schema, on whom the model is validated."""

    title: str
    file: str
    credit: str = ""
    note: str = ""
    endpoint: Endpoint


class Schema(Declared):
    format: int = FORMAT
    title: str
    description: str = ""
    population: str = ""  # who it is for
    not_for: tuple[str, ...] = ()
    data: str = ""  # source, dates and treatments
    credit: str = ""
    limits: tuple[str, ...] = ()
    synthetic: bool = False
    absolute_risk: bool = True  # False where controls were sampled, which inflates every score
    outcome: Outcome
    endpoint: Endpoint | None = None
    external: tuple[ExternalCohort, ...] = ()
    fields: tuple[Field, ...]
    scope: tuple[ScopeCriterion, ...] = ()  # `not_for`, as far as a file can show it
    events: EventRules | None = None  # where the fields can be derived from dated events

    @pydantic.model_validator(mode="after")
    def _fields_differ(self) -> Self:
        if not self.fields:
            raise ValueError("a schema needs at least one field")
        name, count = Counter(field.name for field in (*self.fields, *self.scope)).most_common(1)[0]
        if count > 1:
            raise ValueError(f"two fields are named {quoted(name)}")
        if self.events:
            self.events.check_covers(self.fields)
        return self

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def field(self, name: str) -> Field:
        return self._field_by_name[name]

    @cached_property
    def mappable_fields(self) -> dict[str, Field]:
        """The fields and the scope criteria, by name."""
        return {field.name: field for field in (*self.fields, *self.scope)}

    @cached_property
    def _field_by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    def changed(self, **changes: object) -> Schema:
        """A checked copy. Unlike `model_copy`, it carries over no cached look-up."""
        return Schema.model_validate(
            {name: getattr(self, name) for name in Schema.model_fields} | changes
        )

    def adopt_reading_rules(self, other: Schema) -> Schema:
        """Return a copy with the fields and scope of `other`, if all their levels are the same."""
        levels = [[(field.name, field.levels) for field in item.fields] for item in (self, other)]
        if levels[0] != levels[1]:
            return self
        return self.changed(fields=other.fields, scope=other.scope)

    def keeping(self, names: Iterable[str]) -> Schema:
        kept = set(names)
        return self.changed(fields=[field for field in self.fields if field.name in kept])

    def frame(self, patients: Iterable[Values]) -> pd.DataFrame:
        """A Categorical column for each field; NaN is unknown."""
        patients, columns = list(patients), []
        for field in self.fields:
            code = {None: -1} | {level: code for code, level in enumerate(field.levels)}
            columns.append([code[values.get(field.name)] for values in patients])
        return coded_frame(self.fields, columns)

    def to_toml(self) -> str:
        document = self.model_dump(exclude_defaults=True, exclude_none=True)
        return tomli_w.dumps({"format": self.format} | document)


def coded_frame(fields: Iterable[Field], columns: Iterable[Iterable[int]]) -> pd.DataFrame:
    """From each field's column of positions among its levels; -1 is unknown."""
    import numpy as np
    import pandas as pd

    # A wide cohort's fields have the same few sets of levels.
    dtype_of = cache(lambda levels, ordered: pd.CategoricalDtype(list(levels), ordered))
    coded = {
        field.name: pd.Categorical.from_codes(
            np.asarray(codes, np.int16), dtype=dtype_of(field.levels, field.ordered)
        )
        for field, codes in zip(fields, columns, strict=True)
    }
    return pd.DataFrame(coded, copy=False)


def load_schema(path: Path | str) -> Schema:
    return parse_schema(Path(path).read_bytes())


def parse_schema(toml: bytes | str) -> Schema:
    try:
        document = tomllib.loads(toml if isinstance(toml, str) else toml.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The schema is not a TOML file in UTF-8: {error}.") from None
    if isinstance(version := document.get("format"), int) and version > FORMAT:
        raise Refusal("The schema was written by a newer release. Upgrade to read it.")
    try:
        return Schema.model_validate(document)
    except pydantic.ValidationError as error:
        raise Refusal(f"The schema has a fault {first_fault(error)}") from None


def first_fault(error: pydantic.ValidationError) -> str:
    """Such as "at fields › 2 › levels: field required.", counting from 1."""
    fault = error.errors()[0]
    place = " › ".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        cause = "there is no such setting"
    return f"at {place or 'its top level'}: {cause[0].lower()}{cause[1:]}."
