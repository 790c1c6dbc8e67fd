"""A workbook is read as it is displayed."""

import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt

from explainers.cohorts.files.workbooks.number_formats import format_number
from explainers.errors import Refusal
from tests.cohorts.helpers import get_rows, is_the_patient, read, read_cells
from tests.cohorts.test_formats import TYPED, ods, workbook

NAMES, VALUES = list(TYPED), list(TYPED.values())


def edit_sheet(rows, edit):
    book = openpyxl.load_workbook(io.BytesIO(workbook(list=rows)))
    edit(book["list"])
    book.save(file := io.BytesIO())
    return file.getvalue()


def edit_xml(data, edit):
    source = zipfile.ZipFile(io.BytesIO(data))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            copy.writestr(name, edit(content) if name.endswith("sheet1.xml") else content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("number", "code", "expected"),
    [
        (6, '0 "cm"', "6 cm"),
        (2.04, r"0.0\ \c\m", "2.04 cm"),
        (6, 'General" cm"', "6 cm"),
        (6, "#,##0.0 [$cm-407]", "6 cm"),
        (0.9, "0%", "90%"),
        (0.07, "0.00%", "7%"),
        (90, r"0\%", "90%"),
        (2, '"pT"0', "pT2"),
        (7, "000", "007"),
        (1, '[=1]"Pre";[=2]"Post";General', "Pre"),
        (3, '[=1]"Pre";[=2]"Post";General', "3"),
        (0, '"yes";;"no"', "no"),
        (-5, "#,##0;[Red](#,##0)", "-5"),
        (0, '_("$"* #,##0_);_("$"* (#,##0);_("$"* "-"_);_(@_)', "0"),
        (1500, "0.00E+00", "1500"),
        (1.5, "# ?/?", "1.5"),
        (45000, "yyyy-mm-dd", "45000"),
    ],
)
def test_number_formats(number, code, expected):
    assert format_number(number, code) == expected


def format_and_hide(sheet):
    sheet["B2"].number_format = sheet["B4"].number_format = '0.0 "cm"'
    sheet["C2"].number_format = "0%"
    sheet.merge_cells("C2:C4")
    sheet.row_dimensions[3].hidden = True
    sheet.column_dimensions["D"].hidden = True


STYLED_ROWS = [
    ["id", "size", "er", "old"],
    ["A", 6, 0.9, 1],
    ["B", 7, None, 2],
    ["C", 2.5, None, 3],
]


def assert_styles_applied(data):
    table = read_cells(data)
    assert (table.headers, table.rows) == (["id", "size", "er"], [2, 4])
    assert get_rows(table) == [["A", "6 cm", "90%"], ["C", "2.5 cm", "90%"]]
    assert table.notices == [
        "Skipped as hidden or filtered: row 3.",
        "Skipped as hidden: column D.",
    ]


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda xml: xml,
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: re.sub(rb'<c (r="\w+") ([^>/]*)', rb"<c \2 \1", xml),
        lambda xml: re.sub(rb' r="[AB]?\d"', b"", xml),
    ],
    ids=["usual", "namespace prefix", "reference last", "implicit references"],
)
def test_xlsx_formats_merges_and_hidden_cells(rewrite):
    assert_styles_applied(edit_xml(edit_sheet(STYLED_ROWS, format_and_hide), rewrite))


def test_xls_formats_merges_and_hidden_cells():
    book = xlwt.Workbook()
    sheet = book.add_sheet("list")
    styles = [xlwt.easyxf(num_format_str=code) for code in ("General", '0.0 "cm"', "0%", "0")]
    for row, cells in enumerate(STYLED_ROWS):
        for column, cell in enumerate(cells):
            if cell is not None:
                sheet.write(row, column, cell, styles[column])
    sheet.merged_ranges.append((1, 3, 2, 2))
    sheet.row(2).hidden = sheet.col(3).hidden = True
    book.save(file := io.BytesIO())
    assert_styles_applied(file.getvalue())


def create_ods_cell(text, value=None, value_type="float", attributes=""):
    typed = f'"{value_type}" office:value="{value}"' if value else '"string"'
    return (
        f"<table:table-cell office:value-type={typed} {attributes}>"
        f"<text:p>{text}</text:p></table:table-cell>"
    )


def create_ods_row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def test_ods_formats_merges_and_hidden_cells():
    cell, covered, hidden = (
        create_ods_cell,
        "<table:covered-table-cell/>",
        'table:visibility="filter"',
    )
    merged = cell("90,0 %", 0.9, "percentage", 'table:number-rows-spanned="3"')
    xml = (
        '<table:table-column table:number-columns-repeated="3"/>'
        '<table:table-column table:visibility="collapse"/>'
        + create_ods_row(*map(cell, STYLED_ROWS[0]))
        + create_ods_row(cell("A"), cell("6,0<text:s/>cm", 6), merged, cell("1", 1))
        + create_ods_row(cell("B"), cell("7,0 cm", 7), covered, attributes=hidden)
        + create_ods_row(cell("C"), cell("2,5 cm", 2.5), covered)
        + create_ods_row("<table:table-cell/>", attributes='table:number-rows-repeated="1000000"')
    )
    assert_styles_applied(ods(xml))


def test_displayed_units_and_percentages_give_the_right_levels():
    (first, _) = read(edit_sheet(STYLED_ROWS, format_and_hide)).records
    assert (first.values["size"], first.values["er"]) == (">50 mm", "Positive")


