"""Workbooks, Parquet and JSON."""

import datetime
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

from explainers.errors import Refusal
from tests.cohorts.helpers import LEVELS, PATIENT, is_the_patient, read

TYPED = dict(PATIENT, age=46, meno=False, size=32.0, grade=3, nodes=5, pgr=210.5)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(list(row))
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(rows_xml):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" '
            f'xmlns:table="{space}:table:1.0" xmlns:text="{space}:text:1.0"><office:body>'
            f'<office:spreadsheet><table:table table:name="A">{rows_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def test_a_workbook_is_read_from_the_visible_sheet_with_the_patients():
    data = workbook(
        about=[["Read me"]],
        hidden=[PATIENT, dict(PATIENT, age=80).values()],
        list=[["Board"], [], [None, *TYPED], [None, *TYPED.values()]],
    )
    reading = read(data)
    assert is_the_patient(reading)
    assert reading.records[0].row == 4
    assert reading.notices == [
        "Read the sheet “list”, and not “about”.",
        "Skipped as hidden: sheet “hidden”.",
    ]


def test_a_workbooks_dates_and_errors():
    dated = read(workbook(list=[["nodes"], [datetime.date(2024, 4, 9)]]))
    assert [record.values["nodes"] for record in dated.records] == ["4–9"]
    faulty = read(workbook(list=[[], ["nodes"], ["#DIV/0!"]]))
    assert [(row.row, row.column) for row in faulty.refused] == [(3, "nodes")]


def test_the_old_excel_format():
    """The file has a title, then the patient's numbers, flag and text. xlwt wrote it."""
    reading = read(Path(__file__).with_name("patient.xls").read_bytes())
    assert is_the_patient(reading)
    assert reading.records[0].row == 4


def test_ods():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = ("".join(map(cell.format, row)) for row in (PATIENT, PATIENT.values()))
    assert is_the_patient(
        read(ods("".join(f"<table:table-row>{r}</table:table-row>" for r in rows)))
    )


def test_parquet():
    pl.DataFrame([TYPED | {"visits": [1, 2], "ward": None}]).write_parquet(file := io.BytesIO())
    assert is_the_patient(read(file.getvalue()))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TYPED),
        json.dumps({"exported": "today", "patients": [TYPED]}),
        json.dumps({"patient": TYPED}),
        json.dumps({"Test Name": TYPED}),
        json.dumps({name: [value] for name, value in TYPED.items()}),
        json.dumps([list(TYPED), list(TYPED.values())]),
        json.dumps({"patients": [{"id": "007", "values": LEVELS}], "refused": [{"row": 3}]}),
        json.dumps(TYPED | {"size": {"value": 3.2, "unit": "cm"}}),
        json.dumps(TYPED | {"mother": {"age": 80}, "visits": [{"age": 50}]}),
        *(pd.DataFrame([TYPED]).to_json(orient=o) for o in ("split", "index", "columns", "table")),
    ],
)
def test_json_in_its_usual_shapes(text):
    assert is_the_patient(read(text))


def test_json_lines():
    assert is_the_patient(read(f"{json.dumps(TYPED)}\n" * 3), count=3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"age": 46, "age": 80}', "“age” twice"),
        ('{"age": 46,\n}', "line 1: Illegal trailing comma"),
        ('{"age": 46,\n"size" 32}', "line 2"),
        ('{"age": [46, 50], "size": [32]}', "differ in length"),
        ('[{"age": 46}, 3]', "Item 2"),
        ("[]", "no patient"),
    ],
)
def test_faulty_json(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text)
