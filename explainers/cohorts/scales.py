"""How the numbers in one unit fall into a field's levels."""

import re
from functools import cached_property
from itertools import pairwise
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from explainers.cohorts.numbers import Interval, Quantity, number_text
from explainers.cohorts.text import plain
from explainers.errors import Refusal


class Declared(BaseModel):
    """Part of a schema file. A mistyped key is an error, not a rule silently lost."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class OutOfRange(Refusal):
    """A number that was understood, but lies beyond all that the model covers."""


class BetweenBandsError(Refusal):
    """A valid result that no single band holds, on a scale with `omit_gaps`."""


class Scale(Declared):
    units: tuple[str, ...] = ("",)  # spellings of one unit; "" is a number without one
    bands: tuple[str, ...]  # such as "(20, 50]": one for each level, in order
    whole: bool = False
    omit_gaps: bool = False  # a result between bands is omitted for that patient, not refused
    score: bool = False  # also written with its unit first or its maximum: "Allred 7/8"
    advice: str = ""  # added to the refusal of a number that no band holds

    @model_validator(mode="after")
    def _bands_are_apart(self) -> Self:
        if not self.units or not self.bands:
            raise ValueError("a scale needs units and bands")
        if any(lower.high >= upper.low for lower, upper in pairwise(self.intervals)):
            raise ValueError("bands must rise and must not overlap")
        return self

    @cached_property
    def intervals(self) -> tuple[Interval, ...]:
        return tuple(Interval.parse(band) for band in self.bands)

    @property
    def span(self) -> Interval:
        return Interval(self.intervals[0].low, self.intervals[-1].high)

    @cached_property
    def _score_pattern(self) -> re.Pattern[str]:
        unit = "|".join(re.escape(plain(unit)) for unit in self.units)
        maximum = number_text(self.span.high)
        return re.compile(
            rf"(?:(?P<before>{unit})[ :=]*)?(?P<score>\d{{1,3}})"
            rf"(?P<maximum> *(?:/|of|out of) *{maximum})?(?: *\(?(?P<after>{unit})\)?)?"
        )

    def parse_score(self, text: str) -> Quantity | None:
        """Return the score in `text`, if it names this scale's unit or maximum."""
        match = self._score_pattern.fullmatch(plain(text)) if self.score else None
        if not match or not any(match.group("before", "maximum", "after")):
            return None
        score = float(match["score"])
        return Quantity((Interval(score, score),), self.units[0])

    def band_of(self, quantity: Quantity) -> int:
        """The band's position. A Refusal's text completes a sentence about the value."""
        if len(quantity.readings) == 1:
            return self._band_holding(quantity.readings[0])
        try:
            bands = {self._band_holding(reading) for reading in quantity.readings}
        except Refusal:
            bands = set()
        if len(bands) != 1:
            raise Refusal(two_readings(quantity))
        return bands.pop()

    def _band_holding(self, reading: Interval) -> int:
        exact = reading.low == reading.high
        # "<10" and ">50" reach only as far as a value can.
        if reading.low == float("-inf"):
            reading = Interval(self.span.low, reading.high)
        if reading.high == float("inf"):
            reading = Interval(reading.low, self.span.high)
        if self.whole and exact and reading.low % 1:
            raise Refusal("is not a whole number.")
        if self.whole:
            reading = reading.whole()
        for position, band in enumerate(self.intervals):
            if band.holds(reading):
                return position
        if not self.span.holds(reading):
            advice = "" if self.omit_gaps else self.advice
            raise OutOfRange(f"is outside {self._span_text()}. {advice}".strip())
        if self.omit_gaps:
            raise BetweenBandsError(self.advice)
        if exact:
            raise Refusal(f"falls in none of the bands. {self.advice}".strip())
        raise Refusal("does not settle the band. Give the number itself.")

    def _span_text(self) -> str:
        low, high = map(number_text, self.span)
        above, below = self.bands[0].strip()[0] == "(", self.bands[-1].strip()[-1] == ")"
        return f"{'over ' * above}{low} to {'under ' * below}{high} {self.units[0]}".strip()


def two_readings(quantity: Quantity) -> str:
    first, *_, last = (number_text(min(reading, key=abs)) for reading in quantity.readings)
    return f"could mean {first} or {last}. Write it without a thousands separator or third decimal."
