"""Cutting a column of numbers into a few bands with round edges.

On raw numbers the one-feature sub-models are erratic, so every trained model bands them.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from explainers.cohorts.numbers import Interval, just_above, just_below, number_text

MOST_BANDS = 8
_SMALLEST_BAND = 25  # patients, on average
_MARGIN = 0.1  # of the cohort's range: how far beyond it a new patient's value is believed
_HIGH_CODES = (
    (95, 96, 97, 98, 99, 99.9),
    (888, *range(988, 1000), 999.9),
    (8888, 9997, 9998, 9999),
    (99998, 99999),
)
_LOW_CODES = (-1, -7, -8, -9, -88, -98, -99, -999, -9999)
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Bands:
    labels: list[str]
    intervals: list[Interval]
    whole: bool = False


def missing_codes(different: Numbers) -> list[float]:
    """Registry codes such as 99, 999 and -9, where they stand apart from the rising numbers."""
    distinct = different.tolist()
    negative = [number for number in distinct if number < 0]
    codes = negative if all(number in _LOW_CODES for number in negative) else []
    for family in reversed(_HIGH_CODES):
        top: list[float] = []
        while len(distinct) > len(top) + 1 and distinct[-1 - len(top)] in family:
            top.append(distinct[-1 - len(top)])
        # A lone 96 is more likely an outlier; a family of codes has its 98 or 99.
        has_usual_code = any(code % 100 >= 98 for code in top)
        if has_usual_code and top[-1] > 1.3 * distinct[-1 - len(top)]:
            codes += top
            del distinct[-len(top) :]
    return sorted(codes)


def quantile_bands(numbers: Numbers, lowest_cut: float, highest_cut: float) -> Bands:
    """Cuts keep within the given limits, so that a cell such as "<10" lies in one band."""
    ordered = np.sort(numbers)
    whole = bool((ordered % 1 == 0).all())
    count = min(max(len(ordered) // _SMALLEST_BAND, 2), MOST_BANDS)
    cuts, rest = [], ordered
    if ordered[0] == 0 and (ordered == 0).mean() >= 1 / count and ordered[-1] > 0:
        cuts, rest, count = [1.0 if whole else just_above(0.0)], ordered[ordered > 0], count - 1
    cuts += [_round_cut(rest, step / count, 0.3 / count, whole) for step in range(1, count)]
    cuts = _with_patients_between(ordered, [min(max(c, lowest_cut), highest_cut) for c in cuts])
    low, high = _believable_range(ordered, whole)
    edges = [low, *cuts, just_above(high)]
    intervals = [Interval(start, just_below(end)) for start, end in pairwise(edges)]
    counts = whole and bool(cuts) and cuts[0] - low <= 1
    labels = [label.replace("-", "−").replace("e−", "e-") for label in _labels(low, cuts, whole)]
    return Bands(labels, intervals, counts)


def _round_cut(ordered: Numbers, share: float, slack: float, whole: bool) -> float:
    """The roundest number that has about this share of the patients below it."""
    low, middle, high = (
        ordered.item(int((len(ordered) - 1) * near))
        for near in (share - slack, share, share + slack)
    )
    if low == high:
        # Many patients share one value. If it is the lowest, the cut belongs just after it.
        above = ordered[ordered > middle]
        return float(above[0]) if middle == ordered[0] and len(above) else middle
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    for step in (size * 10.0**power for power in range(top, top - 12, -1) for size in (1, 0.5)):
        first, last = math.floor(low / step) + 1, math.floor(high / step)
        if first <= last and (step >= 1 or not whole):
            return float(number_text(step * min(max(round(middle / step), first), last)))
    return middle


def _with_patients_between(ordered: Numbers, cuts: list[float]) -> list[float]:
    kept, below = [], 0
    for cut in sorted(set(cuts)):
        # A cut is written to 12 digits, and the schema must mean what was counted here.
        cut = cut if cut == just_above(0.0) else float(number_text(cut))
        place = int(ordered.searchsorted(cut))
        if below < place < len(ordered):
            kept.append(cut)
            below = place
    return kept


def _believable_range(ordered: Numbers, whole: bool) -> Interval:
    least, most = float(ordered[0]), float(ordered[-1])
    margin = max(_MARGIN * (most - least), 1e-9 * abs(most), 1.0 if whole else 1e-100)
    step = 10.0 ** math.floor(math.log10(margin))
    low = math.floor((least - margin) / step) * step
    high = math.ceil((most + margin) / step) * step
    if least >= 0 >= low:
        # Where nobody has a zero, a zero is more likely a code for "not measured".
        low = 0.0 if least == 0 else 10.0 ** math.floor(math.log10(least))
    return Interval(float(number_text(low)), float(number_text(high)))


def _labels(low: float, cuts: list[float], whole: bool) -> list[str]:
    if not cuts:
        return ["any"]
    first = f"<{number_text(cuts[0])}"
    if cuts[0] == just_above(0.0) or (whole and cuts[0] - low <= 1):
        first = number_text(math.ceil(low))
    last = number_text(cuts[-1])
    middle = [_between(start, end, whole) for start, end in pairwise(cuts)]
    return [first, *middle, ">0" if cuts[-1] == just_above(0.0) else f"{last}+"]


def _between(start: float, end: float, whole: bool) -> str:
    if not whole:
        return f"{'>' * (start == just_above(0.0))}{number_text(start)} to <{number_text(end)}"
    if end - start <= 1:
        return number_text(start)
    return f"{number_text(start)}{' to ' if start < 0 else '–'}{number_text(end - 1)}"


@lru_cache(maxsize=4096)
def band_text(interval: Interval, factor: float = 1.0) -> str:
    """The notation that `Interval.parse` reads, with the ends multiplied by `factor`."""
    low, high = (float(number_text(end)) for end in interval)
    opening = "(" if interval.low == just_above(low) else "["
    closing = ")" if interval.high == just_below(high) else "]"
    return f"{opening}{number_text(low * factor)}, {number_text(high * factor)}{closing}"
