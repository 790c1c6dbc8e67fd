"""One input of a model, and the rules by which a cell becomes one of its levels."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, Self

import pydantic

from explainers.cohorts.dates import ranges_behind_date
from explainers.cohorts.glosses import split_glosses
from explainers.cohorts.numbers import Quantity, parse_quantity
from explainers.cohorts.scales import BetweenBandsError, Declared, Scale
from explainers.cohorts.text import (
    header_key,
    header_words,
    listed,
    means_unknown,
    plain,
    quoted,
    value_key,
    yes_or_no,
)
from explainers.errors import Refusal

MOST_LEVELS = 254  # the forest codes a level in a byte, and keeps one code for empty cells
_STAGE = re.compile(
    r"(?P<prefix>[yrcpa]{0,3})(?P<letter>[tn])(?P<number>\d|is|x|(?<=pn)o)"
    r"(?:mic?|(?P<subcategory>[a-d])\d?)?(?:\(?(?:sn|f|m|i[-+]|mol[-+]|mic?)\)?|\(\d\)){0,3}"
)
_OUT_OF = re.compile(r"(\d{1,3}) *(?:/|of|out of) *(\d{1,3})")
_CODE_AND_LABEL = re.compile(r"(\d+) *[:=,] *([^\W\d].*)")


# Only for a schema's own words, which a wide cohort repeats. A patient's cells are not kept.
level_key = lru_cache(maxsize=4096)(value_key)


def one_of(levels: Iterable[str]) -> str:
    """The help of a field that has nothing more to say."""
    return f"One of {listed(levels, 'or')}."


class OutOfScopeError(Refusal):
    """The value shows a patient whom the model is not for."""


class Context(NamedTuple):
    """What a cell's column says about it."""

    unit: str | None = None
    decimals: str = "."  # marks known not to separate thousands
    staged: bool = False  # the header speaks of TNM categories
    doubtful: bool = False  # the column as a whole looks to be in another unit


class Value(NamedTuple):
    level: str | None
    was_date: bool = False
    omission: str | None = None  # set for a true result that fits no level: why, or ""


class Stages(Declared):
    """TNM categories, as in a pathology report."""

    letter: Literal["T", "N"]
    levels: dict[str, str]  # from the category's number
    unsettled: tuple[str, ...] = ()  # subcategories, such as "2b", that imply no level


class Doubt(Declared):
    """A small number without a unit, such as a size of 3.2, may be in another unit."""

    below: float
    unit: str


