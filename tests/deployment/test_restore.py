"""What `ime restore` carries over from the home that it replaces, and what it pauses."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select, update

from dashboard.access import accounts, sign_ins
from dashboard.access.paused_links import LINK_PAUSED
from dashboard.backup import restore_backup, write_backup
from dashboard.db.audit import AuditEvent
from dashboard.db.database import Database
from dashboard.db.studies import Case, Rater, Study
from dashboard.db.tombstones import UNKNOWN_CHECKSUM, Tombstone
from dashboard.settings import SAMPLE_DATA, Settings
from dashboard.studies import deletion, raters
from dashboard.studies.answers import CLINIC
from dashboard.studies.paused_links import confirm_links, count_paused_links
from dashboard.studies.store import State, study_named
from explainers.errors import Refusal
from explainers.service import Service
from tests.dash_requests import draw, find, open_rater_link
from tests.studies.helpers import started_rater, toy_study

RELEASE = Path(__file__).parents[1] / "stored" / "0.1.0"
ACTOR = "tester"
OLD_PASSWORD, NEW_PASSWORD = "the old password", "the new password"


class Home:
    def __init__(self, settings):
        self.settings, self.database = settings, Database(settings)

    def create_backup(self, name):
        path = self.settings.home.parent / f"{name}.zip"
        write_backup(self.settings, self.database, path)
        return path

    def restore_backup(self, path):
        return restore_backup(self.settings, self.database, path, replace=True)

    def get_column(self, column):
        with self.database.read() as session:
            return session.scalars(select(column).order_by(column)).all()

    def accepts_token(self, token):
        return raters.rater_id_for_token(self.database, token) is not None


@pytest.fixture
def home(storage):
    opened = Home(storage)
    yield opened
    opened.database.close()


@pytest.fixture
def other_home(tmp_path):
    opened = Home(Settings(tmp_path / "other"))
    yield opened
    opened.database.close()


def test_revoked_and_renewed_links_stay_so_over_repeated_restores(home):
    study = toy_study(home.database)
    tokens = raters.invite(home.database, ACTOR, study.id, ["Unchanged", "Revoked", "Renewed"])
    _, revoked_id, renewed_id = tokens
    backup = home.create_backup("backup")
    raters.revoke_link(home.database, ACTOR, revoked_id)
    new_token = raters.renew_link(home.database, ACTOR, renewed_id)
    for _ in range(2):
        counts = home.restore_backup(backup).changes.counts
        assert +counts == {"revoked links": 1, "renewed links": 1}
        assert [home.accepts_token(token) for token in tokens.values()] == [True, False, False]
        assert home.accepts_token(new_token)
    assert home.get_column(AuditEvent.action).count(f"revoked the link of rater {revoked_id}") == 1


def test_account_changes_are_carried_over(home):
    for name in ("disabled", "password", "demoted"):
        accounts.add_account(home.database, ACTOR, name, "coordinator", OLD_PASSWORD)
    backup = home.create_backup("backup")
    accounts.set_active(home.database, ACTOR, "disabled", False)
    accounts.set_password(home.database, ACTOR, "password", NEW_PASSWORD)
    accounts.set_role(home.database, ACTOR, "demoted", "clinician")
    assert +home.restore_backup(backup).changes.counts == {"changed accounts": 3}
    assert sign_ins.sign_in_with_password(home.database, "password", NEW_PASSWORD)
    for name in ("disabled", "password"):
        with pytest.raises(Refusal):
            sign_ins.sign_in_with_password(home.database, name, OLD_PASSWORD)
    assert accounts.list_accounts(home.database)[0].role == "clinician"


def test_deleted_rows_stay_deleted_over_repeated_restores(home):
    study, deleted_study = toy_study(home.database), toy_study(home.database, "deleted")
    rater_ids = [started_rater(home.database, study, name)[0] for name in "AB"]
    backups = [home.create_backup(name) for name in ("older", "newer")]
    deletion.delete_study(home.database, ACTOR, deleted_study.id)
    deletion.delete_rater(home.database, ACTOR, rater_ids[0])
    deletion.delete_case(home.database, ACTOR, home.get_column(Case.id)[0])
    expected = [home.get_column(table.id) for table in (Study, Rater, Case)]
    for backup in [*backups, backups[0]]:
        counts = home.restore_backup(backup).changes.counts
        assert +counts == {"deleted studies": 1, "deleted raters": 1, "deleted cases": 1}
        assert [home.get_column(table.id) for table in (Study, Rater, Case)] == expected


def test_a_case_that_was_renamed_and_then_deleted_stays_deleted(home):
    toy_study(home.database, cases=1)
    with home.database.write() as session:
        session.execute(update(Case).values(record_key="record"))
    backup = home.create_backup("backup")
    with home.database.write() as session:  # as when a clinic patient is given an id
        session.execute(update(Case).values(key="renamed"))
    deletion.delete_case(home.database, ACTOR, home.get_column(Case.id)[0])
    home.restore_backup(backup)
    assert home.get_column(Case.id) == []


def test_undoing_a_restore_brings_back_newer_rows_but_no_revoked_access(home):
    oldest = home.create_backup("oldest")
    study = toy_study(home.database)
    tokens = raters.invite(home.database, ACTOR, study.id, ["Paused", "Revoked"])
    accounts.add_account(home.database, ACTOR, "disabled", "clinician", OLD_PASSWORD)
    newer = home.create_backup("newer")
    raters.revoke_link(home.database, ACTOR, list(tokens)[1])
    accounts.set_active(home.database, ACTOR, "disabled", False)

    home.restore_backup(oldest)
    assert home.get_column(Case.id) == []
    home.restore_backup(newer)
    assert len(home.get_column(Case.id)) == 3
    assert confirm_links(home.database, ACTOR, study.id) == 1
    assert [home.accepts_token(token) for token in tokens.values()] == [True, False]
    assert not accounts.list_accounts(home.database)[0].active


def test_a_newer_backup_wins_over_a_diverged_copy(home, other_home):
    study = toy_study(home.database)
    [(rater_id, token)] = raters.invite(home.database, ACTOR, study.id, ["A"]).items()
    accounts.add_account(home.database, ACTOR, "a", "clinician", OLD_PASSWORD)
    other_home.restore_backup(home.create_backup("older"))
    confirm_links(other_home.database, ACTOR, study.id)
    trial_study = toy_study(other_home.database, "trial")
    deletion.delete_study(other_home.database, ACTOR, trial_study.id)

    assert toy_study(home.database, "real").id == trial_study.id
    raters.revoke_link(home.database, ACTOR, rater_id)
    accounts.set_password(home.database, ACTOR, "a", NEW_PASSWORD)
    other_home.restore_backup(home.create_backup("newer"))
    assert other_home.get_column(Study.name) == [CLINIC, "real", "toy"]
    assert not other_home.accepts_token(token)
    assert sign_ins.sign_in_with_password(other_home.database, "a", NEW_PASSWORD)


@pytest.mark.parametrize("is_in_use", [False, True])
def test_an_unrelated_home_deletes_nothing_and_pauses_every_link(home, other_home, is_in_use):
    if is_in_use:
        deletion.delete_study(home.database, ACTOR, toy_study(home.database).id)
        started_rater(home.database, toy_study(home.database))
    study = toy_study(other_home.database)
    tokens = raters.invite(other_home.database, ACTOR, study.id, ["A", "B", "Revoked"])
    raters.revoke_link(other_home.database, ACTOR, list(tokens)[2])
    backup = other_home.create_backup("backup")
    for _ in range(2):  # the second restore does not count as a confirmation
        home.restore_backup(backup)
        assert count_paused_links(home.database) == {"toy": 2}
        assert not any(map(home.accepts_token, tokens.values()))
    assert confirm_links(home.database, ACTOR, study.id, next(iter(tokens))) == 1
    assert [home.accepts_token(token) for token in tokens.values()] == [True, False, False]
    assert home.accepts_token(raters.renew_link(home.database, ACTOR, list(tokens)[1]))


def test_a_paused_link_says_so_and_is_confirmed_by_command(
    app, client_as, other_home, ime, settings
):
    study = toy_study(other_home.database)
    _, token, _ = started_rater(other_home.database, study)
    result = ime("restore", other_home.create_backup("backup"), "--replace")
    assert "ime study confirm-links toy" in result.stderr
    assert "paused" in ime("study", "raters", "toy").stdout
    response = client_as(None).get(f"/invitation?token={token}")
    assert (response.status_code, response.text) == (403, LINK_PAUSED)
    coordinator = client_as("coordinator")
    assert find(draw(coordinator, f"/studies/{study.id}").json, "study-confirm-links")

    assert "Confirmed 1 link" in ime("study", "confirm-links", "toy").stderr
    assert draw(open_rater_link(client_as(None), token), "/rate").status_code == 200
    assert not find(draw(coordinator, f"/studies/{study.id}").json, "study-confirm-links")


def test_changes_made_by_the_first_release_are_carried_over(settings, ime):
    shutil.copytree(RELEASE / "home", settings.home)
    with closing(sqlite3.connect(settings.home / "ime.sqlite", autocommit=True)) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("UPDATE raters SET token_hash = NULL")
        connection.execute("UPDATE accounts SET active = false")
        connection.execute("DELETE FROM cases WHERE id = (SELECT max(id) FROM cases)")
        expected_ids = [id for (id,) in connection.execute("SELECT id FROM cases ORDER BY id")]
    assert "deleted cases: 1" in ime("restore", RELEASE / "backup.zip", "--replace").stderr
    home = Home(settings)
    assert home.get_column(Case.id) == expected_ids
    assert not home.accepts_token(json.loads((RELEASE / "keys.json").read_text())["rater_token"])
    restored_accounts = accounts.list_accounts(home.database)
    assert restored_accounts
    assert not any(account.active for account in restored_accounts)
    home.database.close()


def test_an_emptied_clinic_and_a_deleted_model_stay_so(settings, ime):
    shutil.copytree(RELEASE / "home", settings.home)
    ime("study", "delete", CLINIC, "--yes")
    ime("models", "delete", "synthetic", "--yes")
    assert "deleted after the backup" in ime("restore", RELEASE / "backup.zip", "--replace").stderr
    assert json.loads(ime("study", "report", CLINIC, "--format", "json").stdout)["ratings"] == 0
    assert "synthetic" not in Service(settings.models_folder, SAMPLE_DATA).store.names()


def test_a_damaged_copy_in_the_backup_does_not_replace_an_intact_model(settings, ime, tmp_path):
    shutil.copytree(RELEASE / "home", settings.home)
    [path] = settings.models_folder.glob("*/*/explainer/splits.bin")
    original = path.read_bytes()
    path.write_bytes(bytes(len(original)))
    ime("backup", tmp_path / "backup.zip")
    path.write_bytes(original)
    assert "copy is damaged" in ime("restore", tmp_path / "backup.zip", "--replace").stderr
    assert path.read_bytes() == original


def test_a_draft_that_lost_all_its_cases_to_a_redesign_keeps_them(home):
    study = toy_study(home.database, state=State.DRAFT)
    backup = home.create_backup("backup")
    with home.database.write() as session:  # as the migration records a first-release redesign
        for case in session.scalars(select(Case)).all():
            session.add(Tombstone(table_name="cases", row_id=case.id, checksum=UNKNOWN_CHECKSUM))
            session.delete(case)
    home.restore_backup(backup)
    assert study_named(home.database, "toy").id == study.id
    assert len(home.get_column(Case.id)) == 3
