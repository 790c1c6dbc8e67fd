"""Tombstones of deleted studies, raters and cases, so that a restore does not bring them back."""

import zlib
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, func, insert, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from dashboard.db.base import Base
from dashboard.db.studies import Case, Rater, Study

type DeletableTable = type[Study | Rater | Case]
UNKNOWN_CHECKSUM = -1  # the row was already missing when the tombstones table was created


class Tombstone(Base):
    """Holds no name, label or value of the deleted row."""

    __tablename__ = "tombstones"

    table_name: Mapped[str] = mapped_column(primary_key=True)
    row_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    checksum: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)


def delete_permanently(
    session: Session, table: DeletableTable, *conditions: ColumnElement[bool]
) -> None:
    """Delete the matching rows and leave a tombstone for each. Cascaded rows need none."""
    existing = select(Tombstone.row_id, Tombstone.checksum).filter_by(
        table_name=table.__tablename__
    )
    keys = compute_checksums(session, table, *conditions).items() - set(session.execute(existing))
    if keys:
        rows = [
            {"table_name": table.__tablename__, "row_id": row_id, "checksum": checksum}
            for row_id, checksum in keys
        ]
        session.execute(insert(Tombstone), rows)
    session.execute(delete(table).where(*conditions))


def compute_checksums(
    session: Session, table: DeletableTable, *conditions: ColumnElement[bool]
) -> dict[int, int]:
    """Return a checksum of each matching row, by id.

    Two homes restored from one backup assign the same ids to different new rows. 16 bits tell
    those apart, and are too few to recover a rater's name or a patient's values.
    """
    query: Select[*tuple[Any, ...]]
    if table is Study:
        query = select(Study.id, Study.created_at)
    elif table is Rater:
        query = select(Rater.id, Study.created_at, Rater.name).join_from(Rater, Study)
    else:
        key = func.coalesce(Case.record_key, Case.key)  # `key` changes when an id is assigned
        query = select(Case.id, Study.created_at, key).join_from(Case, Study)
    return {
        row_id: zlib.crc32(" ".join(map(str, identity)).encode()) & 0xFFFF
        for row_id, *identity in session.execute(query.where(*conditions))
    }
