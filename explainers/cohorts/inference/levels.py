"""Levels for a column of words, or of ranges such as "40-49"."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from explainers.cohorts.dates import ranges_behind_date
from explainers.cohorts.inference.bands import Bands
from explainers.cohorts.numbers import Interval, just_above, just_below, parse_quantity
from explainers.cohorts.text import value_key

_OPPOSITES = (
    (("no", "n", "false", "0"), ("yes", "y", "true", "1")),
    (("negative", "neg", "-"), ("positive", "pos", "+")),
    (("female", "f"), ("male", "m")),
)
_LADDERS = (
    ("none", "low", "medium", "moderate", "intermediate", "high"),
    ("none", "mild", "moderate", "marked", "severe"),
    ("0", "i", "ii", "iii", "iv", "v"),
    ("never", "former", "current"),
)
_OPEN_END = 3  # "50+" is believed up to three times 50
Counts = Mapping[str, int]


@dataclass(frozen=True)
class Words:
    levels: list[str]
    ordered: bool = False
    spellings: dict[str, tuple[str, ...]] = field(default_factory=dict)


def commonest_spellings(counts: Counts) -> dict[str, str]:
    """By value key, so that "Ductal" and "ductal " are one level."""
    spellings: dict[str, str] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        spellings.setdefault(value_key(cell), cell)
    return spellings


def opposites(counts: Counts) -> Words | None:
    """A yes-or-no column also takes the other usual ways to say either."""
    spelled = commonest_spellings(counts)
    for pair in _OPPOSITES:
        sides = [[key for key in spelled if key in side] for side in pair]
        if all(sides) and sum(map(len, sides)) == len(spelled):
            levels = [keys[0] if keys[0].isdigit() else spelled[keys[0]] for keys in sides]
            others = {
                level: tuple(word for word in side if word != value_key(level))
                for level, side in zip(levels, pair, strict=True)
            }
            return Words(levels, True, others)
    return None


def words(counts: Counts) -> Words:
    spelled = commonest_spellings(counts)
    for ladder in _LADDERS:
        if set(spelled) <= set(ladder):
            return Words([spelled[key] for key in ladder if key in spelled], ordered=True)
    return Words([spelled[key] for key in sorted(spelled, key=_natural_order)])


def _natural_order(key: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", key)]


def ranges(counts: Counts, unit: str) -> Bands | None:
    """The bands that a column already has, if its values are ranges that do not overlap."""
    found: dict[Interval, str] = {}
    dates = []
    for cell in commonest_spellings(counts).values():
        quantity = parse_quantity(cell, ".,")
        if (candidates := ranges_behind_date(cell)) is not None:
            dates.append(candidates)
        elif quantity is None or quantity.unit not in ("", unit.lower()):
            return None
        else:
            label = re.sub(r"(?<=\d) ?- ?(?=\d)", "–", cell).replace("<=", "≤").replace(">=", "≥")
            found.setdefault(quantity.readings[0], label)
    if sum(interval.low < interval.high for interval in found) < max(2, len(found) / 3):
        return None
    # A date with one reading may rule out one of another date's two.
    for candidates in sorted(dates, key=len):
        fits = [Interval(*pair) for pair in candidates if _fits(Interval(*pair), found)]
        if len(fits) == 1:
            found.setdefault(fits[0], f"{fits[0].low}–{fits[0].high}")
    rising = sorted(found)
    if any(lower.high > upper.low for lower, upper in pairwise(rising)):
        return None
    intervals = _for_numbers(rising)
    return Bands([found[interval] for interval in rising], intervals) if intervals else None


def _fits(new: Interval, known: Mapping[Interval, str]) -> bool:
    return all(new == old or new.high <= old.low or old.high <= new.low for old in known)


def _for_numbers(rising: list[Interval]) -> list[Interval] | None:
    """Where a new patient's plain number belongs. The 50 of "40-50" and "50-60" is in neither."""
    lows, highs = [band.low for band in rising], [band.high for band in rising]
    for place, (lower, upper) in enumerate(pairwise(rising)):
        if upper.low - lower.high == 1 and lower.low < lower.high:
            highs[place] = just_below(upper.low)  # 49.5 years is "40-49"
        elif lower.high == upper.low:
            if -math.inf < lower.low < lower.high:
                highs[place] = just_below(lower.high)
            if upper.low < upper.high < math.inf or highs[place] == lower.high:
                lows[place + 1] = just_above(upper.low)
    if lows[0] == -math.inf:
        lows[0] = 0.0 if highs[0] > 0 else _OPEN_END * highs[0] - 1
    if highs[-1] == math.inf:
        highs[-1] = _OPEN_END * abs(lows[-1]) + 1
    intervals = list(map(Interval, lows, highs, strict=True))
    rise = all(lower.high < upper.low for lower, upper in pairwise(intervals))
    return intervals if rise and all(band.low <= band.high for band in intervals) else None
