"""Text files as they really arrive."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explainers.cohorts.headers import UnclearHeaders
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.records import NoKnownFields, read_records
from explainers.errors import Refusal
from tests.cohorts.helpers import HEADER, LEVELS, ROTTERDAM, ROW, as_csv, is_the_patient, read

CLEAN = f"{HEADER}\n{ROW}\n"
DOWNWARDS = "".join(f"{a},{b}\n" for a, b in zip(HEADER.split(","), ROW.split(","), strict=True))
SAME = {
    "carriage returns": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces around quotes": f'{HEADER}\n"007" , "46" ,0,32,3,5,210,145',
    "semicolons": "sep=;\nID;Age;Meno;Size (cm);Grade;Nodes;PgR;ER\n007;46;0;3,2;3;5;210,5;145,0",
    "commas in headers": "id;age;meno;size, cm;grade;nodes;PR, %;ER, %\n007;46;0;3,2;3;5;80;90",
    "titles": f"Board list,,,\n# exported today\n,,,,\n{HEADER}\n\n{ROW}\n,,,,\nEnd of list\n",
    "empty columns": f",,{HEADER},\n,,{ROW},",
    "total": f"{CLEAN}Total,46,0,32,3,5,210,145",
    "cBioPortal": f"#Patient Identifier,Age,Meno,Size\n#STRING,NUMBER\n#1,1\n{CLEAN}",
    "TCGA": f"{HEADER}\na,b,c,d,e,f,g,h\n{','.join(['CDE_ID:1'] * 8)}\n{ROW}",
    "labels under names": f"{HEADER}\nPatient ID,Age,Menopause,Tumour size,Grade,,PR,ER\n{ROW}",
    "row of units": f"{HEADER}\n-,years,-,cm,-,-,%,%\n007,46,0,3.2,3,5,80,90",
    "synonyms": "PATIENT_ID,Age at diagnosis,Menopausal status,tumorSize_mm,Tumor grade,"
    f"Positive lymph nodes,PR status,Estrogen receptor\n{ROW}",
    "values like headers": f"{HEADER}\n007,40-49,premenopausal,pT2,G3,pN2,PR+,ER+",
    "downwards": f"Field,Value\n{DOWNWARDS}",
    "downwards with colons": DOWNWARDS.replace(",", ": "),
    "downwards with units": "Field,Value,Unit\n"
    + DOWNWARDS.replace("\n", ",\n").replace("size,32,", "size,3.2,cm"),
    "markdown": f"```\n|{HEADER}|\n|{'---|' * 8}\n|{ROW}|\n```".replace(",", "|"),
}


@pytest.mark.parametrize("kind", SAME)
def test_a_messy_file_gives_the_clean_files_patient(kind):
    assert is_the_patient(read(SAME[kind]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1252"])
def test_encodings(encoding):
    text = f"name,{HEADER}\r\nMüller-Test,007,40–49,0,21–50 mm,3,4–9,210,145\r\n"
    assert is_the_patient(read(text.encode(encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
@pytest.mark.parametrize("text", ["čšž ČŠŽ", "węzły duży", "Größe ±1 µm é"])
def test_accented_letters_survive(encoding, text):
    # A few letters do not identify a code page, so the user specifies it.
    mapping = ImportMapping(encoding=encoding if encoding == "cp1250" else None)
    data = f"id,age\n{text},46\n".encode(encoding)
    assert read_records(data, "file", ROTTERDAM, mapping).records[0].id == text


@pytest.mark.parametrize("rows", [1, 1000])
@pytest.mark.parametrize(
    ("code_page", "words"),
    [
        ("cp1250", "število bezgavk, povečana velikost"),
        ("cp1250", "wielkość guza i węzły"),
        ("cp1251", "размер опухоли"),
        ("cp1252", "Größe ±1 µm, Östrogen"),
        ("cp1252", "tamaño del tumor en años"),
        ("cp1252", "dimensão e gânglios"),
        ("cp1252", "størrelse og østrogen"),
        ("cp1253", "μέγεθος όγκου"),
        ("cp1254", "yaş ve tümör büyüklüğü"),
    ],
)
def test_letters_survive(code_page, words, rows):
    text = "id;age\r\n" + "".join(f"{words} {row};46\r\n" for row in range(rows))
    for encoding in (code_page, "utf-8", "utf-8-sig", "utf-16", "utf-32"):
        assert read(text.encode(encoding)).records[0].id == f"{words} 0"


def test_utf8_that_is_rich_in_symbols_stays_utf8():
    reading = read("id,size\n" + "✓×,≤20 mm\n" * 30)
    assert {(record.id, record.values["size"]) for record in reading.records} == {("✓×", "≤20 mm")}


def test_a_repeated_header_is_skipped_but_a_reordered_one_is_refused():
    assert is_the_patient(read(CLEAN + CLEAN), count=2)
    with pytest.raises(Refusal, match="Row 3 starts a second table"):
        read(CLEAN + CLEAN.replace("age,meno,size", "size,meno,age"))


def test_ids_are_text_and_kept_apart():
    reading = read("id,age\n007,46\n07,46\n#7,46\nNA,46\n,46")
    assert [record.id for record in reading.records] == ["007", "07", "#7", "NA", "Patient 5"]


@pytest.mark.parametrize("header", ["Name", "Patient", "Patient name", "Notes", ""])
def test_no_other_column_becomes_the_id_or_is_kept(header):
    reading = read(f"{header},age,size\nSecret,46,32\nSecret,460,32\nSecret,46")
    assert [record.id for record in reading.records] == ["Patient 1"]
    assert "Secret" not in repr(reading)


def test_a_refused_row_names_its_row_and_column_and_stops_no_other():
    reading = read(f"Title\n{HEADER}\n\nA,460,0,32,3,98,210,145\n{ROW}")
    assert [(row.row, row.column, row.id) for row in reading.refused] == [
        (4, "age", "A"),
        (4, "nodes", "A"),
    ]
    assert [(record.row, record.values) for record in reading.records] == [(5, LEVELS)]


def test_typed_downwards_a_refusal_names_the_values_own_row():
    (refused,) = read(DOWNWARDS.replace("nodes,5", "nodes,98")).refused
    assert (refused.row, refused.column) == (6, "nodes")


@pytest.mark.parametrize("row", ["007,46,0,3,2,3,5,210,145", "007,46,32,3,5,210,145"])
def test_cells_that_may_have_slipped_are_refused(row):
    reading = read(f"{HEADER}\n{row}")
    assert not reading.records
    assert "wrong headers" in reading.refused[0].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (HEADER, "no patient"),
        (f'{HEADER}\n"008,46\n{ROW}', "Row 2 .* quotation mark"),
        (DOWNWARDS.replace("size,32", "size,3,2"), "Row 4 has more cells"),
        ("size,Tumour size (cm)\n32,3.2", "Two columns hold Tumour size"),
        ("%PDF-1.7", "is a PDF"),
        ("<html><table>", "HTML"),
    ],
)
def test_whole_files_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text)


def test_a_file_with_none_of_the_fields_offers_its_headers():
    with pytest.raises(NoKnownFields, match="age, meno, size") as refusal:
        read("Some title\nid,height,weight\n1,170,60")
    assert refusal.value.headers == ["id", "height", "weight"]


def test_a_patient_with_no_known_value_gets_no_prior_as_a_risk():
    reading = read("age,size\n?,NA\n46 years,")
    assert [row.row for row in reading.refused] == [2]
    assert [record.values["age"] for record in reading.records] == ["40–49"]


def test_missing_and_ignored_columns_are_reported():
    reading = read("age,ward,size (inches)\n46,B,2")
    assert reading.columns == [("age", "age"), ("ward", None), ("size (inches)", None)]
    assert reading.missing == ROTTERDAM.names[1:]


def test_the_users_matches_win_and_keep_the_headers_unit():
    text = "Alter;Durchmesser in cm;size;nodes\n46;3,2;5;1"
    matches = {"Alter": "age", "Durchmesser in cm": "size", "nodes": None}
    (record,) = read(text, matches=matches).records
    assert [record.values[name] for name in ("age", "size", "nodes")] == ["40–49", "21–50 mm", None]


def test_a_match_cannot_turn_inches_or_a_stage_into_millimetres():
    with pytest.raises(UnclearHeaders, match="in inches"):
        read("age,width (inches)\n46,2", matches={"width (inches)": "size"})
    reading = read("age,T stage\n46,2\n46,pT2", matches={"T stage": "size"})
    assert [row.row for row in reading.refused] == [2]
    assert reading.records[0].values["size"] == "21–50 mm"


def test_a_whole_number_among_likely_centimetres_is_asked_about_too():
    assert len(read("size\n3.2\n1.8\n3\n12").refused) == 4
    assert len(read("size\n3.2\n18\n8\n32").refused) == 1


def test_a_thousand_or_a_decimal_is_asked_about_unless_the_column_shows_which():
    (refused,) = read("age;pgr (fmol/mg)\n46;1.000").refused
    assert "could mean 1 or 1000" in refused.message
    assert read("age;pgr (fmol/mg)\n46;1.000\n46;0.5").records[0].values["pgr"] == "Negative"


def test_a_range_turned_into_a_date_is_mended_with_a_notice():
    reading = read("nodes\n9-Apr")
    assert reading.records[0].values["nodes"] == "4–9"
    assert "“9-Apr” as 4–9" in reading.notices[0]


def test_the_form_reads_what_the_file_did_and_refuses_what_it_did_not():
    size = ROTTERDAM.field("size")
    assert size.read(read("size (cm)\n3").records[0].entered["size"], typed=True) == "21–50 mm"
    with pytest.raises(Refusal):
        size.read(read("size\n3.2").refused[0].entered["size"], typed=True)


def test_an_outcome_respects_the_horizon_and_is_never_guessed():
    followed = read("age,recur,rtime,death\n46,1,400,0\n46,1,3000,0\n46,0,400,0\n46,0,400,1")
    assert [record.outcome for record in followed.records] == [True, False, None, False]
    named = read("age,outcome\n46,Recurrence\n46,no\n46,")
    assert [record.outcome for record in named.records] == [True, False, None]
    assert [record.outcome for record in read("age,class\n46,1\n46,2").records] == [None, None]


@given(
    patients=st.lists(
        st.tuples(*(st.sampled_from(field.levels) for field in ROTTERDAM.fields)),
        min_size=1,
        max_size=5,
    ),
    order=st.permutations(range(8)),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    name=st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=12),
    downwards=st.booleans(),
)
def test_any_layout_gives_the_levels_written(patients, order, delimiter, encoding, name, downwards):
    rows = [[*ROTTERDAM.names, "name"], *([*levels, f"Test {name}"] for levels in patients)]
    rows = [[row[place] for place in order] for row in rows]
    text = as_csv(zip(*rows, strict=True) if downwards else rows, delimiter)
    reading = read(text.encode(encoding))
    assert [tuple(record.values.values()) for record in reading.records] == patients
