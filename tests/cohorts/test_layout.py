"""Text files with legends, ditto marks, no header or a legacy encoding."""

import pytest

from explainers.errors import Refusal
from tests.cohorts.helpers import HEADER, ROW, get_rows, is_the_patient, read, read_cells
from tests.cohorts.test_formats import workbook


@pytest.mark.parametrize("delimiter", [",", ";", "\t", ", "])
@pytest.mark.parametrize("mark", ['"', '""""', "〃", "''", "ditto"])
@pytest.mark.parametrize("marked_count", [1, 2, 3])
def test_ditto_marks_repeat_the_value_above(delimiter, mark, marked_count):
    rows = [["id", "age", "ward", "note"], ["A", "61", "North", "seen"]]
    rows += [[f"B{index}", "44", mark, mark] for index in range(marked_count)]
    table = read_cells("\r\n".join(map(delimiter.join, rows)))
    assert get_rows(table)[1:] == [[f"B{i}", "44", "North", "seen"] for i in range(marked_count)]
    assert "ditto marks" in table.notices[0]


def test_ditto_marks_in_the_last_column_do_not_enclose_a_patient():
    reading = read(f'{HEADER},note\n{ROW},seen\n{ROW},"\n{ROW},"\n{ROW},new\n')
    assert is_the_patient(reading, count=4)


@pytest.mark.parametrize("note", ["\nsecond line", "first line\n", ",", ", and, so", "a,\n,b"])
def test_a_quoted_cell_may_start_or_end_with_a_separator(note):
    table = read_cells(f'id,age,ward,note\nA,61,North,"{note}"\nB,44,South,none\n')
    assert get_rows(table) == [["A", "61", "North", note.strip()], ["B", "44", "South", "none"]]


def test_two_stray_quotes_that_enclose_a_row_are_refused():
    with pytest.raises(Refusal, match="Row 2, column 3: a quotation mark"):
        read_cells('id,age,note,ward\nA,61,"urgent,N\nB,44,ok,N\nC,50,scar 2",S\n')


@pytest.mark.parametrize(
    "text",
    [
        "61,30,2.5,alive\n47,12,8.1,dead\n70,44,0.4,alive\n",
        "Ward list\nP1;61;Post;2,5\nP2;47;Pre;1,8\n",
        "yes,left,low\nno,left,high\nyes,right,low\n",
        "P1,46,Pre,32,3,5,pos,pos\n",
    ],
)
def test_a_table_without_a_header_is_refused(text):
    for read_file in (read_cells, read):
        with pytest.raises(Refusal, match="holds data, not column names"):
            read_file(text)


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n1,5,2\n0,3,1\n",
        "sample,7157,2064,class\nA,0.5,1.5,x\nB,0.7,2.5,y\n",
        "age,1,5\n61,1,0\n47,0,1\n",
        "side,site\nleft,upper\nside,site\nright,lower\n",
    ],
)
def test_numeric_or_repeated_column_names_are_a_header(text):
    table = read_cells(text)
    assert (",".join(table.headers), len(table.rows)) == (text.partition("\n")[0], 2)


@pytest.mark.parametrize(
    ("legend", "row"),
    [
        (",years,0=pre 1=post,mm,1-3,count,pos/neg,pos/neg", "007,46,0,32,3,5,pos,pos"),
        ("code,in years,pre/post,largest in cm,1 to 3,how many,,", "007,46,Pre,3.2,3,5,pos,pos"),
        (',,"1 = pre, 0 = post",,,,"1: neg; 2: pos",1=neg/2=pos', "007,46,1,32,3,5,2,2"),
        (",years,(1=pre 2=post),cm,,,%,%", "007,46,1,3.2,3,5,80,90"),
    ],
)
def test_a_legend_row_is_applied_and_is_not_a_patient(legend, row):
    reading = read(f"{HEADER}\n{legend}\n{row}\n{row}")
    assert is_the_patient(reading, count=2)
    assert "Row 2 is a legend" in reading.notices[0]


def test_a_legends_missing_value_code_is_unknown():
    reading = read("age,size\nyears,999=unknown\n46,999\n46,32")
    assert [record.values["size"] for record in reading.records] == [None, "21–50 mm"]


@pytest.mark.parametrize(
    "row", ["A,40-49,Pre,pT2,G3,pN2,pos,pos", "A,n/a,Post,[Not Available],high,NX,+,+"]
)
def test_a_first_patient_without_numbers_is_not_a_legend(row):
    assert [record.id for record in read(f"{HEADER}\n{row}\n{ROW}").records] == ["A", "007"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (HEADER, HEADER.removeprefix("id")),
        (HEADER, HEADER.replace("grade", "")),
        (HEADER, HEADER.upper()),
    ],
)
def test_a_repeated_header_may_omit_a_name_or_change_case(first, second):
    assert is_the_patient(read(f"{first}\n{ROW}\n{second}\n{ROW}"), count=2)


def test_a_repeated_header_may_name_the_unnamed_column():
    assert is_the_patient(read(f",{HEADER}\n1,{ROW}\nrow,{HEADER}\n2,{ROW}"), count=2)


@pytest.mark.parametrize(
    ("encoding", "name"), [("gbk", "患者张三 乳腺癌"), ("shift_jis", "患者の山田さん")]
)
def test_a_legacy_encoding_is_detected_and_named(encoding, name):
    table = read_cells(f"id,age\n{name},46\n".encode(encoding))
    assert table.columns[0] == (name,)
    assert name.encode(encoding).decode(table.encoding) == name
    assert table.encoding in table.notices[0]


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Hélène"), ("cp1250", "Hélčne")])
def test_a_specified_encoding_overrides_detection(encoding, name):
    table = read_cells(b"id,age\nH\xe9l\xe8ne,46\n", encoding=encoding)
    assert (table.columns[0], table.encoding) == ((name,), encoding)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "utf-8-sig", "utf-16"])
def test_unicode_needs_no_notice(encoding):
    table = read_cells("id,age\nZoë,46\n".encode(encoding, "ignore"))
    assert (table.headers, table.encoding, table.notices) == (["id", "age"], None, [])


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-8", "Line 2 .* not valid utf-8"), ("klingon", "not a text"), ("zlib", "not a text")],
)
def test_a_wrong_encoding_is_refused(encoding, cause):
    with pytest.raises(Refusal, match=cause):
        read_cells(b"id,age\nH\xe9l\xe8ne,46\n", encoding=encoding)


@pytest.mark.parametrize(
    "data",
    [
        "id,age\nZoe\u0308,46\n",
        "id,age\nZoë\0\0,46\n" + "A,50\n" * 100,
        '[{"id": "Zoe\\u0308", "age": 46}]',
        workbook(list=[["id", "age"], ["Zoe\u0308", 46]]),
    ],
    ids=["decomposed", "NUL padding", "JSON escape", "workbook"],
)
def test_equivalent_text_gives_the_same_id(data):
    assert read(data).records[0].id == "Zoë"
