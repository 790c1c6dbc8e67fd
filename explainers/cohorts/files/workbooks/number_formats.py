"""The text that a number format adds to a number: a unit, a percent sign or a label.

A format's rounding is not applied, since the stored number is the more exact.
"""

import operator
import re
from functools import cache
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|[eE][-+]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_MEANINGFUL = re.compile(r"[^\W\d_]|[%<>≤≥]")
_DATE_TOKENS = frozenset("dmyhsDMYHS")


class _Section(NamedTuple):
    condition: tuple[str, float] | None
    prefix: str
    digits: str  # the digit placeholders; empty if the section displays only text
    suffix: str
    is_percentage: bool


def format_float(number: float) -> str:
    return f"{number:.15g}"  # what a spreadsheet shows: 61, not 61.0


def add_affixes(number_text: str, prefix: str, suffix: str) -> str:
    """Add `prefix` and `suffix`, except currency symbols, brackets and other decoration."""
    prefix = prefix if _MEANINGFUL.search(prefix) else ""
    suffix = suffix if _MEANINGFUL.search(suffix) or suffix.strip() == "+" else ""
    return f"{prefix}{number_text}{suffix}".strip()


def _parse_section(tokens: list[str]) -> _Section:
    condition, prefix, digits, suffix = None, "", "", ""
    for token in tokens:
        if match := _CONDITION.fullmatch(token):
            condition = match[1], float(match[2])
        elif token.lower() in ("0", "#", "?", "@", "general", "e+", "e-") or (
            digits and token in ".,/"
        ):
            digits, suffix = digits + token, ""
        elif token[0] not in "[_*." or token.startswith("[$"):
            literal = token[2:-1].split("-")[0] if token[0] == "[" else token.strip('"\\')
            prefix, suffix = (prefix, suffix + literal) if digits else (prefix + literal, suffix)
    return _Section(condition, prefix, digits, suffix, "%" in tokens)


@cache
def _parse_format(code: str) -> list[_Section]:
    """Return the sections that apply to numbers. A date format has none."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token in _DATE_TOKENS:
            return []
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [_parse_section(tokens) for tokens in sections[:3]]


def _select_section(sections: list[_Section], number: float) -> _Section | None:
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition:
                return section
            comparison, bound = section.condition
            if _COMPARISONS[comparison](number, bound):
                return section
        return None
    index = 1 if number < 0 else 2 if number == 0 else 0
    return sections[index if index < len(sections) else 0] if sections else None


def _format_section(section: _Section, number: float) -> str:
    if not section.digits and re.search(r"\w", section.prefix):
        return section.prefix.strip()
    text = format_float(100 * number if section.is_percentage else number)
    if set(section.digits) == {"0"} and text.isdigit():
        text = text.zfill(len(section.digits))
    return add_affixes(text, section.prefix, section.suffix)


def changes_text(code: str) -> bool:
    """Whether the format `code` displays some number as more than its digits."""
    return any(_format_section(section, 1) != "1" for section in _parse_format(code))


def format_number(number: float, code: str) -> str:
    section = _select_section(_parse_format(code), number)
    return _format_section(section, number) if section else format_float(number)
