"""SPSS, Stata and SAS files."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from explainers.errors import Refusal
from tests.cohorts.helpers import get_rows, is_the_patient, read, read_cells

PATIENT = {"id": "007", "age": 46, "meno": 0, "size": 32, "grade": 3, "nodes": 5}
PATIENT |= {"pgr": 210.5, "er": 145}
# Defines the format MENOF, with 1 as Pre and 2 as Post. ReadStat's C library wrote it.
CATALOG = gzip.decompress(Path(__file__).with_name("formats.sas7bcat.gz").read_bytes())


@pytest.fixture
def write_file(tmp_path):
    def write(format_name, rows, **options):
        getattr(pyreadstat, f"write_{format_name}")(pd.DataFrame(rows), tmp_path / "f", **options)
        return (tmp_path / "f").read_bytes()

    return write


def create_zip(*files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for index, data in enumerate(files):
            archive.writestr(f"export/{index}", data)
    return file.getvalue()


@pytest.mark.parametrize(
    ("format_name", "options"),
    [
        ("sav", {}),
        ("sav", {"compress": True}),
        ("por", {}),
        ("dta", {}),
        ("dta", {"version": 10}),
        ("sas7bdat", {}),
        ("xport", {"file_format_version": 5}),
        ("xport", {"file_format_version": 8}),
    ],
)
def test_each_format_gives_the_patient(write_file, format_name, options):
    reading = read(write_file(format_name, [PATIENT], **options))
    assert is_the_patient(reading)
    assert reading.notices == []


@pytest.mark.parametrize("format_name", ["sav", "dta"])
def test_value_labels_replace_codes(write_file, format_name):
    labels = {"meno": {1: "Premenopausal", 2: "Postmenopausal"}, "er": {1: "pos", 2: "neg"}}
    data = write_file(format_name, [PATIENT | {"meno": 1, "er": 1}], variable_value_labels=labels)
    reading = read(data)
    assert is_the_patient(reading)
    assert reading.notices == ["Read value labels instead of codes in “meno” and “er”."]


@pytest.mark.parametrize(
    ("format_name", "codes", "options"),
    [
        ("sav", [9, 55], {"missing_ranges": {"nodes": [9, {"lo": 50, "hi": 60}]}}),
        ("dta", ["a", "z"], {"missing_user_values": {"nodes": ["a", "z"]}}),
        ("sas7bdat", ["A", "M"], {"missing_user_values": {"nodes": ["A", "M"]}}),
    ],
)
def test_missing_value_codes_are_unknown(write_file, format_name, codes, options):
    columns = {"ward": ["a", "A", "M", "z"], "nodes": [5, *codes, np.nan]}
    table = read_cells(write_file(format_name, columns, **options))
    assert get_rows(table) == [["a", "5"], ["A", ""], ["M", ""], ["z", ""]]
    assert table.notices == ["Read the file's missing-value codes as unknown: 2 cells of “nodes”."]


def test_variable_labels_match_headers_and_give_units(write_file):
    labels = {"v1": "Age at diagnosis", "size": "Largest diameter in cm", "v2": "Grade"}
    row = {"v1": 46, "size": 6, "grade": 3, "v2": 1}
    (record,) = read(write_file("sav", [row], column_labels=labels)).records
    assert [record.values[name] for name in ("age", "size", "grade")] == ["40–49", ">50 mm", "3"]


def test_stata_floats_and_dates_are_read_as_displayed():
    frame = pd.DataFrame({"size": np.float32([2.1]), "day": pd.to_datetime(["2020-03-01"])})
    frame.to_stata(file := io.BytesIO(), write_index=False, convert_dates={"day": "td"})
    assert get_rows(read_cells(file.getvalue())) == [["2.1", "2020-03-01"]]


def test_sas_labels_come_from_a_catalog_in_the_same_zip(write_file):
    data = write_file("sas7bdat", [PATIENT | {"meno": 1}], variable_format={"meno": "MENOF"})
    assert is_the_patient(read(create_zip(b"Read me", CATALOG, data)))
    assert "“meno” as codes, without their SAS formats" in read_cells(data).notices[0]
    with pytest.raises(Refusal, match="only labels"):
        read(CATALOG)
    with pytest.raises(Refusal, match="holds 2 data sets"):
        read(create_zip(data, data))


@pytest.mark.parametrize("format_name", ["sav", "xport"])
def test_the_row_limit_applies(write_file, format_name):
    with pytest.raises(Refusal, match="more than 10,000 rows"):
        read(write_file(format_name, {"age": [46.0] * 10_001}))


@pytest.mark.parametrize("format_name", ["sav", "dta", "sas7bdat"])
def test_a_truncated_file_is_refused(write_file, format_name):
    data = write_file(format_name, [PATIENT] * 500)
    with pytest.raises(Refusal, match="damaged"):
        read(data[: len(data) * 3 // 4])


def test_a_variable_label_can_show_that_a_patient_is_outside_the_model(write_file):
    labels = {"column_labels": {"v9": "Sex"}, "variable_value_labels": {"v9": {1: "Male"}}}
    reading = read(write_file("sav", [PATIENT | {"v9": 1}], **labels))
    assert not reading.records
    assert "not for men" in reading.refused[0].message


def test_a_variable_label_with_a_scope_keyword_excludes_a_patient(write_file):
    labels = {"v9": "Received neoadjuvant chemotherapy"}
    data = write_file("sav", [PATIENT | {"v9": 0}, PATIENT | {"v9": 1}], column_labels=labels)
    reading = read(data)
    assert (len(reading.records), reading.refused[0].out_of_scope) == (1, True)


def test_a_value_label_that_starts_with_its_own_code(write_file):
    labels = {"meno": {1: "1. Premenopausal", 2: "2. Postmenopausal"}}
    data = write_file("dta", [PATIENT | {"meno": 1}], variable_value_labels=labels)
    assert is_the_patient(read(data))
