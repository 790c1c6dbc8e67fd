"""Opening the database, and transactions that behave alike on SQLite and PostgreSQL."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, Select, text
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlalchemy.orm import Session

from dashboard.db.engines import connect
from dashboard.db.memory_copy import load_memory_copy
from dashboard.db.migrate import bring_up_to_date
from dashboard.settings import Settings
from explainers.errors import Unavailable

SQLITE_WRITE_ERROR_CODES = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
POSTGRESQL_WRITE_ERRORS = ("25006", "53100")  # read_only_sql_transaction, disk_full
log = logging.getLogger(__name__)


class DatabaseUnavailable(Unavailable):
    """The disk is full, the database is locked or damaged, or its server is away."""


class DatabaseNotWritable(DatabaseUnavailable):
    """The database's disk is full or read-only. Reading may still work."""


class Database:
    def __init__(self, settings: Settings, allow_read_only: bool = False) -> None:
        """Open the database, creating or migrating it where needed.

        With `allow_read_only`, a SQLite file that cannot be opened or migrated without writing is
        read into memory instead, and `write` raises DatabaseNotWritable.
        """
        settings.make_home()
        with plain_failures():
            self.engine = _open_engine(settings, allow_read_only)
        self._writer = self.engine.execution_options(writes=True)

    def read(self) -> AbstractContextManager[Session]:
        return _transaction(self.engine)

    def write(self) -> AbstractContextManager[Session]:
        """One transaction, which is on disk once the block has ended without an error."""
        return _transaction(self._writer)

    def check_writable(self) -> None:
        """Commit a write that changes no data. Raises DatabaseUnavailable if that fails."""
        with self.write() as session:
            session.execute(text("UPDATE alembic_version SET version_num = version_num"))
            if self.engine.dialect.name == "sqlite":  # which skips updates that change nothing
                session.execute(text("PRAGMA user_version = 0"))

    def fetch_rows(self, query: Select[*tuple[Any, ...]], **parameters: object) -> Sequence[Any]:
        """Run one read-only `query` without the cost of an ORM session."""
        with plain_failures(), self.engine.connect() as connection:
            return connection.execute(query, parameters).all()

    def truncate_write_ahead_log(self) -> None:
        """SQLite's log retains deleted rows. Must be called outside a transaction."""
        if self.engine.dialect.name == "sqlite":
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        self.engine.dispose()


def _open_engine(settings: Settings, allow_read_only: bool) -> Engine:
    engine = connect(settings.database)
    try:
        bring_up_to_date(engine, engine.execution_options(writes=True), settings.home)
    except BaseException as error:
        engine.dispose()
        path = engine.url.database if engine.dialect.name == "sqlite" else None
        if allow_read_only and path and _is_write_failure(getattr(error, "orig", error)):
            return load_memory_copy(Path(path))
        raise
    return engine


@contextmanager
def _transaction(engine: Engine) -> Iterator[Session]:
    with plain_failures(), Session(engine, expire_on_commit=False) as session, session.begin():
        yield session


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise  # a broken constraint means something particular to the caller
    except DatabaseError as error:
        raise _unavailable(error.orig) from None


def _unavailable(driver_error: BaseException | None) -> DatabaseUnavailable:
    cause = str(driver_error).partition("\n")[0]  # PostgreSQL's further lines may quote the row
    log.error("Database failure: %s", cause)
    error_type = DatabaseNotWritable if _is_write_failure(driver_error) else DatabaseUnavailable
    return error_type(f"The database could not be used: {cause}.")


def _is_write_failure(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.Error):
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return primary_code in SQLITE_WRITE_ERROR_CODES
    return isinstance(error, OSError) or getattr(error, "sqlstate", "") in POSTGRESQL_WRITE_ERRORS