def test_merged_titles_and_group_headers_are_not_patients():
    rows = [
        ["Tumour board", None, "May list"],
        ["id", "age", "Receptors"],
        [None, None, "pgr", "er"],
        ["A", 46, "neg", "pos"],
        ["B", 61, "pos"],
        ["Checked twice"],
    ]

    def merge_cells(sheet):
        for cells in ("A1:B1", "C1:D1", "A2:A3", "B2:B3", "C2:D2", "C5:D5", "A6:D6"):
            sheet.merge_cells(cells)

    data = edit_sheet(rows, merge_cells)
    table = read_cells(data)
    assert table.headers == ["id", "age", "pgr", "er"]
    assert get_rows(table) == [["A", "46", "neg", "pos"], ["B", "61", "pos", "pos"]]
    assert [record.values["er"] for record in read(data).records] == ["Positive", "Positive"]


def write_formulas(results):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["age", "nodes"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, 46)
            sheet.write_formula(row, 1, "=2+3", None, result)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        workbook(list=[["age", "nodes"], [46, "=2+3"]]),
        write_formulas([0]),
        ods(
            create_ods_row(create_ods_cell("age"), create_ods_cell("nodes"))
            + create_ods_row(create_ods_cell("46", 46), '<table:table-cell table:formula="=2+3"/>')
        ),
    ],
    ids=["no result", "placeholder", "ods"],
)
def test_an_uncalculated_formula_refuses_its_row_and_names_the_cell(data):
    reading = read(data)
    assert not reading.records
    assert str(reading.refused[0]).startswith("Row 2: Cell B2 (“nodes”) holds a formula")


def test_a_calculated_formula_is_its_result():
    assert [record.values["nodes"] for record in read(write_formulas([5, 0])).records] == [
        "4–9",
        "0",
    ]


def test_an_uncalculated_formula_in_another_column_refuses_nothing():
    reading = read(workbook(list=[[*NAMES, "bmi"], [*VALUES, "=70/3"]]))
    assert is_the_patient(reading)
    assert reading.notices == ["A formula has no saved result: cell I2."]


@pytest.mark.parametrize("reference", ["XFD1048576", "A900000", "XFD3", "AZ40"])
def test_a_stray_cell_changes_no_patient(reference):
    def add_stray_cell(sheet):
        sheet[reference] = "x"
        sheet["D2"], sheet["D2"].number_format = 3.2, '0.0 "cm"'

    assert is_the_patient(read(edit_sheet([NAMES, *[VALUES] * 70], add_stray_cell)), count=70)


def test_a_long_sheet_is_refused_only_if_it_is_the_list():
    data = workbook(log=[["event"], *[["opened"]] * 12_000], list=[NAMES, VALUES])
    assert is_the_patient(read(data))
    with pytest.raises(Refusal, match="“list”: The file has more than 10,000 rows"):
        read(workbook(list=[["age"], *[[46]] * 12_000], about=[["Read me"]]))


def test_a_list_on_two_sheets_is_read_whole():
    data = workbook(
        codebook=[["Field", "Meaning"], *([name, "see the protocol"] for name in NAMES)],
        May=[NAMES, VALUES],
        June=[["Ward list"], ["note", *NAMES[::-1]], ["new", *VALUES[::-1]]],
    )
    reading = read(data)
    assert is_the_patient(reading, count=2)
    assert [record.row for record in reading.records] == [2, 1003]
    assert (reading.sheets, reading.sheet) == (["codebook", "May", "June"], None)


def test_a_cohort_on_two_sheets_is_read_whole_or_by_sheet():
    data = workbook(a=[["x", "y"], [1, 2]], b=[["X", "Y"], [3, 4]], other=[["p", "q"], [5, 6]])
    assert get_rows(read_cells(data)) == [["1", "2"], ["3", "4"]]
    table = read_cells(data, sheet="b")
    assert (get_rows(table), table.sheet, table.notices) == ([["3", "4"]], "b", [])
    with pytest.raises(Refusal, match="no sheet “c”"):
        read_cells(data, sheet="c")


def test_one_patient_typed_downwards_on_each_sheet():
    assert is_the_patient(read(workbook(a=TYPED.items(), b=TYPED.items())), count=2)


def test_patients_under_different_headers_on_two_sheets_are_refused():
    data = workbook(a=[NAMES, VALUES], b=[["id", "age", "size (cm)"], ["008", 50, 2]])
    with pytest.raises(Refusal, match="“a” and “b” both hold patients"):
        read(data)


def test_a_sheet_of_drop_down_choices_is_not_a_list_of_patients():
    choices = [["meno", "grade"], ["Pre", 1], ["Post", 2]]
    assert is_the_patient(read(workbook(a=[NAMES, VALUES], lists=choices)))


def test_an_extract_of_the_same_patients_is_not_read_again():
    assert is_the_patient(read(workbook(a=[NAMES, VALUES], b=[NAMES[:6], VALUES[:6]])))


def test_a_list_that_continues_without_a_header_is_refused():
    with pytest.raises(Refusal, match="“b” has no header, and may continue"):
        read(workbook(a=[NAMES, VALUES], b=[VALUES, VALUES]))
    assert is_the_patient(read(workbook(a=[NAMES, VALUES], lookup=[[1, 2], [3, 4]])))
