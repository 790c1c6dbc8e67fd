"""A lone dash means "negative" beside a plus, and "unknown" in many exports."""

from collections.abc import Iterable, Mapping

from explainers.cohorts.files.table import Table
from explainers.cohorts.headers import Match
from explainers.cohorts.text import quoted, value_key
from explainers.errors import Refusal


def dashes_among(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if len(cell) <= 2 and value_key(cell) == "-"]


def header_with_unknown_dashes(table: Table, matches: Mapping[int, Match]) -> str:
    """A column whose dash can only mean unknown, if that puts another column's dash in doubt."""
    unsigned = [place for place, match in matches.items() if not match.field.spelled("-")]
    if len(unsigned) == len(matches):
        return ""
    dashed = (place for place in unsigned if dashes_among(set(table.columns[place])))
    return next((table.headers[place] for place in dashed), "")


def dash_level(level: str, others: Mapping[str, str], dashed_header: str) -> str | None:
    """`level` is what the field takes a dash for; `others` are the column's other known cells."""
    if others and not any("+" in cell for cell in others):
        if level in others.values():
            return None  # the column has its own way to write that level
        why = "its column has no “+”"
    elif dashed_header:
        why = f"a dash means unknown in the column {quoted(dashed_header)}"
    else:
        return level
    raise Refusal(
        f"could mean {quoted(level)} or unknown, as {why}. "
        "Write results out, and leave unknown cells empty."
    )
