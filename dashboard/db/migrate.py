"""Bringing a database to today's format when it is opened."""

import logging
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Engine, text

from dashboard.db.base import now
from dashboard.db.revisions import known_revisions, refuse_if_newer, stored_revision, upgrade
from dashboard.db.snapshot import write_snapshot

MIGRATION_LOCK = 0x1AE  # any number that all servers of one PostgreSQL database agree on
log = logging.getLogger(__name__)


def bring_up_to_date(reader: Engine, writer: Engine, home: Path) -> None:
    if _is_current(reader):
        return
    with FileLock(home / "migration.lock", mode=0o600):
        _use_write_ahead_log(writer)
        with writer.begin() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))
            revision = stored_revision(connection)  # another process may have gone first
            if revision in known_revisions()[:-1]:
                copy = home / f"before-upgrade-{revision}-{now():%Y%m%d-%H%M%S}.sqlite"
                copy.unlink(missing_ok=True)
                try:
                    write_snapshot(reader, copy)
                except BaseException:
                    copy.unlink(missing_ok=True)  # a partial copy must not pass for a backup
                    raise
                log.warning("Upgrading the database. Its copy from before is %s", copy)
            upgrade(connection)


def _is_current(engine: Engine) -> bool:
    with engine.connect() as connection:
        revision = stored_revision(connection)
    refuse_if_newer(revision)
    return revision == known_revisions()[-1]


def _use_write_ahead_log(engine: Engine) -> None:
    """So that reading never waits for a writer. SQLite remembers this in the file."""
    if engine.dialect.name == "sqlite":
        connection = engine.raw_connection()  # the mode cannot change inside a transaction
        connection.cursor().execute("PRAGMA journal_mode = WAL")
        connection.close()
