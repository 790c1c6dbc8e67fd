"""A column's coding is decided from the whole column. All patients are synthetic."""

import random

import pytest

from explainers.cohorts.cohort import read_cohort
from explainers.cohorts.mapping import UnreadValuesError
from explainers.cohorts.schema import Endpoint
from tests.cohorts.helpers import ROTTERDAM, as_csv, prepare, read, simulated

UNREAD = "unread"
NEGATIVE, POSITIVE = "Negative", "Positive"
SMALL, MEDIUM, LARGE = "≤20 mm", "21–50 mm", ">50 mm"


def read_cells(header, cells, **decisions):
    """Return the level of each cell of one column: None if unknown, UNREAD if refused."""
    reading = read(as_csv([["age", header], *([50, cell] for cell in cells)]), **decisions)
    name = dict(reading.columns)[header]
    levels = {record.row: record.values[name] for record in reading.records}
    return [levels.get(row, UNREAD) for row in range(2, len(cells) + 2)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("meno", "1|2|1"),
        ("meno", "0|1|2"),
        ("meno", "1.0|2.0"),
        ("meno", "j|n"),
        ("grade", "0|1|2"),
        ("grade", "1|2|3|9"),
        ("er", "0|1|2"),
        ("er", "0|3|8"),
        ("er", "0|1+|3+"),
        ("er", "0|1|99"),
        ("er", "010|020"),
        ("er (%)", "0.9|0.05|1"),
        ("size", "6"),
        ("size", "3|6|12"),
        ("size", "2.5|3|1.8|4.1|15"),
    ],
)
def test_a_column_that_fits_no_known_coding_is_unread_as_a_whole(header, cells):
    assert set(read_cells(header, cells.split("|"))) == {UNREAD}


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("meno", "0|1|NA", ["Pre", "Post", None]),
        ("meno", "Pre|Psot|Post", ["Pre", UNREAD, "Post"]),
        ("grade", "I|III|X", ["1–2", "3", UNREAD]),
        ("er", "1|0|?|1.0", [POSITIVE, NEGATIVE, None, POSITIVE]),
        ("er", "0|4|85", [NEGATIVE, UNREAD, POSITIVE]),
        ("er", "0.9|0.4|>70%", [UNREAD, UNREAD, POSITIVE]),
        ("er (%)", "0.5|90|40", [NEGATIVE, POSITIVE, POSITIVE]),
        ("er (fmol/mg)", "0|1", [NEGATIVE, NEGATIVE]),
        ("ER Allred score", "0|2|7|8", [NEGATIVE, NEGATIVE, POSITIVE, POSITIVE]),
        ("size", "6|18|32", [SMALL, SMALL, MEDIUM]),
        ("size", "2.5 cm|3", [MEDIUM, UNREAD]),
        ("size (mm)", "6", [SMALL]),
        ("size (cm)", "6", [LARGE]),
        ("nodes", "2|98|0", ["1–3", UNREAD, "0"]),
    ],
)
def test_a_cell_is_read_where_its_column_leaves_one_meaning(header, cells, expected):
    assert read_cells(header, cells.split("|")) == expected


def test_a_receptor_of_1_beside_a_measured_one_is_not_a_code():
    assert [refusal.column for refusal in read("pgr,er\n1,145").refused] == ["pgr"]


