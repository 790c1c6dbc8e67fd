import sqlite3
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dashboard.access import sign_ins
from dashboard.access.links import rater_link
from dashboard.backup import restore_backup, write_backup
from dashboard.db.database import Database
from dashboard.db.snapshot import write_snapshot
from dashboard.settings import SAMPLE_DATA, Settings
from dashboard.studies.deletion import delete_study
from tests.servers import ThreadServer, session_from
from tests.simulated import ANSWERS_URL, started_study
from tests.studies.helpers import toy_study

EXAMPLES = SAMPLE_DATA / "rotterdam" / "examples.csv"


def contents(ime):
    commands = [
        ("study", "report", "Simulated", "--format", "history"),
        ("user", "list"),
        ("explain", EXAMPLES, "--format", "json"),
    ]
    results = [ime(*command) for command in commands]
    assert [result.exit_code for result in results] == [0, 0, 0]
    return [result.stdout for result in results]


@pytest.fixture
def seat(app, ime):
    ime("user", "add", "a", input="correct horse\n")
    _, [only] = started_study(app.workspace.database, app.workspace.service, ["Simulated rater"])
    return only


def test_a_backup_of_a_busy_server_restores_into_either_database(
    app, seat, ime, storage, tmp_path, monkeypatch
):
    token, cases = seat
    with ThreadServer(app) as server, ThreadPoolExecutor(1) as pool:
        rater = session_from(rater_link(server.url, token))

        def answer(times):
            for number in range(times):
                letter = {
                    "case": cases[number % 4],
                    "answer": {"feature": "age", "verdict": "agree"},
                }
                rater.post(server.url + ANSWERS_URL, json=letter).raise_for_status()

        answer(5)
        before = contents(ime)
        answering = pool.submit(answer, 40)
        assert ime("backup", tmp_path / "busy.zip").exit_code == 0
        answering.result()
    after = contents(ime)
    assert stat.S_IMODE((tmp_path / "busy.zip").stat().st_mode) == 0o600

    monkeypatch.setenv("IME_HOME", str(tmp_path / "new"))
    monkeypatch.setenv("IME_DATABASE_URL", storage.database_url or "")
    assert ime("restore", tmp_path / "busy.zip").exit_code == 0
    assert "ready" in ime("models").stdout.splitlines()[2]
    history, *rest = contents(ime)
    assert set(before[0].splitlines()) <= set(history.splitlines()) <= set(after[0].splitlines())
    assert rest == after[1:]

    # The restored home goes on working, and can itself be backed up and restored.
    assert ime("study", "invite", "Simulated", "Another").exit_code == 0
    assert ime("backup", tmp_path / "again.zip").exit_code == 0
    monkeypatch.setenv("IME_HOME", str(tmp_path / "third"))
    monkeypatch.delenv("IME_DATABASE_URL")
    assert ime("restore", tmp_path / "again.zip").exit_code == 0
    assert contents(ime) == [history, *rest]
    database = Database(Settings.from_environment())
    assert sign_ins.sign_in_with_password(database, "a", "correct horse")
    database.close()


def test_nothing_is_overwritten_unasked(seat, ime, settings, tmp_path):
    backup = tmp_path / "backup.zip"
    ime("backup", backup)
    ime("user", "add", "later", input="correct horse\n")
    assert "already exists" in ime("backup", backup).stderr
    assert "already holds data" in ime("restore", backup).stderr
    assert "later" in ime("user", "list").stdout

    assert ime("restore", backup, "--replace").exit_code == 0
    assert "later" not in ime("user", "list").stdout
    [former] = settings.home.glob("before-restore-*.zip")
    ime("restore", former, "--replace")
    assert "later" in ime("user", "list").stdout


def test_a_damaged_or_newer_backup_changes_nothing(seat, ime, tmp_path):
    backup = tmp_path / "backup.zip"
    ime("backup", backup)
    before = contents(ime)
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-2000])
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    newer = zipfile.ZipFile(backup).extract("database.sqlite", tmp_path)
    with closing(sqlite3.connect(newer)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    database.close()
    for name, why in [
        ("cut.zip", "damaged"),
        ("empty.zip", "not a backup"),
        (newer, "newer release"),
    ]:
        result = ime("restore", tmp_path / name, "--replace")
        assert (result.exit_code, why in result.stderr) == (1, True)
    assert contents(ime) == before


def test_going_back_to_a_migrations_copy_as_the_manual_says(seat, app, ime, settings, tmp_path):
    before, copy = contents(ime), settings.home / "before-upgrade.sqlite"
    write_snapshot(app.workspace.database.engine, copy)
    app.workspace.close()
    for file in settings.home.glob("ime.sqlite*"):
        file.rename(tmp_path / file.name)
    assert ime("restore", copy, "--replace").exit_code == 0
    assert contents(ime) == before


def test_no_id_is_used_twice_after_a_restore(storage, tmp_path):
    def new_id(database):
        study = toy_study(database)
        delete_study(database, "tester", study.id)
        return study.id

    database, backup = Database(storage), tmp_path / "backup.zip"
    backed_up = new_id(database)
    write_backup(storage, database, backup)
    later = new_id(database)
    restore_backup(storage, database, backup, replace=True)
    assert new_id(database) > later
    database.close()

    empty = Settings(tmp_path / "empty")
    database = Database(empty)
    restore_backup(empty, database, backup, replace=False)
    assert new_id(database) > backed_up
    database.close()
