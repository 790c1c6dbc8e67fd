"""A field for a surveyed column, or the reason why it cannot be one."""

import re
from typing import Any

import numpy as np

from explainers.cohorts.ambiguity import find_fractions
from explainers.cohorts.columns import parse_bare_numbers
from explainers.cohorts.dates import ranges_behind_date
from explainers.cohorts.fields import MOST_LEVELS, Field, level_key, one_of
from explainers.cohorts.inference import levels
from explainers.cohorts.inference.bands import (
    MOST_BANDS,
    Bands,
    band_text,
    missing_codes,
    quantile_bands,
)
from explainers.cohorts.inference.survey import Survey
from explainers.cohorts.mapping import UnreadColumn, UnreadValue
from explainers.cohorts.numbers import Interval, number_text
from explainers.cohorts.scales import Scale
from explainers.cohorts.text import listed, quoted, shortened, value_key
from explainers.cohorts.units import CONVERSIONS, FRACTION, split_unit, unit_spellings

_FEW_VALUES = 20  # up to this many, a column that mixes words and numbers is a list of categories
_MANY_LEVELS = 30  # beyond this, levels must be well filled not to be free text
_REPEATED = 5  # a word this common among numbers is a recorded answer, not a slip
_LONGEST_LEVEL = 120
_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV"}


class Unusable(Exception):
    """Its text completes a sentence about the column."""


class MixedScalesError(Unusable):
    def __init__(self, reason: str, unread: UnreadColumn) -> None:
        super().__init__(reason)
        self.unread = unread


def check_one_scale(column: Survey) -> None:
    """Raise if 0.9 stands beside "70%": read as 0.9%, it would rank below it."""
    if not column.percent_cells:
        return
    numbers = parse_bare_numbers(column.known, ".,")
    causes = find_fractions(numbers, has_percent_signs=True, max_percent=100)
    if not causes:
        return
    values = sorted(
        (
            UnreadValue(cell, column.known[cell], f"{quoted(cell)} {cause}")
            for cell, cause in causes.items()
        ),
        key=lambda value: -value.count,
    )
    raise MixedScalesError(
        f"mixes fractions, such as {quoted(values[0].text)}, with percentages, such as "
        f"{quoted(column.percent_cells[0])}, so it needs its unit stated",
        UnreadColumn(column.header, column.header, tuple(values), (FRACTION, "%")),
    )


def label_of(header: str) -> str:
    """Such as "Age at diagnosis" for AGE_AT_DIAGNOSIS. Short capitals, as in ER, stay."""
    parts = re.split(r"[_ ]+|\.(?!\d)", split_unit(header)[0])
    words = [
        word.lower() if word.isupper() and word.isalpha() and not _is_acronym(word) else word
        for word in filter(None, parts)
    ]
    label = shortened(" ".join(words) or header, 80)
    return label[0].upper() + label[1:] if label.split()[0].islower() else label


def _is_acronym(word: str) -> bool:
    return len(word) <= 3 and word not in ("AGE", "SEX", "AT", "OF", "IN", "TO", "BY", "AND")


def infer_field(column: Survey, label: str, notices: list[str]) -> Field:
    if not column.known:
        raise Unusable("is empty")
    rules = _rules(column, label, notices)
    if len(rules["levels"]) < 2:
        raise Unusable("has the same value for everyone")
    stem, unit = split_unit(column.header)
    return Field(name=column.header, label=label, aliases=(stem,) if unit else (), **rules)


def _rules(column: Survey, label: str, notices: list[str]) -> dict[str, Any]:
    count, inexact = len(column.known), bool(column.words) or column.bounded
    if count <= _FEW_VALUES and (pair := levels.opposites(column.known)):
        return _word_rules(pair)
    if inexact and count <= MOST_LEVELS and (bands := levels.ranges(column.known, column.unit)):
        return _band_rules(bands, column.unit, f"Recorded in bands: {listed(bands.labels)}.")
    is_list = count <= _FEW_VALUES if column.words else column.bounded and count <= MOST_BANDS
    if column.mostly_numbers and not is_list:
        return _number_rules(column, label, notices)
    _check_categories(column)
    spelled = levels.commonest_spellings(column.known)
    if merged := [cell for cell in column.known if spelled[value_key(cell)] != cell]:
        pairs = (f"{quoted(cell)} as {quoted(spelled[value_key(cell)])}" for cell in merged)
        notices.append(f"{label}: read {listed(pairs, most=4)}.")
    return _word_rules(levels.words(column.known))


