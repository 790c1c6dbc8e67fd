"""Exports, and the import of tables in the layout of Table 5."""

import csv
import io
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from dashboard.studies import rating
from dashboard.studies.answers import Answer
from dashboard.studies.deletion import delete_case
from dashboard.studies.example import EXAMPLE_TABLE
from dashboard.studies.exports import rater_rows
from dashboard.studies.files import EXPORTS, export_file
from dashboard.studies.importing import import_study, read_table5
from dashboard.studies.latex import escaped, latex_table
from dashboard.studies.loading import load_ratings
from dashboard.studies.method import method_paragraph
from dashboard.studies.results import analyse
from dashboard.studies.store import example_study, study_named
from dashboard.studies.table5 import table5
from explainers.errors import Refusal
from explainers.spreadsheets import csv_file, workbook_file
from tests.studies.helpers import explained, ratings_of, started_rater, toy_study

PAPER = EXAMPLE_TABLE.read_text()
TICKED = PAPER.replace("disagree", "×").replace("agree", "✓").replace("case", "#")


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def said(ratings):
    names = list(ratings.features)
    return {
        (ratings.raters[a.rater], ratings.cases[a.case].label, names[a.feature]): a.verdict
        for a in ratings.answers
    }


@pytest.fixture
def export(database):
    """Of a study with one real case and one decoy, whose texts all look like formulas."""
    study = toy_study(database, "=SUM(1) & 100%", cases=1, decoys=1)
    rater_id, _, assignments = started_rater(database, study, "@rater")
    for assignment in assignments:
        for change in ({"verdict": "agree"}, {"verdict": "disagree", "reason": "too_small"}):
            answer = Answer(feature="age", comment="=1+1", **change)
            rating.save_answer(database, rater_id, assignment, answer)
    return lambda kind: export_file(database, "tester", study, kind)


def test_the_long_table_says_who_saw_what_and_when(export):
    real, decoy = table(export("csv"))
    bar = next(bar for bar in explained(0).bars if bar.field == "age")
    assert real.pop("answered_at").endswith("+00:00")
    assert real == {
        **{"rater": "'@rater", "case": "secret-0", "decoy": "0", "class": "1", "prediction": "1"},
        **{"risk": "0.7", "model": "toy", "version": "v1", "feature": "age", "value": "level 0"},
        **{"contribution": str(bar.contribution), "verdict": "disagree", "reason": "too_small"},
        **{"comment": "'=1+1", "estimate_before": "", "estimate_after": "", "what_if": "0"},
    }
    assert (decoy["decoy"], decoy["class"]) == ("1", "2")


def test_the_history_has_every_change_in_order(export):
    assert [row["verdict"] for row in table(export("history"))] == ["agree", "disagree"] * 2


