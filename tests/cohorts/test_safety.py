"""Limits, and the promise that any input gives records or a plain refusal."""

import io
import json
import zipfile
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers.cohorts.files.limits import MOST_BYTES
from explainers.cohorts.preparation import read_cohort_table
from explainers.errors import Refusal
from tests.cohorts.helpers import HEADER, PATIENT, ROTTERDAM, ROW, as_csv, read
from tests.cohorts.test_fhir import bundle, observation
from tests.cohorts.test_formats import ods, workbook


def test_the_limit_on_patients_is_exact():
    assert len(read("Title\nage\n" + "46\n" * 10_000).records) == 10_000
    with pytest.raises(Refusal, match="more than 10,000 rows"):
        read("age\n" + "46\n" * 10_001)


def test_the_limit_on_a_cohort_is_exact():
    assert len(read_cohort_table(b"age\n" + b"46\n" * 200_000, "file").rows) == 200_000
    with pytest.raises(Refusal, match="more than 200,000 rows"):
        read_cohort_table(b"age\n" + b"46\n" * 200_001, "file")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: bytes(MOST_BYTES + 1), "over 50 MB"),
        (lambda: "age" + "," * 30_000 + "\n46", "25,000 columns"),
        (lambda: "age" + ",x" * 20_000 + "\n46" * 2_000, "30,000,000 cells"),
        (lambda: "age\n" + "4" * 200_000, "long cell"),
        (lambda: "[" * 100_000 + "]" * 100_000, "nested too deeply"),
        (lambda: '{"a":' * 50 + "1" + "}" * 50, "nested too deeply"),
        (lambda: "[" + "{}," * 1_000_000 + "{}]", "1,000,000 objects"),
        (lambda: json.dumps([{"age": 46}] * 10_001), "10,000 rows"),
    ],
)
def test_oversized_text_is_refused(make, cause):
    with pytest.raises(Refusal, match=cause):
        read(make())


def with_sheet(write):
    original = zipfile.ZipFile(io.BytesIO(workbook(list=[["age"], [46]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in original.namelist():
            with copy.open(name, "w") as part:
                content = original.read(name)
                write(part, content) if name.endswith("sheet1.xml") else part.write(content)
    return file.getvalue()


def test_a_workbook_that_inflates_is_refused():
    def inflate(part, content):
        part.write(content)
        for _ in range(401):
            part.write(b" " * 2**20)

    with pytest.raises(Refusal, match="unpacks to far more"):
        read(with_sheet(inflate))


def test_a_workbook_with_one_cell_in_the_far_corner_cannot_exhaust_memory():
    corner = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    reading = read(with_sheet(lambda part, xml: part.write(xml.replace(b"</sheetData>", corner))))
    assert [record.values["age"] for record in reading.records] == ["40–49"]


def test_an_ods_that_repeats_a_cell_without_end_is_refused():
    with pytest.raises(Refusal):
        read(
            ods(
                '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
                'table:number-columns-repeated="16000" office:value-type="float" '
                'office:value="1"/></table:table-row>'
            )
        )


def test_parquet_with_too_many_rows_is_refused():
    pl.select(age=pl.repeat(46, 1_000_000)).write_parquet(file := io.BytesIO())
    with pytest.raises(Refusal, match="more than 10,000 rows"):
        read(file.getvalue())


@pytest.mark.parametrize(
    "start", [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"$FL2", b"<stata_dta>"]
)
def test_a_damaged_binary_file_is_refused(start):
    with pytest.raises(Refusal, match="damaged"):
        read(start + bytes(600))


def gives_levels_or_a_refusal(data):
    with suppress(Refusal):
        reading = read(data)
        assert reading.records or reading.refused
        for record in reading.records:
            assert all(record.values[f.name] in (*f.levels, None) for f in ROTTERDAM.fields)
        repr(reading).encode()


TRICKY = st.sampled_from(
    [*PATIENT, *PATIENT.values(), "", "#", "# x", "Total", "Field", "cm", "%", "---", "CDE_ID:1"]
) | st.text('0123456789.,-+<>=/e% "\n#cmTN', max_size=8)
KEYS = st.sampled_from([*PATIENT, "value", "unit", "patients", "columns", "data", "0", "\ud800"])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | TRICKY | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=200)
@given(st.binary(max_size=60), st.integers(0, 60))
def test_any_bytes_spliced_into_a_file(noise, place):
    clean = f"{HEADER}\n{ROW}".encode()
    gives_levels_or_a_refusal(clean[:place] + noise + clean[place:])


@settings(max_examples=300)
@given(st.lists(st.lists(TRICKY, max_size=5), max_size=6), st.sampled_from(",;\t"))
def test_any_table(rows, delimiter):
    gives_levels_or_a_refusal(as_csv(rows, delimiter))


@settings(max_examples=200)
@given(JSON)
def test_any_json(document):
    gives_levels_or_a_refusal(json.dumps(document))


@given(
    st.sampled_from(
        [
            "valueQuantity",
            "valueString",
            "component",
            "meta",
            "subject",
            "category",
            "effectiveDateTime",
            "extension",
        ]
    ),
    JSON,
    TRICKY,
)
def test_any_fhir_element(element, value, born):
    gives_levels_or_a_refusal(bundle(observation("21889-1", **{element: value}), born=born))
