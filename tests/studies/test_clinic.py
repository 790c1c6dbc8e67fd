"""The identity of the clinic's cases, their outcomes, and their model versions."""

import pytest
from sqlalchemy import text

from dashboard.db.database import Database
from dashboard.db.engines import connect
from dashboard.db.revisions import upgrade
from dashboard.studies import clinic
from dashboard.studies.answers import CLINIC, Answer
from dashboard.studies.clinic import ClinicCase
from dashboard.studies.deletion import delete_case
from dashboard.studies.exports import json_report
from dashboard.studies.loading import Scope, load_ratings
from dashboard.studies.results import analyse
from dashboard.studies.store import study_named
from dashboard.studies.table5 import table5
from explainers.errors import Refusal
from tests.dash_requests import draw, find, words
from tests.studies.helpers import STAMP, add_account, explained

DEATH_MODEL = STAMP.model_copy(update={"version": "v2", "title": "Death"})


@pytest.fixture
def account(database):
    return add_account(database, "first")


def save_answer(database, account, case, verdict="agree"):
    clinic.save_clinic_answer(database, *account, case, Answer(feature="age", verdict=verdict))


def load_clinic(database, **scope):
    return load_ratings(database, study_named(database, CLINIC), Scope(**scope))


def list_labels(database):
    return [case.label for case in load_clinic(database).cases]


def test_a_label_outlasts_the_deletion_of_its_namesake(database, account):
    for number in range(3):
        save_answer(database, account, ClinicCase(explained(number, id="10%_")))
    assert list_labels(database) == ["10%_", "10%_ (2)", "10%_ (3)"]
    delete_case(database, "tester", load_clinic(database).cases[0].id)
    assert list_labels(database) == ["10%_ (2)", "10%_ (3)"]


def test_a_correction_to_unknown_or_for_everyone_outlasts_uploads(database, account):
    case = ClinicCase(explained(), outcome=True)
    save_answer(database, account, case)
    [stored] = load_clinic(database).cases
    for outcome in (None, False):
        clinic.set_clinic_outcome(database, "coordinator", stored.id, outcome, None)
        save_answer(database, account, case)
        save_answer(database, add_account(database, f"colleague {outcome}"), case)
        assert load_clinic(database).cases[0].outcome is outcome


def test_an_assigned_id_renames_a_record_and_its_what_ifs(database, account):
    save_answer(database, account, ClinicCase(explained(id="No id"), "key"))
    save_answer(database, account, ClinicCase(explained(1, id="No id (edited)"), "key", ("age",)))
    clinic.assign_patient_id(database, add_account(database, "second")[0], "key", "theirs")
    assert clinic.count_unidentified_answers(database, account[0], "key") == 2
    clinic.assign_patient_id(database, account[0], "key", "T-1")
    assert list_labels(database) == ["T-1", "T-1 (edited: Age level 1)"]
    assert clinic.count_unidentified_answers(database, account[0], "key") == 0
    assert clinic.load_clinic_answers(database, account[0], ClinicCase(explained(id="T-1")))


def test_an_assigned_id_joins_a_colleagues_case_but_overwrites_no_answer(database, account):
    save_answer(database, add_account(database, "second"), ClinicCase(explained(id="T-1")))
    for key in ("first key", "second key"):
        save_answer(database, account, ClinicCase(explained(id="No id"), key))
    clinic.assign_patient_id(database, account[0], "first key", "T-1")
    with pytest.raises(Refusal, match="already evaluated"):
        clinic.assign_patient_id(database, account[0], "second key", "T-1")
    assert (list_labels(database), len(load_clinic(database).answers)) == (["T-1", "No id (2)"], 3)


def test_pooled_versions_are_marked_and_reported_apart(database, account):
    save_answer(database, account, ClinicCase(explained()))
    save_answer(database, account, ClinicCase(explained(model=DEATH_MODEL)), "disagree")
    pooled = load_clinic(database, model="toy")
    assert [case.label for case in table5(pooled).cases] == ["P0 [toy@v1]", "P0 (2) [toy@v2]"]
    by_model = json_report(pooled, analyse(pooled))["by_model"]
    assert {name: each["rate"] for name, each in by_model.items()} == {"toy@v1": 1, "toy@v2": 0}
    assert [case.label for case in table5(load_clinic(database, model="toy@v2")).cases] == ["P0"]


def test_the_evaluations_page_has_a_table_for_each_version(app, client_as):
    client = client_as("clinician", "first")
    for explanation in (explained(1), explained(2, model=DEATH_MODEL)):
        save_answer(app.workspace.database, (client.account_id, "first"), ClinicCase(explanation))
    for query, title, label in (("model=toy", "Death", "P2"), ("tab=toy@v1", "Toy model", "P1")):
        page = draw(client, f"/evaluations?{query}").json["response"]["page"]["children"]
        assert [row[0]["text"] for row in find(page, "evaluations-table")["rows"]] == [label]
        assert f"{title}, version" in words(page)
    assert f"{DEATH_MODEL.outcome.event} · v2" in words(page)  # the other version's tab


def test_the_migration_keeps_the_labels_that_format_0003_showed(storage):
    storage.make_home()
    engine = connect(storage.database)
    insert = text(
        "INSERT INTO cases (study_id, key, label, decoy, bars_to_rate) "
        "SELECT id, :key, :label, false, 1 FROM studies"
    )
    with engine.begin() as connection:
        upgrade(connection, "0003")
        for key, label in enumerate(["7", "7", "7 (2)", "7 (edited)"]):
            connection.execute(insert, {"key": str(key), "label": label})
    engine.dispose()
    database = Database(storage)
    with database.read() as session:
        rows = session.execute(text("SELECT label, what_if FROM cases ORDER BY id")).all()
    database.close()
    assert rows == [("7", False), ("7 (3)", False), ("7 (2)", False), ("7 (edited)", True)]
