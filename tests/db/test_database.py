import socket
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import bindparam, column, select, table, text

from dashboard.db import engines
from dashboard.db.accounts import Account
from dashboard.db.base import Base
from dashboard.db.database import Database, DatabaseUnavailable
from dashboard.db.engines import connect
from dashboard.db.revisions import known_revisions, stored_revision, upgrade
from dashboard.db.snapshot import write_snapshot
from dashboard.settings import Settings
from explainers.errors import Refusal
from tests.waiting import TIMEOUT_SECONDS

CHANGE = text("UPDATE studies SET state = 'open'")


def test_the_migrations_build_exactly_the_declared_tables(database):
    for tables in ("accounts", "audit", "jobs", "mappings", "studies", "tombstones"):
        import_module(f"dashboard.db.{tables}")
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        assert stored_revision(connection) == known_revisions()[-1]


def test_a_migration_takes_a_copy_first(storage):
    storage.make_home()
    old = connect(storage.database)
    with old.begin() as connection:
        upgrade(connection, "0001")
        connection.execute(
            text("INSERT INTO accounts VALUES (7, 'a', 'clinician', NULL, true, '2027-01-01')")
        )
    old.dispose()

    database = Database(storage)
    with database.read() as session:
        assert session.scalars(select(Account.name)).all() == ["a"]
    database.close()
    [copy] = storage.home.glob("before-upgrade-0001-*.sqlite")
    with closing(sqlite3.connect(copy)) as kept:
        assert kept.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
        assert kept.execute("SELECT id, name FROM accounts").fetchall() == [(7, "a")]


def test_a_newer_database_is_refused_untouched(storage, database):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    database.close()
    before = {path: path.read_bytes() for path in storage.home.glob("*.sqlite")}
    with pytest.raises(Refusal, match="newer release"):
        Database(storage)
    assert before == {path: path.read_bytes() for path in storage.home.glob("*.sqlite")}


def test_several_first_starts_at_once(storage):
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(Database, [storage] * 4))
    with opened[0].read() as session:
        assert session.scalars(text("SELECT name FROM studies")).all() == ["clinic"]
    for database in opened:
        database.close()


def test_the_files_are_the_owners_alone(settings):
    with closing(Database(settings)) as database, database.write() as session:
        session.add(Account(name="a", role="clinician"))
        session.flush()
        for path in [settings.home, *settings.home.iterdir()]:
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


@pytest.mark.parametrize(
    "address", ["not an address", "oracle+nothing://x", "postgresql://127.0.0.1:x/a"]
)
def test_a_bad_address_is_a_plain_refusal(settings, address):
    with pytest.raises(Refusal, match="IME_DATABASE_URL"):
        Database(Settings(settings.home, address))


def test_a_damaged_database_is_a_plain_refusal(settings):
    settings.make_home()
    (settings.home / "ime.sqlite").write_text("This is not a database. " * 100)
    with pytest.raises(Refusal, match="not a database"):
        Database(settings)


def test_fetch_rows_sees_each_commit_and_translates_errors(database):
    query = select(Account.name).where(Account.role == bindparam("role"), Account.name != "b")
    assert database.fetch_rows(query, role="clinician") == []
    with database.write() as session:
        session.add_all(Account(name=name, role="clinician") for name in "ab")
    assert database.fetch_rows(query, role="clinician") == [("a",)]
    with pytest.raises(DatabaseUnavailable, match="nowhere"):
        database.fetch_rows(select(table("nowhere", column("name"))))


@pytest.mark.parametrize("name", ["which?", "100%25 sure"])
def test_a_folders_name_is_not_read_as_part_of_an_address(tmp_path, name):
    database = Database(Settings(tmp_path / name))
    write_snapshot(database.engine, tmp_path / name / "copy.sqlite")
    database.close()
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert {path.name for path in tmp_path.glob("*/*.sqlite")} == {"ime.sqlite", "copy.sqlite"}


def test_a_write_gives_up_on_a_lock_rather_than_hold_its_thread(storage, monkeypatch):
    monkeypatch.setattr(engines, "LOCK_WAIT_SECONDS", 1)
    database = Database(storage)

    def change():
        with database.write() as session:
            session.execute(CHANGE)

    with ThreadPoolExecutor(1) as pool, database.write() as holder:
        holder.execute(CHANGE)
        assert isinstance(pool.submit(change).exception(TIMEOUT_SECONDS), DatabaseUnavailable)
    change()
    database.close()


def test_a_postgresql_server_that_never_answers_is_given_up_on(settings, monkeypatch):
    pytest.importorskip("psycopg")
    monkeypatch.setattr(engines, "CONNECT_SECONDS", 2)
    with ThreadPoolExecutor(1) as pool, socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"postgresql://a@127.0.0.1:{silent.getsockname()[1]}/a"
        opening = pool.submit(Database, Settings(settings.home, address))
        assert isinstance(opening.exception(TIMEOUT_SECONDS), DatabaseUnavailable)
