"""Copying a whole database, of either kind, to and from a single SQLite file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Column, ColumnElement, Connection, Engine, MetaData, Table, func, select

from dashboard.db.engines import connect
from dashboard.db.revisions import stored_revision, upgrade
from dashboard.settings import sqlite_address

BATCH_ROWS = 2000
SQLITE_COUNTERS = Table("sqlite_sequence", MetaData(), Column("name"), Column("seq"))


def write_snapshot(source: Engine, path: Path) -> None:
    """The database as it stood at one moment, even while others write to it."""
    # One SQLite transaction already sees a single moment.
    options = {} if source.dialect.name == "sqlite" else {"isolation_level": "REPEATABLE READ"}
    with source.execution_options(**options).begin() as reading, snapshot_connection(path) as copy:
        upgrade(copy, stored_revision(reading) or "base")
        replace_rows(reading, copy)


@contextmanager
def snapshot_connection(path: Path) -> Iterator[Connection]:
    engine = connect(sqlite_address(path))
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def replace_rows(source: Connection, target: Connection) -> None:
    """Both must be at the same revision."""
    originals, copies = _tables(source), _tables(target)
    for table in reversed(copies.values()):
        target.execute(table.delete())
    for name, table in copies.items():
        rows = source.execute(originals[name].select(), execution_options={"yield_per": BATCH_ROWS})
        for batch in rows.mappings().partitions(BATCH_ROWS):
            target.execute(table.insert(), [dict(row) for row in batch])
        if table.autoincrement_column is not None:
            _continue_numbering(target, table, _last_id(source, originals[name]))


def _tables(connection: Connection) -> dict[str, Table]:
    """As they are stored, which may be an older format; parents come before their children."""
    metadata = MetaData()
    metadata.reflect(connection)
    return {t.name: t for t in metadata.sorted_tables if t.name != "alembic_version"}


def _last_id(connection: Connection, table: Table) -> int:
    """The highest id ever given out, even to a row since deleted."""
    if connection.dialect.name == "postgresql":
        counted = connection.scalar(select(func.pg_sequence_last_value(_sequence(table))))
    else:
        counted = connection.scalar(select(SQLITE_COUNTERS.c.seq).filter_by(name=table.name))
    return max(counted or 0, connection.scalar(select(func.max(table.c.id))) or 0)


def _continue_numbering(connection: Connection, table: Table, source_last: int) -> None:
    """Past every id that either database has used, since an open page may still hold one."""
    last = max(source_last, _last_id(connection, table))
    if not last:
        return
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.setval(_sequence(table), last)))
    else:
        connection.execute(SQLITE_COUNTERS.delete().filter_by(name=table.name))
        connection.execute(SQLITE_COUNTERS.insert().values(name=table.name, seq=last))


def _sequence(table: Table) -> ColumnElement[str]:
    return func.pg_get_serial_sequence(table.name, "id")
