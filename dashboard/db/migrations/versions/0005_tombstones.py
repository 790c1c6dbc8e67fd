"""Tombstones of deleted rows, and paused links."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "raters", sa.Column("link_paused", sa.Boolean, nullable=False, server_default=sa.false())
    )
    tombstones = op.create_table(
        "tombstones",
        sa.Column("table_name", sa.Text, nullable=False),
        sa.Column("row_id", sa.Integer, nullable=False),
        sa.Column("checksum", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("table_name", "row_id", "checksum", name="pk_tombstones"),
    )
    for table_name in ("studies", "raters", "cases"):
        rows = [
            {"table_name": table_name, "row_id": row_id, "checksum": -1}
            for row_id in find_missing_ids(op.get_bind(), table_name)
        ]
        op.bulk_insert(tombstones, rows)


def find_missing_ids(connection: sa.Connection, table_name: str) -> set[int]:
    """Earlier formats kept no tombstones, but never reused an id: each gap is a removed row."""
    if connection.dialect.name == "postgresql":
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    else:
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    last_id = connection.scalar(sa.text(query), {"name": table_name}) or 0
    stored_ids = connection.scalars(sa.text(f"SELECT id FROM {table_name}"))
    return set(range(1, last_id + 1)) - set(stored_ids)
