import csv
import io

import openpyxl
from hypothesis import example, given, settings
from hypothesis import strategies as st

from explainers.spreadsheets import csv_file, workbook_file

TEXTS = st.text("=+-@{}1a\",'\n\t <é", min_size=1, max_size=8)


@given(TEXTS)
@example("=1+1")
def test_no_csv_text_starts_a_formula_and_numbers_stay_numbers(text):
    [[written, number]] = csv.reader(io.StringIO(csv_file([[text, -0.5]]).decode("utf-8-sig")))
    assert written in (text, f"'{text}")
    assert not written.lstrip().startswith(("=", "+", "-", "@"))
    assert number == "-0.5"


@settings(max_examples=15)
@given(TEXTS)
@example("=1+1")
@example("{=1+1}")
@example("https://example.org")
@example("007")
@example("<r><t>a</t></r>")
def test_workbook_text_stays_text(text):
    sheet = openpyxl.load_workbook(io.BytesIO(workbook_file({"A": [["h"], [text]]}))).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["A2"].hyperlink) == (text, "s", None)


def test_a_workbook_keeps_every_cell_whatever_its_header():
    rows = [["a", "a"], [1, 2.5, "x", "y"], [], ["z" * 40_000]]
    book = openpyxl.load_workbook(io.BytesIO(workbook_file({"Ragged": rows, "Empty": [["h"]]})))
    header, *body = book["Ragged"].values
    assert header == ("a", "a", None, None)
    assert body == [(1, 2.5, "x", "y"), (None,) * 4, ("z" * 32_767, None, None, None)]
    assert list(book["Empty"].values) == [("h",)]


def test_equal_numbers_of_other_types_are_written_as_they_are():
    assert csv_file([[1, 1.0, None, "1"]]).decode("utf-8-sig") == "1,1.0,,1\r\n"
