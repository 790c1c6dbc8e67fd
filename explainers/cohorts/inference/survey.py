"""One pass over a column: which of its cells are unknown, numbers or words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explainers.cohorts.inference.bands import Numbers
from explainers.cohorts.numbers import decimal_marks, number_text, parse_quantity, plain_numbers
from explainers.cohorts.text import header_key, means_unknown, value_key
from explainers.cohorts.units import CONVERSIONS, is_unit, split_unit

_MOST_WORDS = 2_000  # a column with more is free text, and the rest need not be looked at


@dataclass
class Survey:
    header: str
    distinct: list[str]
    codes: NDArray[np.intp]  # for each patient, the cell's index in `distinct`
    known: dict[str, int]  # each cell that is not unknown, with its count
    words: dict[str, int]  # those of them that are not numbers
    numbers: Numbers  # for each patient; NaN where there is none, and a bound's edge for "<10"
    unit: str
    lowest_cut: float = -math.inf
    highest_cut: float = math.inf
    percent_cells: list[str] = field(default_factory=list)  # those with a percent sign

    @cached_property
    def is_known(self) -> NDArray[np.bool_]:
        """For each patient."""
        if len(self.known) == len(self.distinct):
            return np.ones(len(self.codes), bool)
        return np.fromiter(map(self.known.__contains__, self.distinct), bool)[self.codes]

    @property
    def patients(self) -> int:
        """How many have a value."""
        return sum(self.known.values())

    @property
    def bounded(self) -> bool:
        """Whether any cell is such as "<10"."""
        return math.isfinite(self.lowest_cut) or math.isfinite(self.highest_cut)

    @property
    def mostly_numbers(self) -> bool:
        return 2 * sum(self.words.values()) < self.patients


def survey(header: str, cells: Sequence[str], decimals: str, unit: str = "") -> Survey:
    """`unit` is the user's own statement, which outranks the header's."""
    codes, uniques = pd.factorize(np.fromiter(cells, object, len(cells)))
    distinct: list[str] = uniques.tolist()
    counts = dict(zip(distinct, np.bincount(codes).tolist(), strict=True))
    decimals = decimal_marks(counts, decimals)
    number = dict(zip(counts, plain_numbers(counts, decimals), strict=True))
    found = Survey(
        header, distinct, codes, dict(counts), {}, np.empty(0), unit or split_unit(header)[1]
    )
    for cell in [cell for cell, value in number.items() if math.isnan(value)]:
        if len(found.words) > _MOST_WORDS:
            found.words[cell] = counts[cell]
        elif means_unknown(cell):
            del found.known[cell]
        else:
            number[cell] = _number(found, cell, decimals)
    if not found.mostly_numbers:
        _restore_words(found, counts)
    found.numbers = np.fromiter(number.values(), np.float64, len(number))[codes]
    return found


def _number(found: Survey, cell: str, decimals: str) -> float:
    quantity = parse_quantity(cell, decimals)
    if quantity and header_key(quantity.unit) == "percent":
        found.percent_cells.append(cell)
    factor = _factor(found, quantity.unit) if quantity else math.nan
    low, high = (end * factor for end in quantity.readings[0]) if quantity else (factor, factor)
    if low == high and abs(low) < 1e100:
        return low
    if low == -math.inf and abs(high) < 1e100:
        edge = float(number_text(high))
        step = 1.0 if edge % 1 == 0 else 10.0 ** (math.floor(math.log10(abs(edge))) - 1)
        cut = edge if high < edge else edge + step  # "≤10" needs a cut above 10
        found.lowest_cut = max(found.lowest_cut, cut)
        return cut - step
    if high == math.inf and abs(low) < 1e100:
        edge = float(number_text(low))
        found.highest_cut = min(found.highest_cut, edge)
        return edge
    found.words[cell] = found.known[cell]
    return math.nan


def _factor(found: Survey, unit: str) -> float:
    """To the column's unit, which is its header's or else the first that a cell gives."""
    if unit and not found.unit and is_unit(unit):
        found.unit = unit
    if not unit or header_key(unit) == header_key(found.unit) != "":
        return 1.0
    target, factor = CONVERSIONS.get(unit, ("", math.nan))
    return factor if target == found.unit.lower() else math.nan


def _restore_words(found: Survey, counts: dict[str, int]) -> None:
    """Among words, "None" is an answer, and so is "-" beside "+"."""
    for cell in counts.keys() - found.known.keys():
        if value_key(cell) == "none" or (value_key(cell) == "-" and "+" in counts):
            found.known[cell] = found.words[cell] = counts[cell]
