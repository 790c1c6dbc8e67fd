"""A hundred dots, as many of them filled as the risk says."""

from functools import cache
from urllib.parse import quote

from dashboard.figures.theme import LINE, RAISES

COLUMNS = 25
PITCH = 13
DOT, HOLE = 9.4, 7.4  # across


@cache
def icon_array(filled: int) -> str:
    """An image's address. The other dots are hollow, so the count reads without colour."""
    rest = range(filled, 100)
    dots = _dots(range(filled), RAISES, DOT) + _dots(rest, LINE, DOT) + _dots(rest, "white", HOLE)
    box = f"{-PITCH / 2} {-PITCH / 2} {PITCH * COLUMNS} {PITCH * 100 // COLUMNS}"
    svg = f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='{box}'>{dots}</svg>"
    return "data:image/svg+xml," + quote(svg, safe=" ='/:<>")


def _dots(places: range, colour: str, width: float) -> str:
    """A line of no length with round ends is a dot."""
    lines = "".join(f"M{PITCH * (dot % COLUMNS)} {PITCH * (dot // COLUMNS)}h0" for dot in places)
    return f"<path d='{lines}' stroke='{colour}' stroke-width='{width}' stroke-linecap='round'/>"
