"""The part of a schema that says how its fields are derived from a patient's events."""

from collections.abc import Iterable
from typing import Literal, get_args

from explainers.cohorts.fields import Field
from explainers.cohorts.scales import Declared
from explainers.cohorts.text import quoted

CodeKind = Literal["e", "fd", "ld", "p", "f", "v", "ve", "s", "se"]
Kind = Literal["age", "sex", CodeKind]

CODE_KINDS: tuple[CodeKind, ...] = get_args(CodeKind)
RESULT_KINDS = CODE_KINDS[5:]  # only for a code that has numeric results


class Feature(Declared):
    kind: Kind
    code: str = ""  # none for age and sex


class Derived(Feature):
    """A feature with the bands that turn its number into one of a field's levels."""

    cuts: tuple[float, ...]  # each band after the first starts at one of these
    absent: int | None = None  # the place of the level for "no such entry", if it has its own
    believable: tuple[float, float] | None = None  # beyond this, a unit or a date must be wrong


class EventRules(Declared):
    case_codes: tuple[str, ...]
    known_codes: tuple[str, ...]  # all that selection chose from, to notice a foreign coding
    fields: dict[str, Derived]  # by the field's name

    def check_covers(self, fields: Iterable[Field]) -> None:
        for field in fields:
            rule = self.fields.get(field.name)
            if rule is None or len(rule.cuts) + 1 + (rule.absent is not None) != len(field.levels):
                raise ValueError(
                    f"the rules for events do not give the levels of {quoted(field.name)}"
                )
