"""Reading a SQLite database on a full or read-only disk, through a copy in memory."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Engine

from dashboard.db.engines import create_memory_engine
from dashboard.db.revisions import known_revisions, refuse_if_newer, stored_revision, upgrade
from explainers.errors import Unavailable

MAX_COPY_ATTEMPTS = 3


def load_memory_copy(path: Path) -> Engine:
    """Return a read-only engine on a migrated copy of `path`. Writes nothing to disk."""
    engine = create_memory_engine(_copy_consistently(path))
    try:
        with engine.begin() as connection:
            revision = stored_revision(connection)
            refuse_if_newer(revision)
            if revision != known_revisions()[-1]:
                upgrade(connection)
            connection.exec_driver_sql("PRAGMA query_only = ON")
    except BaseException:
        engine.dispose()
        raise
    return engine


def _copy_consistently(path: Path) -> sqlite3.Connection:
    """The source is read without locks, so a copy is discarded if the files changed meanwhile."""
    for _ in range(MAX_COPY_ATTEMPTS):
        file_stats = _stat_files(path)
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            with closing(_connect_without_locks(path)) as source:
                source.backup(copy)
        except sqlite3.Error as error:
            copy.close()
            raise Unavailable(f"The database could not be read: {error}.") from None
        if _stat_files(path) == file_stats:
            return copy
        copy.close()
    raise Unavailable("The database changed while it was being read. Try again.")


def _connect_without_locks(path: Path) -> sqlite3.Connection:
    """A normal connection, even a read-only one, has to create the -shm file."""
    uri = f"{path.resolve().as_uri()}?mode=ro"
    if _get_log_path(path) not in _stat_files(path):
        return sqlite3.connect(f"{uri}&immutable=1", uri=True)
    # immutable=1 would ignore the commits in the write-ahead log. Exclusive mode reads them and
    # indexes them in memory; the lock-free VFS permits that mode on a read-only file.
    vfs = "win32-none" if path.resolve().drive else "unix-none"
    connection = sqlite3.connect(f"{uri}&vfs={vfs}", uri=True)
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _get_log_path(path: Path) -> Path:
    return path.resolve().with_name(f"{path.resolve().name}-wal")


def _stat_files(path: Path) -> dict[Path, tuple[int, int]]:
    """Size and mtime of the database file and, if it exists, its write-ahead log."""
    stats = {file: file.stat() for file in (path, _get_log_path(path)) if file.exists()}
    return {file: (stat.st_size, stat.st_mtime_ns) for file, stat in stats.items()}