class Field(Declared):
    name: str
    label: str
    help: str = ""
    aliases: tuple[str, ...] = ()  # other headers
    equivalents: tuple[str, ...] = ()  # other models' fields for this finding; never a header
    unit: str = ""
    levels: tuple[str, ...]
    ordered: bool = False
    typed_in: bool = False  # the form shows a text box, not choices
    wording: str = ""  # a value in a sentence: "{level} nodes", or "ER {lower}" for lower case
    spellings: dict[str, tuple[str, ...]] = pydantic.Field(default_factory=dict)  # by level
    unknown: tuple[str, ...] = ()  # this field's own codes for "unknown"
    omitted: tuple[str, ...] = ()  # true results that fit no level, such as "equivocal"
    # Each is cell text -> level, and applies only to a column that holds nothing else.
    codings: tuple[dict[str, str], ...] = ()
    remarks: bool = False  # "Post (surgical)" is Post, unless the remark names another level
    out_of: bool = False  # "3/14" is 3
    stages: Stages | None = None
    doubt: Doubt | None = None
    fhir: tuple[str, ...] = ()  # LOINC codes, best first, or "age-at-surgery"
    scales: tuple[Scale, ...] = ()

    @pydantic.model_validator(mode="after")
    def _rules_fit_levels(self) -> Self:
        if not 0 < len(set(map(level_key, self.levels))) == len(self.levels) <= MOST_LEVELS:
            raise ValueError(f"a field needs 1 to {MOST_LEVELS} levels, all different")
        named = {*self.spellings, *(self.stages.levels.values() if self.stages else ())}
        named.update(*(coding.values() for coding in self.codings))
        if strangers := named - set(self.levels):
            raise ValueError(f"{listed(map(quoted, sorted(strangers)))} is not among the levels")
        if any(len(scale.bands) > len(self.levels) for scale in self.scales):
            raise ValueError("a scale has more bands than the field has levels")
        for level, spellings in self.spellings.items():
            if shared := [text for text in spellings if self.spelled(text) != level]:
                raise ValueError(f"{quoted(shared[0])} stands for two levels")
        return self

    @cached_property
    def spelling_keys(self) -> dict[str, str]:
        """The level for each way of writing one."""
        return {
            level_key(text): level for level, texts in self.spellings.items() for text in texts
        } | {level_key(level): level for level in self.levels}

    @cached_property
    def scale_by_unit(self) -> dict[str, Scale]:
        """By the unit's header key. A bare number is in the field's unit unless it has a scale."""
        scales = {header_key(unit): scale for scale in self.scales for unit in scale.units}
        own = scales.get(header_key(self.unit))
        return {"": own} | scales if own else scales

    @cached_property
    def has_unitless_scale(self) -> bool:
        """Whether a bare number has a scale of its own, instead of being in the field's unit."""
        return bool(self.unit) and any("" in scale.units for scale in self.scales)

    def labelled(self, label: str) -> Field:
        """Under a new label, unless it is empty."""
        return self.model_copy(update={"label": label}) if label else self

    def spelled(self, text: str) -> str | None:
        key = value_key(text)
        return self.spelling_keys.get(key) or self.spelling_keys.get(key.removesuffix("."))

    def is_unknown_code(self, text: str) -> bool:
        return bool(self.unknown) and value_key(text) in map(level_key, self.unknown)

    def phrase(self, level: str) -> str:
        """The value inside a sentence: "4–9 nodes"."""
        wording = self.wording.replace("{lower}", level.lower())
        return wording.replace("{level}", level) or f"{self.label} {level}"

    def read(self, text: str, typed: bool = False) -> str | None:
        """The level, or None for unknown. In the form (`typed`) the unit is beside the box."""
        return self.read_cell(text, Context(self.unit or None) if typed else Context()).level

    def read_cell(self, text: str, context: Context) -> Value:
        try:
            return self._value(text, context)
        except Refusal as fault:
            raise type(fault)(f"{self.label}: {quoted(text)} {fault}") from None

    def _value(self, text: str, context: Context) -> Value:
        if text in self.levels and not context.unit:
            return Value(text)
        if self.is_unknown_code(text):
            return Value(None)
        if self.omitted and value_key(text) in map(level_key, self.omitted):
            return Value(None, omission="")
        quantity = self._parse_quantity(text, context.decimals)
        # Under a header with a unit, a number is a measurement even if it is also a code.
        if quantity and quantity.exact is not None and context.unit:
            return self._measured(quantity, context)
        if level := self.spelled(text) or self._coded(text) or self._counted(text):
            return Value(level)
        if means_unknown(text):
            if self._is_count and value_key(text) == "none":
                raise Refusal("could mean 0 or unknown.")
            return Value(None)
        if (ranges := ranges_behind_date(text)) is not None:
            return Value(self._behind_date(ranges), was_date=True)
        if self.stages and (stage := _STAGE.fullmatch(value_key(text))):
            return Value(self._staged(self.stages, stage))
        if quantity:
            return self._measured(quantity, context)
        if value := self._read_glossed(text, context):
            return value
        raise Refusal(f"is not understood. {self._expected()}")

    @cached_property
    def _is_count(self) -> bool:
        scale = self.scale_by_unit.get("")
        return scale is not None and scale.whole and scale.span.low == 0

    def _parse_quantity(self, text: str, decimals: str) -> Quantity | None:
        """Return the number that `text` holds, unless it is in a unit without a scale."""
        quantity = parse_quantity(text, decimals) if self.scales else None
        if quantity and (not quantity.unit or header_key(quantity.unit) in self.scale_by_unit):
            return quantity
        return next(filter(None, (scale.parse_score(text) for scale in self.scales)), None)

    def _read_glossed(self, text: str, context: Context) -> Value | None:
        """Read "pN1 (3/14)" or "Post (no menses)". Every part that is understood must agree."""
        head, *glosses = split_glosses(text)
        # Two plain numbers may be two findings, which would have to be added.
        if not glosses or sum(not any(map(str.isalpha, part)) for part in (head, *glosses)) > 1:
            return None
        values = [self._value(head, context)]
        if values[0].omission is not None:
            return values[0]
        # After a number or a "no", a remark may change the meaning: "12 (3 positive)", "no (data)".
        is_word = any(map(str.isalpha, head)) and yes_or_no(head) is None
        allows_remarks = self.remarks and (is_word or head.endswith("%"))
        for gloss in glosses:
            try:
                values.append(self._value(gloss, context))
            except OutOfScopeError:
                raise
            except Refusal:
                if not allows_remarks or self._contradicts(gloss, values[0].level):
                    return None
        if omitted := [value for value in values if value.omission is not None]:
            return omitted[0]
        if len({value.level for value in values}) > 1:
            raise Refusal("has parts that do not agree.")
        return values[0]

    def _contradicts(self, gloss: str, level: str | None) -> bool:
        """Whether the remark `gloss` questions `level`, or names another."""
        words = [word for word in header_words(gloss) if word.isdigit() or yes_or_no(word) is None]
        return "?" in gloss or any(self.spelled(word) not in (level, None) for word in words)

    def _expected(self) -> str:
        choices = listed(self.levels, "or")
        if "" not in self.scale_by_unit:
            return f"Give one of {choices}."
        return f"Give a number{f' in {self.unit}' if self.unit else ''}, or one of {choices}."

    def _measured(self, quantity: Quantity, context: Context) -> Value:
        unit = quantity.unit or context.unit or ""
        scale = self.scale_by_unit.get(header_key(unit))
        if scale is None:
            raise Refusal(f"is not understood. {self._expected()}")
        number = quantity.exact
        if number is not None and not quantity.unit:
            self._check_bare_number(number, context)
        try:
            return Value(self.levels[scale.band_of(quantity)])
        except BetweenBandsError as error:
            return Value(None, omission=str(error))

    def _check_bare_number(self, number: float, context: Context) -> None:
        if context.staged and self.stages:
            raise Refusal(
                f"could be a measurement or a category. Write a category as p{self.stages.letter}2."
            )
        if self.doubt and not context.unit:
            small_fraction = 0 < number < self.doubt.below and number % 1
            if small_fraction or context.doubtful:
                raise Refusal(f"could be in {self.doubt.unit} or {self.unit}. State its unit.")

    def _coded(self, text: str) -> str | None:
        """An export's "1: Post", where the code does not contradict the words."""
        match = _CODE_AND_LABEL.fullmatch(plain(text))
        level = self.spelled(match[2]) if match else None
        return level if match and self.spelled(match[1]) in (level, None) else None

    def _counted(self, text: str) -> str | None:
        match = _OUT_OF.fullmatch(plain(text)) if self.out_of else None
        if not match:
            return None
        if int(match[1]) > int(match[2]) or int(match[2]) == 0:
            raise Refusal("cannot be the number found out of the number examined.")
        return self.read(match[1], typed=True)

    def _behind_date(self, ranges: set[tuple[int, int]]) -> str:
        fits = {level for low, high in ranges if (level := self.spelled(f"{low}-{high}"))}
        if len(fits) != 1:
            raise Refusal(
                "is a date, perhaps made by a spreadsheet. Format the column as text and retype it."
            )
        return fits.pop()

    def _staged(self, stages: Stages, stage: re.Match[str]) -> str | None:
        if stage["letter"] != stages.letter.lower():
            raise Refusal(f"is not a {stages.letter} category. {self._expected()}")
        if {"y", "r", "a"} & set(stage["prefix"]):
            raise OutOfScopeError(
                "is a stage after treatment or at relapse, which is outside this model."
            )
        if stage["number"] == "x":
            return None
        if "c" in stage["prefix"]:
            raise Refusal("is a clinical stage. The model needs the finding at surgery.")
        if stage["number"] == "is":
            raise OutOfScopeError("is in situ disease alone, which is outside this model.")
        number = stage["number"].replace("o", "0")  # "pNo" is a common typo
        if number not in stages.levels or f"{number}{stage['subcategory']}" in stages.unsettled:
            raise Refusal(f"does not settle the band. {self._expected()}")
        return stages.levels[number]
