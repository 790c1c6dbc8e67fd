"""Imported answers in the layouts and spellings that coordinators use. All are made up."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.studies.files import export_file
from dashboard.studies.import_columns import AmbiguousColumns
from dashboard.studies.importing import import_study, read_table5
from dashboard.studies.ratings import AGREE, DISAGREE
from explainers.errors import Refusal
from explainers.spreadsheets import workbook_file
from tests.studies.test_files import said

TWO_RATERS = "rater,case,size,grade\nA,1,agree,disagree\nA,2,agree,agree\nB,1,disagree,agree\n"
FIRST_SHEET = "case,size,grade\n1,agree,disagree\n2,agree,agree\n"


def read_text(text, column_kind=None):
    return read_table5(text.encode(), "answers.csv", column_kind)


def read_workbook(sheets):
    rows = {name: csv.reader(io.StringIO(text)) for name, text in sheets.items()}
    return read_table5(workbook_file(rows), "answers.xlsx")


@pytest.mark.parametrize(
    "names",
    [
        ("Rater 1", "Rater 2"),
        ("reader_a", "reader_b"),
        ("Dr. North", "Prof South"),
        ("Expert1", "Expert2"),
    ],
)
def test_columns_headed_like_raters_are_raters(names):
    ratings = read_text(f"case,{','.join(names)}\n1,agree,no\n2,x,yes\n").ratings
    assert (ratings.raters, list(ratings.features)) == (list(names), ["Explanation"])
    assert [answer.verdict for answer in ratings.answers] == [AGREE, DISAGREE, DISAGREE, AGREE]


@pytest.mark.parametrize("names", [("R1", "R2"), ("Arzt A", "Arzt B"), ("Rater 1", "North")])
def test_ambiguous_columns_are_read_as_the_user_chooses(names):
    text = f"case,{','.join(names)}\n1,agree,disagree\n"
    with pytest.raises(AmbiguousColumns, match="features or raters"):
        read_text(text)
    assert read_text(text, "raters").ratings.raters == list(names)
    assert list(read_text(text, "features").ratings.features) == list(names)


@pytest.mark.parametrize("names", [("marker1", "marker2"), ("HER2", "Ki67"), ("doctor", "age")])
def test_features_are_not_mistaken_for_raters(names):
    ratings = read_text(f"case,{','.join(names)}\n1,agree,disagree\n").ratings
    assert list(ratings.features) == list(names)


@pytest.mark.parametrize(
    "text",
    [
        TWO_RATERS.replace("rater", "Reviewer"),
        "case,feature,A,B\n1,size,agree,disagree\n1,grade,disagree,agree\n2,Size,agree,\n2,grade,agree,\n",
        "case,size (Rater A),grade (Rater A),rater_B_size,rater_B_grade\n1,✓,×,×,✓\n2,✓,✓,,\n",
    ],
)
def test_other_layouts_give_the_same_answers(text):
    answers = {
        (rater[-1], *rest): it for (rater, *rest), it in said(read_text(text).ratings).items()
    }
    assert answers == said(read_text(TWO_RATERS).ratings)


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["Dr Ash", "dr. ash", "DR_ASH", " Ash "]), min_size=3, max_size=3),
    st.lists(st.sampled_from(["{}", "0{}", "{}.0", "#{}", "Case {}"]), min_size=3, max_size=3),
)
def test_spellings_do_not_multiply_raters_or_cases(rater_spellings, case_formats):
    rows = [f"Dr Birch,{number},agree" for number in (1, 2, 10)] + [
        f"{rater},{case_format.format(number)},agree"
        for rater, case_format, number in zip(
            rater_spellings, case_formats, (1, 2, 10), strict=True
        )
    ]
    ratings = read_text("\n".join(["rater,case,size", *rows])).ratings
    assert (len(ratings.raters), len(ratings.answers)) == (2, 6)
    assert [case.label for case in ratings.cases] == ["1", "2", "10"]


def test_spaces_after_commas_do_not_split_a_raters_name():
    ratings = read_text("case, Rater 1, Rater 2\n1, agree, disagree\n2, agree, agree\n").ratings
    assert ratings.raters == ["Rater 1", "Rater 2"]


def test_a_missing_value_is_not_a_case():
    with pytest.raises(Refusal, match="Row 3 does not say which case"):
        read_text("case,size\n1,agree\nn/a,agree\n")


def test_different_labels_stay_apart():
    labels = ["1", "11", "1.1", "1a", "1b", "10", "100", "1,000", "P1"]
    rows = "".join(f'"{label}",agree\n' for label in labels)
    assert [case.label for case in read_text(f"case,size\n{rows}").ratings.cases] == labels


def test_merged_spellings_are_reported_and_never_overwrite_an_answer():
    notices = read_text(TWO_RATERS.replace("A,2", "a,2")).notices
    assert notices == ["Read as the same rater: “a” as “A”."]
    with pytest.raises(Refusal, match="“A” and “a” differ only in spelling"):
        read_text(TWO_RATERS.replace("B,1", "a,1"))


@pytest.mark.parametrize(
    ("header", "cells", "answer"),
    [
        ("Relapse", ("yes", "no"), "agree"),
        ("died", ("0", "1"), "yes"),
        ("recurrence", ("1", "2"), "agree"),
        ("predicted relapse", ("yes", "no"), "yes"),
        ("Rezidiv", ("Y", "N"), "✓"),
    ],
)
def test_a_patient_column_is_not_a_rated_feature(header, cells, answer):
    imported = read_text(f"case,size,{header}\n1,{answer},{cells[0]}\n2,{answer},{cells[1]}\n")
    assert list(imported.ratings.features) == ["size"]
    assert header in imported.notices[0]


@pytest.mark.parametrize(
    "text",
    ["case,size,relapse\n1,agree,disagree\n", "case,size,smoker\n1,agree,no\n2,yes,no\n"],
)
def test_a_column_of_answers_is_rated_whatever_its_name(text):
    assert len(read_text(text).ratings.features) == 2


def test_a_workbook_with_a_sheet_for_each_rater():
    imported = read_workbook(
        {
            "Legend": "Symbol,Meaning\n✓,agree\n×,disagree\n",
            "A": FIRST_SHEET,
            "B": "Our study\nCase,Grade,Size\n01,agree,disagree\n",
            "Patients": "case,size\n1,22\n2,35\n",
        }
    )
    assert said(imported.ratings) == said(read_text(TWO_RATERS).ratings)
    assert imported.notices[0] == "No answers were read from the sheet “Legend” or “Patients”."


@pytest.mark.parametrize(
    ("second_sheet", "message"),
    [
        ("case,size,grade\n1,agree,maybe\n", "Sheet “B”: Row 2, column “grade”"),
        ("number,size,grade\n1,agree,agree\n", "Sheet “B”: This is not the layout"),
        ("1,agree,agree\n2,agree,agree\n3,agree,agree\n", "Sheet “B”: .*no header"),
    ],
)
def test_a_malformed_sheet_refuses_the_workbook(second_sheet, message):
    with pytest.raises(Refusal, match=message):
        read_workbook({"A": FIRST_SHEET, "B": second_sheet})


def test_an_exported_workbook_imports_each_answer_once(database):
    ratings = read_text(TWO_RATERS).ratings
    study = import_study(database, "tester", "study", ratings)
    exported = export_file(database, "tester", study, "xlsx")
    assert said(read_table5(exported, "study.xlsx").ratings) == said(ratings)


def test_the_command_names_what_it_read_and_the_option_to_use(ime, tmp_path):
    (path := tmp_path / "answers.csv").write_text("case,R1,R2\n1,agree,disagree\n")
    refused = ime("study", "import", path, "--name", "s")
    assert (refused.exit_code, "--columns raters" in refused.stderr) == (1, True)
    imported = ime("study", "import", path, "--name", "s", "--columns", "raters")
    assert "Raters: “R1” and “R2”.\nFeatures: “Explanation”." in imported.stderr