def test_a_workbook_holds_no_formula(export):
    book = openpyxl.load_workbook(io.BytesIO(export("xlsx")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {"=1+1", "=SUM(1) & 100%", "@rater"} <= {cell.value for cell in cells}
    assert {cell.data_type for cell in cells} <= {"s", "n"}
    assert [row[0] for row in book["Table 5"].values] == ["case", "secret-0", "Sum"]


def test_latex_has_the_real_cases_and_no_live_markup(export):
    text = export("latex").decode()
    assert r"=SUM(1) \& 100\%" in text
    assert r"secret-0 & 1 & 1 &  &  & $\times$ \\" in text
    assert r"Sum &  &  & 0 & 0 & 1 \\" in text
    assert "secret-1" not in text
    assert escaped("[\\input{a_b}\n$^") == r"{[}\textbackslash{}input\{a\_b\} \$\textasciicircum{}"


def test_a_table_too_wide_for_paper_is_split_and_loses_no_feature():
    text = latex_table(ratings_of(np.ones((1, 2, 30), int)))
    assert text.count(r"\begin{longtable}") == 3
    assert text.count(r"& $\times$") == 60


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_study_without_answers_exports_its_headings(database, kind):
    assert export_file(database, "tester", study_named(database, "clinic"), kind)


def test_the_method_states_what_was_really_done(database):
    study = toy_study(database, cases=3, decoys=1, estimates=True)
    delete_case(database, "tester", load_ratings(database, study).cases[0].id)
    ratings = load_ratings(database, study)
    method = method_paragraph(ratings, analyse(ratings))
    for fact in ("listed 3 cases", "1 was deleted", "1 decoy case", "own estimate", "synthetic"):
        assert fact in method


@pytest.mark.parametrize(
    "data",
    [
        TICKED.encode(),
        (TICKED.replace(",", "\t") + "Sum\t\t\t7\t2\t0\t2\t1\t1\t4\t0\t4\n").encode("utf-16"),
        ("Our study\n\n" + PAPER.replace(",", ";").replace("agree", "Agree")).encode("utf-8-sig"),
        TICKED.replace("×", "x").replace("✓", "✔\ufe0f").encode(),
        workbook_file({"Sheet": csv.reader(io.StringIO(TICKED))}),
    ],
    ids=["ticks", "unicode text with sums", "title and semicolons", "emoji", "workbook"],
)
def test_table_5_reads_the_same_however_it_was_saved(data):
    ratings, paper = read_table5(data, "table").ratings, load_ratings(None, example_study())
    assert (said(ratings), ratings.cases) == (said(paper), paper.cases)


def test_units_and_remarks_are_left_out_and_named():
    text = "case,class,age,Remarks\n-,-,-,-\n1,1,agree,no\n2,2,x,asked twice\n"
    imported = read_table5(text.encode(), "table.csv")
    assert said(imported.ratings) == {("Rater 1", "1", "age"): 0, ("Rater 1", "2", "age"): 1}
    assert [case.label for case in imported.ratings.cases] == ["1", "2"]
    assert ["row 2" in imported.notices[0], "“Remarks”" in imported.notices[1]] == [True, True]


def test_a_feature_may_be_called_notes():
    ratings = read_table5(b"case,age,notes\n1,agree,disagree\n", "table.csv").ratings
    assert said(ratings) == {("Rater 1", "1", "age"): 0, ("Rater 1", "1", "notes"): 1}


def test_an_imported_table_is_stored_whole(database):
    study = import_study(database, "tester", "paper", read_table5(PAPER.encode(), "t.csv").ratings)
    stored = load_ratings(database, study)
    assert table5(stored).sums == [7, 2, 0, 2, 1, 1, 4, 0, 4]
    assert analyse(stored).predicted_wrongly.agreed == 78


@settings(max_examples=30)
@given(arrays(int, array_shapes(min_dims=3, max_dims=3, max_side=4), elements=st.integers(-1, 2)))
def test_an_exported_table_imports_to_the_same_answers(verdicts):
    verdicts[0, 0, 0] = np.maximum(verdicts[0, 0, 0], 0)
    ratings = ratings_of(verdicts)
    assert said(read_table5(csv_file(rater_rows(ratings)), "t.csv").ratings) == said(ratings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case,class,age\n1,1,maybe\n", "Row 2, column “age”: “maybe” is not understood"),
        ("case,class,age\n1,1,1\n", "“1” is not understood"),
        ("case,class,age\n1,3,agree\n", "Row 2, column “class”"),
        ("case,class,age\n1,0,agree\n2,2,agree\n", "both 0 and 2"),
        ("case,class,age\n1,1,agree\n1,1,agree\n", "Rows 2 and 3 are both about case “1”"),
        ("rater,case,class,age\nA,1,1,agree\nB,1,2,agree\n", "Row 3 gives case “1” another class"),
        ("rater,case,class,age\n,1,1,agree\n", "Row 2 does not say which rater"),
        ("case,class,age,age\n1,1,agree,agree\n", "Two columns are named “age”"),
        ("case,class,age\n1,1,\n", "holds no answers"),
        ("case,class,age\n1,1,agree,agree\n", "Row 2: The row has 4 cells"),
        ("age,size\nagree,agree\n", "not the layout of Table 5"),
        ("rater,case,feature,verdict\nA,1,age,agree\n", "not the layout of Table 5"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(text, message):
    with pytest.raises(Refusal, match=message):
        read_table5(text.encode(), "table.csv")


CELLS = st.sampled_from(["case", "rater", "class", "age", "1", "2", "agree", "×", "", "Sum", '"'])


@given(st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=5))
def test_any_table_gives_answers_or_a_refusal(rows):
    with suppress(Refusal):
        data = "\n".join(map(",".join, rows)).encode()
        assert len(read_table5(data, "table.csv").ratings.answers) > 0
