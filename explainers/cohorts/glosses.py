"""Splitting a cell that says its value twice, or adds a remark: "Grade III (high)"."""

import re

MAX_GLOSSED_CHARACTERS = 200
_SEPARATOR = re.compile(r"[;()\[\]]|[,:] |(?<=[^\W\d]) [-–] | [-–] (?=[^\W\d])")
_PERCENTAGE = re.compile(r"(?:[<>≤≥]=? ?)?\d[\d.,]*(?: ?(?:[-–]|to) ?\d[\d.,]*)? ?%")


def split_glosses(text: str) -> list[str]:
    """Return the parts of `text` in order. A percentage is always a part of its own."""
    if len(text) > MAX_GLOSSED_CHARACTERS:
        return [text]
    parts = _SEPARATOR.split(_PERCENTAGE.sub(r";\g<0>;", text))
    return [part.strip() for part in parts if part.strip()] or [text]
