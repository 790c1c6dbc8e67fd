"""Matching a new patient's codes to those that a model knows, by the rules of `--codes`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from explainers.cohorts.ehr.codes import code_key, find_case_codes, is_reserved_code
from explainers.cohorts.ehr.icd import (
    NON_DIAGNOSIS_SYSTEM,
    Diagnosis,
    parse_diagnoses,
    parse_diagnosis,
)
from explainers.cohorts.ehr.rules import EventRules
from explainers.cohorts.text import counted, listed, quoted

CATEGORY_LENGTH = 3  # of an ICD code, such as E11
MAX_LISTED_CODES = 20


class _CodeIndex:
    def __init__(self, known_codes: Sequence[str]) -> None:
        self._diagnoses = parse_diagnoses(known_codes)
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        self._by_last_part: defaultdict[str, list[str]] = defaultdict(list)
        self._by_value: defaultdict[str, list[str]] = defaultdict(list)
        for code in known_codes:
            self._by_key[code_key(code)].append(code)
            if code in self._diagnoses:
                self._by_value[self._diagnoses[code].value].append(code)
            else:
                self._by_last_part[code_key(code).rpartition("/")[2]].append(code)

    def find_candidates(self, code: str, diagnosis: Diagnosis | None) -> list[str]:
        key = code_key(code)
        if diagnosis:
            # Digits alone could be an item number, which has no parent.
            min_length = len(code) if code.isdigit() else CATEGORY_LENGTH
            return self._find_nearest_ancestors(diagnosis, min_length)
        if key in self._by_key:
            return self._by_key[key]
        system, _, last_part = key.rpartition("/")
        if not system:
            return self._by_last_part.get(key, [])
        if NON_DIAGNOSIS_SYSTEM.search(system) and parse_diagnosis(last_part):
            return []  # DRG//157 is not the diagnosis 157
        return self._by_key.get(last_part, [])

    def _find_nearest_ancestors(self, diagnosis: Diagnosis, min_length: int) -> list[str]:
        for length in range(len(diagnosis.value), min_length - 1, -1):
            is_exact = length == len(diagnosis.value)
            if candidates := [
                code
                for code in self._by_value.get(diagnosis.value[:length], [])
                if (revision := self._diagnoses[code].revision) == diagnosis.revision
                or (is_exact and None in (revision, diagnosis.revision))
            ]:
                return candidates
        return []


def match_codes(codes: Sequence[str], rules: EventRules) -> dict[str, str | None]:
    """Map each code that the model does not know as written to a known code, or to None."""
    index, diagnoses = _CodeIndex(rules.known_codes), parse_diagnoses(codes)
    unchanged = {*rules.known_codes, *find_case_codes(codes, rules.case_codes)}
    matches: dict[str, str | None] = {}
    for code in sorted(set(codes) - unchanged):
        candidates = index.find_candidates(code, diagnoses.get(code))
        if len(candidates) > 1:
            candidates = [known for known in candidates if code_key(known) == code_key(code)]
        if len(candidates) == 1:
            matches[code] = candidates[0]
        elif not is_reserved_code(code):
            matches[code] = None
    return matches


def describe_matches(matches: Mapping[str, str | None], rules: EventRules) -> Iterator[str]:
    """Yield notices. Unmatched codes that resemble one of the model's features come first."""
    feature_codes = {rule.code for rule in rules.fields.values() if rule.code}
    if renamed := [f"{quoted(a)} as {quoted(b)}" for a, b in matches.items() if b in feature_codes]:
        yield f"Read {listed(renamed, most=MAX_LISTED_CODES)}."
    categories = set(map(_get_category, feature_codes))
    unmatched = [code for code, known in matches.items() if known is None]
    unmatched.sort(key=lambda code: _get_category(code) not in categories)
    if unmatched:
        yield (
            f"The model does not know {counted(len(unmatched), 'code')}, so no value comes from "
            f"{listed(map(quoted, unmatched), 'or', MAX_LISTED_CODES)}."
        )


def _get_category(code: str) -> str:
    diagnosis = parse_diagnosis(code)
    return diagnosis.value[:CATEGORY_LENGTH] if diagnosis else code_key(code).rpartition("/")[2]
