"""Undoing a spreadsheet's habit of turning a range such as 10-14 into a date."""

import re

from explainers.cohorts.text import plain

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY_AND_MONTH = re.compile(rf"(\d\d?)[-./ ]{{1,2}}{_MONTH}(?:[-/ ]\d{{2,4}})?")
_MONTH_AND_NUMBER = re.compile(rf"{_MONTH}[-/ ](\d\d?)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ t]\d\d?:.*)?")
_YEAR_LAST = re.compile(r"(\d\d?)[-./](\d\d?)[-./](\d{4}|\d\d)(?: \d\d?:.*)?")


def ranges_behind_date(text: str) -> set[tuple[int, int]] | None:
    """Every range that a spreadsheet could have made this date of, or None if it is no date."""
    text = plain(text)
    if match := _DAY_AND_MONTH.fullmatch(text):
        return _rising([(int(match[1]), _MONTHS.index(match[2]) + 1)])
    if match := _MONTH_AND_NUMBER.fullmatch(text):
        return _rising([(int(match[2]), _MONTHS.index(match[1]) + 1)])
    if match := _YEAR_FIRST.fullmatch(text):
        year, first, second = map(int, match.groups())
    elif match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
    else:
        return None
    pairs = [(first, second)]
    if 1 in (first, second):  # "10-14" may also have become 1 October 2014
        pairs.append((first * second, year % 100))
    return _rising(pairs)


def _rising(pairs: list[tuple[int, int]]) -> set[tuple[int, int]]:
    return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}
