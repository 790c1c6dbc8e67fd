"""Codes in the formats of different exports: in training, and for a new patient."""

import itertools

import numpy as np
import polars as pl
import pytest

from explainers.cohorts.ehr.codes import (
    check_revisions,
    find_case_codes,
    find_embedded_case_codes,
    is_case_code,
)
from explainers.cohorts.ehr.files import read_events
from explainers.cohorts.ehr.matching import describe_matches, match_codes
from explainers.cohorts.ehr.rules import Derived, EventRules
from explainers.cohorts.ehr.timelines import Timelines
from explainers.errors import Refusal
from tests.ehr.helpers import frame, timelines
from tests.ehr.test_files import EVENTS, TYPED

ICD_10_PREFIXES = [
    *("", "ICD10_", "ICD10", "icd-10-cm ", "ICD10CM/", "ICD10GM:", "DIAGNOSIS//ICD//10//", "dx_"),
    *("DIAGNOSIS//MAIN//", "http://hl7.org/fhir/sid/icd-10-cm|"),
]
DIABETES = "DIAGNOSIS//ICD//10//E119"
RULES = EventRules(
    case_codes=("C25.9",),
    known_codes=(
        *(DIABETES, "DIAGNOSIS//ICD//10//K86", "DIAGNOSIS//ICD//10//C25", "LAB//Glucose"),
        "401",
        *("DIAGNOSIS//ICD//9//E8889", "DIAGNOSIS//ICD//9//25000", "PROCEDURE//ICD//9//5770"),
    ),
    fields={"diabetes": Derived(kind="e", code=DIABETES, cuts=(1,))},
)


def test_any_prefix_matches_any_other():
    for case_prefix, prefix in itertools.product(ICD_10_PREFIXES, repeat=2):
        codes = [prefix + value for value in ("C25.0", "C259", "C25", "C26.0", "D25.0")]
        assert find_case_codes(codes, [f"{case_prefix}C25"]) == codes[:3], (case_prefix, prefix)


@pytest.mark.parametrize(
    ("code", "case_code", "expected"),
    [
        ("ICD9_157.9", "157", True),
        ("ICD9CM/1579", "ICD9/157", True),
        ("ICD/9101", "910", True),
        ("C25.9 Malignant neoplasm of pancreas", "C25", True),
        ("ICD10/C25.9//PRIMARY", "C25.9", True),
        ("C25.9", "C25.x", True),
        ("C25.9", "C25.*", True),
        ("ICD10/E8889", "E88", True),
        ("E88.89", "E88", True),
        ("ICD9/E8889", "E888", True),
        ("ICD9/E8889", "E88", False),
        ("E888.9", "E88", False),
        ("E8889", "E88", False),
        ("ICD10/E88.89", "E888.9", False),
        ("ICD10/V10.3", "ICD9/V10", False),
        ("ICD10PCS/C250", "C25", False),
        ("LAB_C25", "C25", False),
        ("DIAGNOSIS//Local diagnosis 157", "157", False),
        ("157 mg", "157", False),
    ],
)
def test_a_code_matches_only_within_its_own_system(code, case_code, expected):
    assert is_case_code(code, [case_code]) == expected


def test_an_ambiguous_code_takes_the_revision_of_the_file_or_is_refused():
    assert find_case_codes(["E8889", "I10"], ["E88"]) == ["E8889"]
    assert find_case_codes(["E8889", "4019"], ["E88"]) == []
    check_revisions(["E8889", "4019"], ["E88"])
    check_revisions(["E8889", "4019", "I10"], ["E88", "E8889"])
    with pytest.raises(Refusal, match="“E8889” may be ICD-9 or ICD-10"):
        check_revisions(["E8889", "4019", "I10"], ["E88"])
    with pytest.raises(Refusal, match="ICD9/V10 or ICD10/V10"):
        check_revisions(["ICD9/V103", "ICD10/V103"], ["V10"])


def test_a_case_code_in_an_unknown_format_is_found():
    codes = ["E11.9;C25.9", "main(C25.9)", "ICD10/C25.9", "LAB//C25 level", "E11.9;I10"]
    assert find_embedded_case_codes(codes, ["C25"]) == codes[:2]
    assert find_embedded_case_codes(codes, ["C25", *codes[:2]]) == []


def test_births_and_deaths_may_have_further_parts():
    events = [(1, 0, "MEDS_BIRTH//DATE", None), (1, 90, "meds_death//in_hospital", None)]
    result = timelines([*events, (1, 50, "MEDS_BIRTHDAY_CALL", None)])
    assert np.concat([result.birth, result.death, result.day]).tolist() == [0, 90, 50]
    # A model from the first release may have a feature on such a code.
    stored = Timelines.of(frame(events), ["C25"], entry_codes=["MEDS_BIRTH//DATE"])
    assert stored.day.tolist() == [0]


@pytest.mark.parametrize("write_shard", [pl.DataFrame.write_parquet, pl.DataFrame.write_csv])
def test_shards_may_order_their_columns_differently(tmp_path, write_shard):
    suffix = write_shard.__name__.removeprefix("write_")
    write_shard(TYPED[:1].drop("numeric_value"), tmp_path / f"0.{suffix}")
    write_shard(TYPED[1:].select(reversed(TYPED.columns)), tmp_path / f"1.{suffix}")
    assert read_events(tmp_path).frame.select(TYPED.columns).rows() == EVENTS


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        *((f"{prefix}E11.9", DIABETES) for prefix in ICD_10_PREFIXES),
        ("K86.2", "DIAGNOSIS//ICD//10//K86"),
        ("250.00", "DIAGNOSIS//ICD//9//25000"),
        ("glucose", "LAB//Glucose"),
        ("E11", None),
        ("401.9", "401"),
        ("4019", None),
        ("E11.65", None),
        ("E88.89", None),
        ("577.0", None),
        ("LAB//E119", None),
    ],
)
def test_a_new_patients_code_is_matched_as_a_case_code_would_be(code, expected):
    assert match_codes([code], RULES) == {code: expected}


def test_known_reserved_and_case_codes_are_left_as_they_are():
    assert match_codes([DIABETES, "MEDS_BIRTH//X", "SEX//F", "C25.9"], RULES) == {}


def test_unmatched_codes_are_named_with_those_near_a_feature_first():
    codes = [*(f"A{number}.0" for number in range(10, 50)), "E11.65", "E11.9"]
    renamed, unmatched = describe_matches(match_codes(codes, RULES), RULES)
    assert renamed == f"Read “E11.9” as “{DIABETES}”."
    assert "41 codes, so no value comes from “E11.65”, “A10.0”" in unmatched
