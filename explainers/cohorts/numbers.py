"""Numbers as cells hold them: with decimal commas, units, bounds and ranges."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from explainers.cohorts.text import plain

_GROUPED = r"\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:[,.]\d{3}){2,}"
_SPACED = r"\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?"
_NUMBER = rf"[-+]?(?:{_GROUPED}|{_SPACED}|(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{{1,3}})?)"
_QUANTITY = re.compile(
    rf"(?P<bound><=|>=|<|>)? *(?P<first>{_NUMBER})"
    rf"(?: *(?:-|to) *(?P<second>{_NUMBER})| *(?P<plus>\+))? *(?P<unit>(?:[^\W\d]|%).*)?"
)
_THOUSAND = r"[1-9]\d{0,2}[.,]\d{3}"
_THOUSANDS_OR_DECIMALS = re.compile(rf"[-+]?{_THOUSAND}")
_ONLY_DIGITS = re.compile(r"[-.0-9]*")
_MANY = 20
_INTERVAL = re.compile(r"([\[(]) *([^,\s]+) *, *([^,\s]+) *([\])])")
LONGEST_QUANTITY = 80


class Interval(NamedTuple):
    """Both ends belong to it; an open end is held as the nearest number inside."""

    low: float
    high: float

    @staticmethod
    @lru_cache(maxsize=4096)  # a wide cohort's fields have much the same bands
    def parse(text: str) -> Interval:
        """From the usual notation, such as "(20, 50]"."""
        match = _INTERVAL.fullmatch(text.strip())
        if not match:
            raise ValueError(f"write a band like [0, 20] or (20, 50], not {text}")
        low, high = float(match[2]), float(match[3])
        interval = Interval(
            low if match[1] == "[" else just_above(low),
            high if match[4] == "]" else just_below(high),
        )
        if not interval.low <= interval.high:
            raise ValueError(f"the band {text} holds no number")
        return interval

    def holds(self, other: Interval) -> bool:
        return self.low <= other.low <= other.high <= self.high

    def whole(self) -> Interval:
        """Narrowed to whole numbers, so that "more than 9" starts at 10."""
        return Interval(-(-self.low // 1), self.high // 1)


class Quantity(NamedTuple):
    """What a cell says of a number. "1.200" has two readings: 1.2 and 1200."""

    readings: tuple[Interval, ...]
    unit: str

    @property
    def exact(self) -> float | None:
        low, high = self.readings[0]
        return low if low == high and len(self.readings) == 1 else None


def just_above(number: float) -> float:
    return math.nextafter(number, math.inf)


def just_below(number: float) -> float:
    return math.nextafter(number, -math.inf)


def number_text(number: float) -> str:
    """Without a needless ".0", the noise of binary fractions or an open end's last bit."""
    return f"{number:.12g}" if abs(number) > 1e-300 else "0"


def decimal_marks(cells: Collection[str], known: str) -> str:
    """The `known` marks, and those that a column's different cells show to be decimal."""
    lines = "\n".join(cells)
    marks = known
    for mark in (mark for mark in ".," if mark in lines and mark not in known):
        certain = re.search(rf"(?m)^[-+]?(?!{_THOUSAND}$)\d*[{mark}]\d+$", lines)
        # Thousands would come with smaller numbers, which have no mark.
        always = len(cells) >= _MANY and not re.search(r"(?m)^[1-9]\d*$", lines)
        if certain or (always and re.search(rf"(?m)^\d+[{mark}]\d+$", lines)):
            marks += mark
    return marks


def plain_numbers(cells: Collection[str], decimals: str) -> list[float]:
    """A quick pass over cells that are just a number with one meaning; NaN for the others."""
    if "." in decimals and _ONLY_DIGITS.fullmatch("".join(cells)):
        with suppress(ValueError):
            return [float(cell) if 0 < len(cell) < 60 else math.nan for cell in cells]
    fraction = "|".join(
        rf"[{mark}]\d{{1,30}}" if mark in decimals else rf"[{mark}](?!\d{{3}}$)\d{{1,30}}"
        for mark in ".,"
    )
    is_plain = re.compile(rf"-?\d{{1,30}}(?:{fraction})?", re.ASCII).fullmatch
    return [float(cell.replace(",", ".")) if is_plain(cell) else math.nan for cell in cells]


def parse_quantity(text: str, decimals: str = ".") -> Quantity | None:
    """`decimals` are the marks known not to separate thousands here."""
    match = _QUANTITY.fullmatch(plain(text)) if len(text) <= LONGEST_QUANTITY else None
    if not match or (match["bound"] and (match["second"] or match["plus"])):
        return None
    firsts = _readings(match["first"], decimals)
    if match["second"]:
        seconds = _readings(match["second"], decimals)
        readings = [Interval(low, high) for low in firsts for high in seconds if low <= high]
    else:
        bound = ">=" if match["plus"] else match["bound"]
        readings = [_bounded(bound, number) for number in firsts]
    return Quantity(tuple(readings), match["unit"] or "") if readings else None


def _bounded(bound: str | None, number: float) -> Interval:
    match bound:
        case "<":
            return Interval(-math.inf, just_below(number))
        case "<=":
            return Interval(-math.inf, number)
        case ">":
            return Interval(just_above(number), math.inf)
        case ">=":
            return Interval(number, math.inf)
    return Interval(number, number)


def _readings(digits: str, decimals: str) -> list[float]:
    if digits.isdecimal():
        return [float(digits)]
    digits = re.sub("[ '’]", "", digits)
    marks = re.findall("[.,]", digits)
    if len(marks) > 1:
        digits = digits.replace(marks[0], "")
    readings = [float(digits.replace(",", "."))]
    if len(marks) == 1 and marks[0] not in decimals and _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        readings.append(float(digits.replace(marks[0], "")))
    return [number for number in readings if math.isfinite(number)]