def test_values_in_the_thousands_settle_a_receptors_unit():
    cells = [4, *range(400, 2400, 200)]
    assert read_cells("er", cells) == [NEGATIVE] + [POSITIVE] * 10


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("meno", "Pre (regular cycles)", "Pre"),
        ("meno", "Post (no periods since 2019)", "Post"),
        ("meno", "No (data)", UNREAD),
        ("meno", "Post (?)", UNREAD),
        ("grade", "G3 - poorly differentiated", "3"),
        ("grade", "2 (moderately differentiated)", "1–2"),
        ("grade", "Grade 2; Grade 3", UNREAD),
        ("grade", "II (focally III)", UNREAD),
        ("nodes", "pN2a (6/19)", "4–9"),
        ("nodes", "pN1 (6/19)", UNREAD),
        ("nodes", "12 (3 positive)", UNREAD),
        ("nodes", "2; 3", UNREAD),
        ("nodes", "pNO", "0"),
        ("nodes", "none", UNREAD),
        *(("nodes", category, UNREAD) for category in ("pN1b", "N2b", "pN3b", "pN3c")),
        ("nodes", "pN3a", "10+"),
        ("size", "pT2 (25 mm)", MEDIUM),
        ("size", "18 (cm)", UNREAD),
        ("er", "Positive (95%, strong)", POSITIVE),
        ("er", "80% moderate", POSITIVE),
        ("er", "Negative (90%)", UNREAD),
        ("er", "Allred 8/8", POSITIVE),
        ("er", "7/8", POSITIVE),
        ("er", "Allred score: 0", NEGATIVE),
        ("er", "Allred 9", UNREAD),
        ("er", "H-score 240", POSITIVE),
        *(("er", code, None) for code in (".b", ".Z", "._", "#NULL!")),
    ],
)
def test_a_cell_with_a_gloss_a_category_or_a_score(header, cell, expected):
    assert read_cells(header, [cell]) == [expected]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *(("er", cell) for cell in ("5%", "1-9%", "Positive (3%)", "Allred 3/8", "equivocal")),
        ("meno", "Peri (irregular for 8 months)"),
    ],
)
def test_a_true_result_without_a_level_is_omitted_for_that_patient(name, cell):
    reading = read(as_csv([["age", name], [50, cell], [50, ""]]))
    affected, unaffected = reading.records
    assert affected.values == unaffected.values
    assert f"“{cell}”" in affected.omitted[name]
    assert unaffected.omitted == {}
    assert "is not used for 1 patient" in reading.notices[0]


def test_the_order_of_rows_never_changes_how_a_cell_is_read():
    rng = random.Random(0)
    pool = ["0", "1", "2", "3", "8", "0.9", "25", "99", "5%", "90%", "pos", "-", "n", "j", "2 cm"]
    for _ in range(100):
        header, cells = rng.choice(["meno", "size", "grade", "er"]), rng.sample(pool, 4)
        assert read_cells(header, cells) == read_cells(header, cells[::-1])[::-1]


def test_missing_codes_are_unknown_in_an_inferred_schema():
    frame = simulated().astype(str)
    frame.loc[:29, "grade"] = [".a", ".M", "#NULL!"] * 10
    _, cohort = prepare(frame)
    assert cohort.schema.field("grade").levels == ("1", "2", "3")
    assert cohort.X["grade"].isna().sum() == 30
    assert any("“.a”, “.M” and “#NULL!” as unknown" in notice for notice in cohort.notices)


def test_an_inferred_category_takes_no_remark():
    frame = simulated().assign(surgery=["Mastectomy", "Excision"] * 200)
    proposal, _ = prepare(frame)
    assert read("age,surgery\n50,Mastectomy (partial)", proposal.schema).records == []


def test_a_refused_cohort_lists_its_unread_values_with_counts():
    rows = [["meno", "relapse"], *([1 + (index % 4 > 0), index % 2] for index in range(40))]
    with pytest.raises(UnreadValuesError) as refusal:
        read_cohort(as_csv(rows).encode(), "cohort.csv", ROTTERDAM, Endpoint(column="relapse"))
    (column,) = refusal.value.unread
    assert [(value.text, value.count) for value in column.values] == [("2", 30), ("1", 10)]
    assert column.units == ()


def test_a_99_among_receptor_words_is_not_a_measurement():
    reading = read("age,er\n50,Positive\n50,Negative\n50,99")
    assert [refusal.row for refusal in reading.refused] == [4]
    assert not read("age,er\n50,Negative\n50,99\n50,70").refused
