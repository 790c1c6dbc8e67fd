"""The user's decisions on how to read a file, and the values that still need one."""

from dataclasses import dataclass

import pydantic

from explainers.errors import Refusal


class Variable(pydantic.BaseModel):
    """What a data dictionary says of one column."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")

    label: str = ""
    note: str = ""  # often the unit
    choices: dict[str, str] = pydantic.Field(default_factory=dict)  # code -> label


class ImportMapping(pydantic.BaseModel):
    """Decisions that each apply to a whole column or file. It holds no patient's row.

    A field name is that of one of the schema's fields or scope criteria.
    """

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")

    # header -> field name; None ignores the column
    matches: dict[str, str | None] = pydantic.Field(default_factory=dict)
    id_column: str | None = None  # a header; None detects it, and "" means that there is none
    # field name -> cell text -> level; None is unknown
    values: dict[str, dict[str, str | None]] = pydantic.Field(default_factory=dict)
    units: dict[str, str] = pydantic.Field(default_factory=dict)  # field name -> unit
    encoding: str | None = None  # None detects it
    sheet: str | None = None  # None detects it
    dictionary: dict[str, Variable] = pydantic.Field(default_factory=dict)  # by header

    def merge(self, overrides: ImportMapping) -> ImportMapping:
        """Return both sets of decisions, with `overrides` winning where they differ."""
        rematched = set(overrides.matches.values()) - {None}
        retained_matches = {h: name for h, name in self.matches.items() if name not in rematched}
        return ImportMapping(
            matches=retained_matches | overrides.matches,
            id_column=self.id_column if overrides.id_column is None else overrides.id_column,
            values={
                name: self.values.get(name, {}) | overrides.values.get(name, {})
                for name in self.values | overrides.values
            },
            units=self.units | overrides.units,
            encoding=overrides.encoding or self.encoding,
            sheet=overrides.sheet or self.sheet,
            dictionary=overrides.dictionary or self.dictionary,
        )


@dataclass(frozen=True)
class UnreadValue:
    text: str
    count: int  # of rows
    cause: str


@dataclass(frozen=True)
class UnreadColumn:
    header: str
    field: str  # the key in `ImportMapping.values` and `ImportMapping.units`
    values: tuple[UnreadValue, ...]  # most frequent first
    units: tuple[str, ...] = ()  # stating one of these would read some values; empty if none would
    is_scope: bool = False  # `field` is a scope criterion, so the model does not need the column


class UnreadValuesError(Refusal):
    """A whole file is refused because of the values in `unread`, which a mapping can settle."""

    def __init__(self, message: str, unread: list[UnreadColumn] | None = None) -> None:
        super().__init__(message)
        self.unread = unread or []
