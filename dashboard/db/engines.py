"""Connecting to SQLite or PostgreSQL."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, make_url
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError

from explainers.errors import Refusal

# A page retries an unsaved answer, so long waits would soon take up all the server's threads.
LOCK_WAIT_SECONDS = 5
CONNECT_SECONDS = 5


def connect(address: str) -> Engine:
    try:
        url = make_url(address)
        if url.get_backend_name() != "sqlite":
            return _connect_postgresql(url)
    except ArgumentError, ValueError:
        raise Refusal(
            "IME_DATABASE_URL should read postgresql://user:password@host/name."
        ) from None
    except ImportError:
        raise Refusal('PostgreSQL needs its driver: pip install ".[postgres]"') from None
    if url.database and not Path(url.database).exists():
        Path(url.database).touch(mode=0o600)  # SQLite gives its side files the same permissions
    # hide_parameters keeps patients' values out of error messages, and so out of logs.
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": LOCK_WAIT_SECONDS})
    return _add_sqlite_listeners(engine)


def create_memory_engine(connection: sqlite3.Connection) -> Engine:
    """Wrap `connection`, which the engine closes when it is disposed."""
    engine = create_engine(
        "sqlite://", creator=lambda: connection, poolclass=StaticPool, hide_parameters=True
    )
    return _add_sqlite_listeners(engine)


def _add_sqlite_listeners(engine: Engine) -> Engine:
    event.listen(engine, "connect", _configure_sqlite)
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _connect_postgresql(url: URL) -> Engine:
    url = url.set(query={"connect_timeout": str(CONNECT_SECONDS), **url.query})
    engine = create_engine(url, hide_parameters=True, pool_pre_ping=True)
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_postgresql(connection: DBAPIConnection, _: object) -> None:
    connection.cursor().execute(f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'")
    connection.commit()  # a rollback would undo the setting


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the driver would otherwise begin late, and never for DDL
    connection.execute("PRAGMA synchronous = FULL")  # "Saved" must survive a power cut
    connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the disk's cache
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # what is deleted for good is overwritten
    connection.execute("PRAGMA temp_store = MEMORY")  # a large sort must not need a writable disk


def _begin_sqlite(connection: Connection) -> None:
    # A writer that began as a reader fails at once if another wrote meanwhile; this one queues.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
