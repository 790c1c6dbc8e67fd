"""Cells that can be read one by one, but whose meaning the rest of their column puts in doubt.

Each `find_` function returns, by cell, a cause that completes a sentence about the value.
"""

import re
from collections.abc import Collection, Mapping

from explainers.cohorts.fields import Field
from explainers.cohorts.numbers import parse_quantity
from explainers.cohorts.text import listed, quoted, value_key

# I and V are Roman numerals, which mean the same in any coding.
_CODE_KINDS = (re.compile(r"-?\d{1,4}"), re.compile(r"[^\W\d_iv]"))
_REGISTRY_CODE = re.compile(r"88|9[89]|0\d+")
MIN_SMALL_RATIO = 2  # small numbers that outnumber the others by this much decide the unit


def find_foreign_coding(
    field: Field, read_cells: Collection[str], foreign_cells: Collection[str]
) -> dict[str, str]:
    """Beside a 2 that the field does not know, a 1 need not mean what the field takes it for.

    `foreign_cells` were refused, or mapped to another level than the field gives them.
    """
    if not foreign_cells:
        return {}
    if field.has_unitless_scale:
        return _find_scores(read_cells, foreign_cells)
    is_measured = any(low < high for scale in field.scales for low, high in scale.intervals)
    if is_measured or field.unit:
        return {}
    causes: dict[str, str] = {}
    for kind in _CODE_KINDS:
        if foreign := [cell for cell in foreign_cells if kind.fullmatch(value_key(cell))]:
            codes = (cell for cell in read_cells if kind.fullmatch(value_key(cell)))
            cause = f"may not mean what it usually does, as its column also has {_list(foreign)}."
            causes |= dict.fromkeys(codes, cause)
    return causes


def _find_scores(read_cells: Collection[str], foreign_cells: Collection[str]) -> dict[str, str]:
    """Among 3s and 8s, a 0 or a 99 is a score or a code. Only a measurement shows otherwise."""
    foreign = [cell for cell in foreign_cells if _is_unitless(cell)]
    numbers = [cell for cell in read_cells if _is_unitless(cell)] if foreign else []
    if any(value_key(cell) != "0" and not _REGISTRY_CODE.fullmatch(cell) for cell in numbers):
        return {}
    cause = f"could be a score or a code, as its column also has {_list(foreign)}."
    return dict.fromkeys(numbers, cause)


def find_padded_codes(field: Field, numbers: Mapping[str, float]) -> dict[str, str]:
    """A registry's 010 and 020 are positive and negative, not 10 and 20."""
    if not field.has_unitless_scale:
        return {}
    padded = (cell for cell in numbers if cell[0] == "0" and cell[1:].isdigit())
    return dict.fromkeys(padded, "has a leading zero, so it could be a registry's code.")


def find_missing_value_codes(
    field: Field, numbers: Mapping[str, float], cells: Collection[str]
) -> dict[str, str]:
    """Among "Positive" and "Negative", a 99 is a code for unknown rather than a measurement."""
    codes = [cell for cell, number in numbers.items() if number]
    if not (field.has_unitless_scale and all(map(_REGISTRY_CODE.fullmatch, codes))):
        return {}
    if not any(field.spelled(cell) for cell in cells if cell not in numbers):
        return {}
    return dict.fromkeys(codes, "could be a code for unknown, as its column otherwise has words.")


def find_fractions(
    numbers: Mapping[str, float], has_percent_signs: bool, max_percent: float
) -> dict[str, str]:
    """In a column of percentages whose numbers are mostly at most 1, 0.9 may stand for 90%."""
    small = [cell for cell, number in numbers.items() if 0 < number <= 1]
    if 2 * len(small) <= sum(number > 0 for number in numbers.values()):
        return {}
    if has_percent_signs:
        reason = "the column mixes fractions and percentages"
    elif max_percent > 10:
        reason = "the column's numbers are mostly at most 1"
    else:
        return {}
    return {
        cell: f"could be {numbers[cell]:g}% or {100 * numbers[cell]:g}%, as {reason}. "
        "State its unit."
        for cell in small
    }


def is_unit_in_doubt(field: Field, numbers: Collection[float], other_unit_count: int) -> bool:
    """Whether bare `numbers` could be in `field.doubt.unit`: a lone 6, or a 3 among 3.2 and 1.8.

    `other_unit_count` is the number of distinct cells that name that unit.
    """
    if field.doubt is None:
        return False
    limit = field.doubt.below
    small_count = other_unit_count + sum(0 < number < limit for number in numbers)
    maximum = max((scale.span.high for scale in field.scales), default=limit)
    large = [number for number in numbers if limit <= number <= maximum]
    # A 12 could still be in the other unit; an 18 hardly.
    is_settled = any(number >= 1.5 * limit for number in large)
    return small_count > (MIN_SMALL_RATIO * len(large) if is_settled else 0)


def _is_unitless(cell: str) -> bool:
    quantity = parse_quantity(cell, ".,")
    return quantity is not None and not quantity.unit


def _list(cells: Collection[str]) -> str:
    return listed(map(quoted, sorted(cells)), most=4)
