"""What a code means: a case, a birth, a death or a sex, however an export writes it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from explainers.cohorts.ehr.icd import (
    NON_DIAGNOSIS_SYSTEM,
    includes_diagnosis,
    parse_diagnoses,
    parse_diagnosis,
)
from explainers.cohorts.text import quoted
from explainers.errors import Refusal

BIRTH, DEATH = "MEDS_BIRTH", "MEDS_DEATH"
SYNTHETIC = "SYNTHETIC"  # an undated entry that marks a made-up patient


class Disease(NamedTuple):
    name: str
    codes: tuple[str, ...]


PRESETS = {
    "pancreatic": Disease(
        "Pancreatic cancer", ("C25.0", "C25.1", "C25.2", "C25.3", "C25.7", "C25.8", "C25.9", "157")
    ),
    "liver": Disease("Liver cancer", ("C22.0", "155.0")),
}

_SEPARATOR = re.compile(r"[/:|]+")
_WORD_SEPARATOR = re.compile(r"[^0-9A-Z.]+")
_SEX = re.compile(r"(?:.*[/:|])?(?:GENDER|SEX)[/:|_ =]+(F|FEMALE|M|MALE)")


def disease_of(codes: Sequence[str]) -> Disease:
    """From diagnosis codes, the names of presets, or both."""
    given = [code.strip() for code in codes if code.strip()]
    if not given:
        raise Refusal(f"Give the diagnosis codes of a case, or one of {', '.join(PRESETS)}.")
    parts = [PRESETS.get(code.lower(), Disease("", (code,))) for code in given]
    listed = tuple(dict.fromkeys(code for part in parts for code in part.codes))
    named = {frozenset(preset.codes): preset.name for preset in PRESETS.values()}
    others = " or a related code" * (len(listed) > 1)
    return Disease(named.get(frozenset(listed), f"Diagnosis {listed[0]}{others}"), listed)


def code_key(code: str) -> str:
    """Equal for "dx/E11.9" and "DX//E119"."""
    return _SEPARATOR.sub("/", code.upper().replace(".", ""))


def is_case_code(code: str, case_codes: Sequence[str]) -> bool:
    """An ICD code includes those below it: 157 is also DIAGNOSIS//ICD//9//1570."""
    return bool(find_case_codes([code], case_codes))


def find_case_codes(codes: Sequence[str], case_codes: Sequence[str]) -> list[str]:
    """Return those of one file's `codes` that make a patient a case."""
    diagnoses, targets = parse_diagnoses(codes), list(map(parse_diagnosis, case_codes))
    keys = set(map(code_key, case_codes))
    other_keys = {code_key(code) for code, it in zip(case_codes, targets, strict=True) if not it}

    def is_match(code: str) -> bool:
        system, _, last_part = (key := code_key(code)).rpartition("/")
        if key in other_keys or (
            last_part in other_keys and not NON_DIAGNOSIS_SYSTEM.search(system)
        ):
            return True
        if code not in diagnoses:
            return key in keys
        return any(target and includes_diagnosis(target, diagnoses[code]) for target in targets)

    return list(filter(is_match, codes))


def check_revisions(codes: Sequence[str], case_codes: Sequence[str]) -> None:
    """Refuse where being a case depends on whether an unlabelled code is ICD-9 or ICD-10."""
    diagnoses, matched = parse_diagnoses(codes), set(find_case_codes(codes, case_codes))
    for case_code in case_codes:
        if (target := parse_diagnosis(case_code)) is None:
            continue
        below = {code: it for code, it in diagnoses.items() if it.value.startswith(target.value)}
        if target.revision is None and {9, 10} <= {it.revision for it in below.values()}:
            raise Refusal(
                f"{quoted(case_code)} is a code of ICD-9 and of ICD-10, and the events have both. "
                f"Write ICD9/{target.value} or ICD10/{target.value}."
            )
        for code, diagnosis in below.items():
            if diagnosis.revision is None and code not in matched:
                raise Refusal(
                    f"The events' {quoted(code)} may be ICD-9 or ICD-10, so it may or may not be "
                    f"part of {quoted(case_code)}. Add it to the codes if it is. Otherwise give it "
                    "a prefix in the file, such as ICD9/."
                )


def find_embedded_case_codes(codes: Sequence[str], case_codes: Sequence[str]) -> list[str]:
    """Return the `codes` of no known format that contain an ICD-10 case code as a word."""
    matched = set(find_case_codes(codes, case_codes))
    return [
        code
        for code in codes
        if code not in matched
        and not NON_DIAGNOSIS_SYSTEM.search(code.upper())
        and len(words := _WORD_SEPARATOR.split(code.upper())) > 1
        and any(
            (diagnosis := parse_diagnosis(word))
            and diagnosis.revision == 10
            and is_case_code(word, case_codes)
            for word in words
        )
        and not ((whole := parse_diagnosis(code)) and whole.revision == 9)
    ]


def has_marker(code: str, marker: str) -> bool:
    """Whether `code` is BIRTH or DEATH. MEDS allows further parts, as in MEDS_DEATH//HOSPITAL."""
    return code_key(code).partition("/")[0] == marker


def is_reserved_code(code: str) -> bool:
    return bool(sex_of(code)) or any(has_marker(code, it) for it in (BIRTH, DEATH, SYNTHETIC))


def sex_of(code: str) -> str | None:
    """F or M; None for any other code."""
    match = _SEX.fullmatch(code.upper())
    return match[1][0] if match else None
