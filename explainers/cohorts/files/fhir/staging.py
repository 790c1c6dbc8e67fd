"""TNM categories and stage groups."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from explainers.cohorts.files.fhir.course import Course
from explainers.cohorts.files.fhir.resources import Concept, Finding, join_descriptions
from explainers.cohorts.files.fhir.terminology import STAGING_CODES, Y_SYMBOL
from explainers.cohorts.text import means_unknown, quoted
from explainers.errors import Refusal

_CATEGORY = re.compile(
    # Categories may run together, as in "pT1cN1aM0".
    r"(?:(?<![a-z])|(?<=\d[a-d]|[tn]x)|(?<=\dmi|tis))"
    r"([yrcpa]{0,3})([tnm])(is|x|\d)(mi|[a-d](?=[ycp]*[nm][\dx]|[^a-z]|$))?(?![\d-])",
    re.IGNORECASE,
)
_GROUP = re.compile(
    r"(?:^|stage\W*|\b(?=y))(y?[cp]?) ?(?:stage )?(iv|i{1,3}|[0-4])[a-c]?\d?\b", re.IGNORECASE
)
# Case-sensitive, since "PM1" is a criterion for classifying a genetic variant.
_EXCLUDING_CATEGORY = re.compile(r"\b(?:y[cp][TN](?:[0-4]|is)|[cp]M1)")
_STAGING_SYSTEM = re.compile(r"ajcc|uicc|tnm|(?:cancer|tumou?r) stag")
_NUMERALS = {"I": "1", "II": "2", "III": "3", "IV": "4"}


class Category(NamedTuple):
    prefix: str  # such as "p", "c" or "yp"
    axis: str  # "T", "N", "M", or "S" for the stage group
    value: str  # such as "1c" or "is"

    def __str__(self) -> str:
        return f"{self.prefix}{self.axis}{self.value}"


def find_categories(course: Course) -> list[Category]:
    categories = [
        category
        for observation in course.observations
        for finding in observation.iterate_findings()
        for category in _read_finding(finding)
    ]
    for condition in course.conditions:
        for stage in condition.stage:
            categories += _parse_concept(stage.summary, "S", "")
    return list(dict.fromkeys(categories))


def _read_finding(finding: Finding) -> list[Category]:
    codes = (coding.code for coding in finding.code.coding)
    axis, prefix = next((STAGING_CODES[c] for c in codes if c in STAGING_CODES), ("", ""))
    text = finding.format_value()
    if means_unknown(text):
        return []
    if not axis:
        return _read_local_finding(finding, text[:300])
    concept = finding.value_codeable_concept
    categories = _parse_concept(
        concept if concept.get_texts() else Concept(text=text), axis, prefix
    )
    # The code may stand for M1 or for a stage after treatment, so it cannot be ignored.
    if not categories and text.isdecimal() and not (prefix == "c" and axis in "TN"):
        raise Refusal(
            f"The FHIR bundle gives a stage as the code {quoted(text)}, which is not known. "
            "Export it with its display text."
        )
    return categories


def _read_local_finding(finding: Finding, text: str) -> list[Category]:
    """Return the categories that decide the scope, from a finding without a standard code."""
    if finding.code.has_code([Y_SYMBOL]) and text.lower() == "y":
        return [Category("y", "S", "x")]
    is_staging = _STAGING_SYSTEM.search(join_descriptions(finding.code))
    # A bare number could be a stage group, or a T or N category.
    if text.isdecimal() or not (is_staging or _EXCLUDING_CATEGORY.search(text)):
        return []
    return [item for item in _parse_text(text, "S", "") if item.axis in "MS" or "y" in item.prefix]


def _parse_concept(concept: Concept, axis: str, prefix: str) -> list[Category]:
    """Return the categories of the first text that has any, and each y-category of the others."""
    parsed = [list(_parse_text(text[:300], axis, prefix)) for text in concept.get_texts()]
    after_treatment = [item for items in parsed for item in items if "y" in item.prefix]
    return [*next(filter(None, parsed), []), *after_treatment]


def _parse_text(text: str, axis: str, prefix: str) -> Iterator[Category]:
    for match in _CATEGORY.finditer(text):
        prefix = match[1].lower() or prefix  # in "pT2 N1", the prefix carries over
        yield Category(prefix, match[2].upper(), (match[3] + (match[4] or "")).lower())
    if axis == "S" and (group := _GROUP.search(text)):
        yield Category(group[1].lower() or prefix, "S", _NUMERALS.get(group[2].upper(), group[2]))
    elif axis != "S" and re.fullmatch(r"[0-4][a-d]?|is|[xX]", text):
        yield Category(prefix, axis, text.lower())


def select_pathological(categories: list[Category], axis: str) -> list[str]:
    """Return the assessed categories on `axis` that are not clinical, such as "pN1a"."""
    assessed = [c for c in categories if c.axis == axis and c.value != "x" and "c" not in c.prefix]
    return [str(c) for c in [c for c in assessed if "p" in c.prefix] or assessed]


def describe_metastasis(categories: list[Category]) -> str:
    """Return "M1", "M0", or "" if neither is recorded."""
    values = {(category.axis, category.value[0]) for category in categories}
    return "M1" if values & {("M", "1"), ("S", "4")} else "M0" if ("M", "0") in values else ""