def _check_categories(column: Survey) -> None:
    sample = list(column.words)[:50]
    if 2 * sum(ranges_behind_date(cell) is not None for cell in sample) > len(sample):
        raise Unusable("holds dates")
    count = len(column.known)
    if count <= 4 * MOST_LEVELS:
        count = len(levels.commonest_spellings(column.known))
    sparse = count > column.patients / (10 if count > _MANY_LEVELS else 2) and count > 2
    if count > MOST_LEVELS or sparse or max(map(len, column.known)) > _LONGEST_LEVEL:
        raise Unusable(f"is an identifier or free text, with {count:,} different values")


def _word_rules(words: levels.Words) -> dict[str, Any]:
    return {
        "help": one_of(words.levels),
        "levels": words.levels,
        "ordered": words.ordered,
        "spellings": words.spellings,
    }


def _band_rules(bands: Bands, unit: str, help_text: str, advice: str = "") -> dict[str, Any]:
    def scale(name: str, factor: float) -> Scale:
        return Scale(
            units=unit_spellings(name),
            bands=tuple(band_text(interval, factor) for interval in bands.intervals),
            whole=bands.whole and factor == 1,
            advice=advice,
        )

    other = [CONVERSIONS[unit.lower()]] if unit.lower() in CONVERSIONS else []
    return {
        "help": help_text,
        "unit": unit,
        "levels": bands.labels,
        "ordered": True,
        "typed_in": True,
        "scales": [scale(*each) for each in [(unit, 1.0), *other]],
    }


def _number_rules(column: Survey, label: str, notices: list[str]) -> dict[str, Any]:
    numbers = column.numbers[~np.isnan(column.numbers)]
    distinct = np.unique(numbers)
    few = len(distinct) <= MOST_BANDS and all(float(number_text(n)) == n for n in distinct)
    if few and not column.bounded and not column.words:
        return _code_rules(distinct.tolist(), column.unit, label)
    codes = missing_codes(distinct)
    if codes:
        numbers = numbers[~np.isin(numbers, codes)]
        notices.append(
            f"{label}: read {listed(map(number_text, codes))} as a code for unknown, "
            "since it stands apart from the measurements."
        )
    if not len(numbers):
        raise Unusable("is empty")
    span = f"{number_text(numbers.min())} to {number_text(numbers.max())} {column.unit}".strip()
    rules = _band_rules(
        quantile_bands(numbers, column.lowest_cut, column.highest_cut),
        column.unit,
        f"A number. The cohort's run from {span}.",
        f"The cohort's values run from {span}.",
    )
    rules["unknown"] = [number_text(code) for code in codes]
    answers = {cell: count for cell, count in column.words.items() if count >= _REPEATED}
    taken = set(map(level_key, rules["levels"]))
    extra = [word for word in levels.words(answers).levels if value_key(word) not in taken]
    if 0 < len(extra) <= _FEW_VALUES:
        rules |= {"levels": rules["levels"] + extra, "ordered": False}
    return rules


def _code_rules(codes: list[float], unit: str, name: str) -> dict[str, Any]:
    """A few different numbers are codes or scores, and each is a level."""
    labels = list(dict.fromkeys(map(number_text, codes)))
    points = Bands(labels, [Interval(float(label), float(label)) for label in labels])
    rules = _band_rules(points, unit, one_of(labels), f"Give one of {listed(labels, 'or')}.")
    if not unit and set(labels) <= _ROMAN.keys() and name[0].isalpha():  # a grade or a stage
        rules["spellings"] = {
            code: (_ROMAN[code], f"{name} {code}", f"{name} {_ROMAN[code]}") for code in labels
        }
    # A 9 after 1, 2 and 3 is "not determined", and no higher than they are.
    apart = len(codes) > 2 and set(labels[-1]) == {"9"} and codes[-1] > codes[-2] + 1
    return rules | {"typed_in": False, "ordered": not apart}
