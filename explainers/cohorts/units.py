"""Recognising a unit in a header, even one that the field does not take."""

import re
from collections.abc import Collection, Sequence

from explainers.cohorts.numbers import number_text, plain_numbers
from explainers.cohorts.text import header_key

PERCENT = "percent"  # the header key of "%"
FRACTION = "fraction"  # a unit that a user may state for a percentage: 0.9 is 90%
_UNITS = frozenset(
    {"mm", "cm", "inch", "inches", "mm2", "cm2", "mm3", "cm3", "kg", "lb", "lbs", "mg", "ml"}
    | {"years", "year", "yrs", "yr", "months", "weeks", "days", "hours", "percent", "mmhg"}
    | {"fmol", "fmolmg", "fmoll", "mgdl", "gdl", "gl", "mgl", "mmoll", "ngml", "kgm2", "ul"}
    | {"allred", "allredscore", "hscore"}
)
_SAME_UNIT = (("years", "year", "yrs", "yr", "y"), ("months", "month"), ("days", "day", "d"))
CONVERSIONS = {"mm": ("cm", 0.1), "cm": ("mm", 10.0)}  # the other unit, and its factor
_BRACKETED = re.compile(r"(.+?) ?[(\[]([^()\[\]]{1,20})[)\]]")
# Neither "diagnosis year" nor "alive_5_years" ends in a unit.
_LAST_WORD = re.compile(r"(?i)(.*?[^\d _.,])(?:[ _.,]+(?:in[ _])?(?!year$|yr$)([^ _.,]+)|(%))")
_LONGEST_HEADER = 200


def unit_spellings(unit: str) -> tuple[str, ...]:
    alike = (group for group in _SAME_UNIT if unit.lower() in group)
    return tuple(dict.fromkeys([unit, *next(alike, ())]))


def convert_fractions(cells: Sequence[str], retained: Collection[str] = ()) -> list[str]:
    """Return `cells` with each bare number from 0 to 1 as a percentage, unless `retained`."""
    distinct = list(set(cells))
    converted = {
        cell: f"{number_text(100 * number)}%" if 0 <= number <= 1 and cell not in retained else cell
        for cell, number in zip(distinct, plain_numbers(distinct, ".,"), strict=True)
    }
    return [converted[cell] for cell in cells]


def is_unit(text: str) -> bool:
    return len(text) < 20 and header_key(text) in _UNITS


def split_unit(header: str) -> tuple[str, str]:
    """("Size", "cm") from "Size (cm)" or "Size_cm"; the unit is empty if there is none."""
    for pattern in (_BRACKETED, _LAST_WORD):
        match = pattern.fullmatch(header) if len(header) <= _LONGEST_HEADER else None
        if match and is_unit(unit := match[match.lastindex or 0]):
            return match[1], unit
    return header, ""
