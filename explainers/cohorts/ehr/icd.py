"""Parsing ICD-9 and ICD-10 diagnosis codes, whatever prefix and punctuation an export uses."""

import re
from collections.abc import Iterable
from typing import NamedTuple

NON_DIAGNOSIS_SYSTEM = re.compile(r"PROC|PCS|LAB|MEDICAT|DRUG|ATC|RX|DRG|HCPCS|CPT|OPCS|READ")
MAX_CODE_LENGTH = 300  # bounds the backtracking below

_SEPARATORS = r"[-/:|_ =#]*"
_REVISION = rf"{_SEPARATORS}(?P<revision>9|10)(?![\d.])"
_SYSTEM = rf"ICD(?:{_REVISION})?(?:{_SEPARATORS}(?:CM|GM|AM|CA))?"
_VALUE = r"(?P<value>(?:[A-Z]\d[0-9A-Z]|\d{3})(?:[0-9A-Z]{1,2}(?=\.))?(?:[.,_]?[0-9A-Z]{1,4})?)"
_WILDCARD = r"(?:\.?[-*+†!]|\.)?"
# Tried in order: after a system's name; then alone, or after any other prefix.
_PATTERNS = [
    re.compile(rf"(?P<prefix>{prefix}){_VALUE}{_WILDCARD}(?P<suffix>{suffix})")
    for prefix, suffix in (
        (rf".*?{_SYSTEM}{_SEPARATORS}", r"(?:[/| ].*)?"),
        (r"(?:DIAG|DX|COND)[A-Z]*[-_ =#]+|.*?(?:DIAG|DX|COND).*[/:|]", r"(?:[/| ].*)?"),
        (r"", r"(?: .*)?"),
        (r".*[/:|](?=[A-Z])", r""),
    )
]
_ICD_9_VALUE = re.compile(r"\d{3}(?:\.?\d\d?)?|V\d\d(?:\.?\d\d?)?|E(?:0[0-3]|[89]\d)\d(?:\.?\d)?")
_ICD_10_VALUE = re.compile(r"[A-Z]\d[0-9A-Z](?:\.?[0-9A-Z]{1,4})?")


class Diagnosis(NamedTuple):
    value: str  # without the dot
    revision: int | None  # None for an unlabelled code that is valid in both, such as E8889


def parse_diagnosis(code: str) -> Diagnosis | None:
    """Return None unless `code` is an ICD diagnosis. Procedures and laboratory items are not."""
    text = code[:MAX_CODE_LENGTH].upper().strip()
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _PATTERNS)), None)
    if match is None or NON_DIAGNOSIS_SYSTEM.search(match["prefix"]):
        return None
    value = re.sub(r"\.X+$", "", re.sub("[,_]", ".", match["value"]))
    if match["suffix"] and not match["prefix"] and not re.fullmatch(r"[A-Z]\d\d\..+", value):
        return None  # a quantity, such as "250 mg"
    is_icd_9, is_icd_10 = _ICD_9_VALUE.fullmatch(value), _ICD_10_VALUE.fullmatch(value)
    if not (is_icd_9 or is_icd_10):
        return None
    revision = match.groupdict().get("revision") or (
        10 if not is_icd_9 else None if is_icd_10 else 9
    )
    return Diagnosis(value.replace(".", ""), int(revision) if revision else None)


def parse_diagnoses(codes: Iterable[str]) -> dict[str, Diagnosis]:
    """Parse the diagnoses among one file's `codes`.

    An ambiguous code takes the revision of the others, if they all have the same one.
    """
    diagnoses = {code: diagnosis for code in codes if (diagnosis := parse_diagnosis(code))}
    revisions = {diagnosis.revision for diagnosis in diagnoses.values()} - {None}
    if len(revisions) != 1:
        return diagnoses
    revision = revisions.pop()
    return {code: Diagnosis(value, revision) for code, (value, _) in diagnoses.items()}


def includes_diagnosis(parent: Diagnosis, child: Diagnosis) -> bool:
    """Whether `child` is `parent` or a code below it. An ambiguous `child` matches only itself."""
    if parent.revision is None:
        return child.value.startswith(parent.value)
    if child.revision is None:
        return child.value == parent.value
    return child.revision == parent.revision and child.value.startswith(parent.value)
