import csv
import io
import json
import shutil
from urllib.parse import parse_qs, urlsplit

import openpyxl
import pytest

from dashboard.db.database import Database
from dashboard.studies import raters, rating
from dashboard.studies.answers import Answer
from dashboard.studies.clinic import ClinicCase, save_clinic_answer
from dashboard.studies.example import EXAMPLE_TABLE
from tests.studies.helpers import add_account, explained


@pytest.fixture
def database(settings):
    opened = Database(settings)
    yield opened
    opened.close()


def report(ime, name, *options):
    return json.loads(ime("study", "report", name, "--format", "json", *options).stdout)


def rater_of(database, invitation):
    [token] = parse_qs(urlsplit(invitation.stdout.strip()).query)["token"]
    return raters.rater_id_for_token(database, token)


def test_the_papers_table_imported_and_reported(ime):
    assert ime("study", "import", EXAMPLE_TABLE, "--name", "table5").exit_code == 0
    found = report(ime, "table5", "--without", "age,menop")
    assert (found["agreements"], found["ratings"], found["raters"]) == (159, 180, 1)
    assert found["rate"] == pytest.approx(0.88333, abs=1e-5)
    assert found["interval"] == pytest.approx([0.8167, 0.9389], abs=0.008)
    assert list(found["disagreements_by_feature"].values()) == [7, 2, 0, 2, 1, 1, 4, 0, 4]
    assert found["ac1"] is found["kappa"] is found["alpha"] is None
    assert found["excluded_afterwards"]["agreements"] == 130
    assert report(ime, "table5")["excluded_afterwards"] is None


def test_the_example_leads_with_159_of_180(ime):
    text = ime("study", "report", "paper-example").stdout
    assert text.index("159 of 180 (88.3%") < text.index("130 of 140") < text.index("Štrumbelj")


def test_a_study_outlives_its_model(ime, home_with_model, database):
    assert ime("study", "create", "pilot", "--cases", 4, "--features", "nodes").exit_code == 0
    shutil.rmtree(home_with_model.models_folder)
    rater_id = rater_of(database, ime("study", "invite", "pilot", "Simulated"))
    rating.start(database, rater_id, consents=False)
    first = rating.sitting(database, rater_id).steps[0].assignment_id
    assert len(rating.view_case(database, rater_id, first).shown.bars) == 7
    rating.save_answer(database, rater_id, first, Answer(feature="nodes", verdict="disagree"))
    assert report(ime, "pilot")["disagreements_by_feature"] == {"nodes": 1}


def test_a_draft_is_opened_closed_and_deleted(ime, home_with_model, database):
    def listed():
        return " ".join(ime("study", "list").stdout.split())

    ime("study", "create", "pilot", "--cases", 4, "--draft")
    assert "pilot draft 4 0 0" in listed()
    assert "once the study is open" in ime("study", "invite", "pilot", "A").stderr
    assert ime("study", "invite", "pilot", "A").exit_code == 1
    renewed = ime("study", "invite", "pilot", "A", "--renew")
    assert rater_of(database, renewed)
    ime("study", "revoke", "pilot", "A")
    assert rater_of(database, renewed) is None
    assert "A 0 of 28 revoked" in " ".join(ime("study", "raters", "pilot").stdout.split())
    ime("study", "open", "pilot")
    assert "pilot open 4 1 0" in listed()
    ime("study", "close", "pilot")
    ime("study", "delete", "pilot", input="n\n")
    ime("study", "delete", "pilot", "--rater", "A", "--yes")
    assert "pilot closed 4 0 0" in listed()
    ime("study", "delete", "pilot", "--yes")
    assert "pilot" not in listed()


def test_the_clinic_is_a_study(ime, database, tmp_path):
    assert report(ime, "clinic")["ratings"] == 0
    answer = Answer(feature="age", verdict="disagree", comment="=1+1")
    shown = explained(id="007\x1b[2J")
    save_clinic_answer(database, *add_account(database, "first"), ClinicCase(shown), answer)
    text = ime("study", "report", "clinic").stdout
    assert "0 of 1" in text
    assert "\x1b" not in text
    [row] = csv.DictReader(io.StringIO(ime("study", "report", "clinic", "--format", "csv").stdout))
    assert (row["rater"], row["class"], row["comment"]) == ("first", "", "'=1+1")
    ime("study", "report", "clinic", "--format", "xlsx", "--output", tmp_path / "clinic.xlsx")
    assert openpyxl.load_workbook(tmp_path / "clinic.xlsx")["Table 5"]["F2"].value == "×"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report nothing", "no study named “nothing”"),
        ("report clinic --format xlsx", "--output"),
        ("report clinic --model nothing", "no evaluations of a model"),
        ("invite paper-example A", "read-only"),
        ("revoke clinic A", "no rater named “A”"),
        ("create big --cases 900", "Ask for at most"),
        ("create clinic", "already a study"),
        ("create other --model nothing", "no model"),
    ],
)
def test_refusals_are_plain(ime, home_with_model, arguments, message):
    result = ime("study", *arguments.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
