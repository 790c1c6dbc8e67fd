"""Reading a file through an ImportMapping. All patients are synthetic."""

import random

import pytest

from explainers.cohorts.files.limits import PATIENT_LIST
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.redcap import read_dictionary
from explainers.cohorts.report import hash_headers, inspect_file
from explainers.errors import Refusal
from tests.cohorts.helpers import LEVELS, REDCAP_DICTIONARY, REDCAP_EXPORT, ROTTERDAM, as_csv, read
from tests.cohorts.test_coding import LARGE, NEGATIVE, POSITIVE, SMALL, UNREAD, read_cells


def test_any_recoding_of_a_column_is_undone_by_its_mapping():
    rng = random.Random(0)
    codes = ["0", "1", "2", "3", "9", "a", "n", "y", "-", "+", "NA", "oui", "Pre", "陽性", "=1+1"]
    for _ in range(100):
        field = rng.choice(ROTTERDAM.fields)
        levels = [*field.levels, None]
        coding = dict(zip(rng.sample(codes, len(levels)), levels, strict=True))
        cells = rng.choices(list(coding), k=8)
        other = {"grade": "3"} if field.name != "grade" else {"age": "50"}
        rows = [[*other, field.name], *([*other.values(), cell] for cell in cells)]
        reading = read(as_csv(rows), values={field.name: coding})
        assert [record.values[field.name] for record in reading.records] == [
            coding[c] for c in cells
        ]


@pytest.mark.parametrize(
    ("cells", "mapped", "expected"),
    [
        ("1|2", {"2": "Post"}, [UNREAD, "Post"]),
        ("1|2", {"1": "Pre"}, ["Pre", UNREAD]),
        ("0|1", {"1": "Pre"}, [UNREAD, "Pre"]),
        ("0|1|9", {"9": None}, ["Pre", "Post", None]),
        ("avant|AVANT|Post", {"Avant": "premenopausal"}, ["Pre", "Pre", "Post"]),
    ],
)
def test_a_partly_mapped_column_keeps_its_usual_codes_only_if_they_still_hold(
    cells, mapped, expected
):
    assert read_cells("meno", cells.split("|"), values={"meno": mapped}) == expected


@pytest.mark.parametrize(
    ("name", "unit", "cells", "expected"),
    [
        ("size", "cm", "6|1.5|12 mm", [LARGE, SMALL, SMALL]),
        ("size", "millimetres", "6|1.5", [SMALL, SMALL]),
        ("er", "Allred", "0|8", [NEGATIVE, POSITIVE]),
        ("er", "fmol/mg", "0|1", [NEGATIVE, NEGATIVE]),
        ("er", "%", "0.9|0.5", [NEGATIVE, NEGATIVE]),
        ("er", "fraction", "0.9|0.005|0.05|>70%", [POSITIVE, NEGATIVE, None, POSITIVE]),
    ],
)
def test_a_stated_unit_applies_to_every_number_without_its_own(name, unit, cells, expected):
    assert read_cells(name, cells.split("|"), units={name: unit}) == expected


def test_a_mapped_value_outranks_a_stated_unit():
    decisions = {"units": {"er": "fraction"}, "values": {"er": {"0.99": None}}}
    assert read_cells("er", ["0.99", "0.9"], **decisions) == [None, POSITIVE]


def test_unread_values_have_counts_causes_and_the_units_that_would_settle_them():
    size, grade = read("size,grade\n3,hoch\n6,hoch\n6,3").unread
    assert [(value.text, value.count) for value in size.values] == [("6", 2), ("3", 1)]
    assert "could be in cm or mm" in size.values[0].cause
    assert (size.units, grade.units) == (("mm", "cm"), ())
    assert read("size\n999").unread[0].units == ()


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ({"values": {"weight": {"1": "2"}}}, "no field “weight”"),
        ({"values": {"meno": {"1": "Mid"}}}, "no level “Mid”. Map a value to Pre, Post or unknown"),
        ({"units": {"size": "inches"}}, "It takes mm or cm"),
        ({"units": {"size": "fraction"}}, "It takes mm or cm"),
        ({"units": {"meno": "cm"}}, "It has no unit"),
        ({"id_column": "MRN"}, "no column “MRN”"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused(decisions, message):
    with pytest.raises(Refusal, match=message):
        read("age,meno,size\n50,1,20", **decisions)


def test_the_id_column_can_be_chosen_or_switched_off():
    text = "id,Fall,age\n1,A-7,50"
    ids = [read(text, id_column=header).records[0].id for header in (None, "Fall", "")]
    assert ids == ["1", "A-7", "Patient 1"]


def test_a_match_for_an_absent_header_is_reported_and_claims_no_field():
    reading = read("age,nodes\n50,2", matches={"Lymphknoten": "nodes"})
    assert reading.records[0].values["nodes"] == "1–3"
    assert "“Lymphknoten”" in reading.notices[0]


def test_later_decisions_override_earlier_ones():
    saved = ImportMapping(matches={"a": "er"}, values={"meno": {"1": "Pre", "2": "Pre"}}, sheet="x")
    merged = saved.merge(ImportMapping(matches={"b": "er"}, values={"meno": {"2": "Post"}}))
    values = {"meno": {"1": "Pre", "2": "Post"}}
    assert merged == ImportMapping(matches={"b": "er"}, values=values, sheet="x")


def test_a_refused_file_still_has_a_report():
    data = b"age,ER status,ER IHC\n50,pos,pos"
    report = inspect_file(data, "a.csv", PATIENT_LIST, ROTTERDAM, ImportMapping())
    assert report.conflicts == {"er": ["ER status", "ER IHC"]}
    assert hash_headers(report.headers) == hash_headers(["ER_IHC", "Age", "er status"])
    assert hash_headers(report.headers) != hash_headers(["age", "ER status"])


def test_a_redcap_dictionary_gives_labels_units_and_scope():
    dictionary = read_dictionary(REDCAP_DICTIONARY.encode(), "dictionary.csv")
    reading = read(REDCAP_EXPORT, dictionary=dictionary)
    assert [(record.id, record.values) for record in reading.records] == [("007", LEVELS)]
    assert [(refusal.id, refusal.out_of_scope) for refusal in reading.refused] == [("008", True)]


def test_a_redcap_checkbox_can_exclude_a_patient():
    row = ["tx", "baseline", "checkbox", "Treatment", "1, Surgery | 2, Neoadjuvant therapy", ""]
    dictionary = read_dictionary((REDCAP_DICTIONARY + as_csv([row])).encode(), "dictionary.csv")
    reading = read("record_id,nodes,tx___1,tx___2\na,2,1,0\nb,2,1,1", dictionary=dictionary)
    assert [record.id for record in reading.records] == ["a"]
    assert [(refusal.id, refusal.out_of_scope) for refusal in reading.refused] == [("b", True)]


def test_another_file_is_not_taken_for_a_dictionary():
    with pytest.raises(Refusal, match="not a REDCap data dictionary"):
        read_dictionary(REDCAP_EXPORT.encode(), "export.csv")
