"""A clinic case gets a record key, a what-if flag and a permanent label."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

IN_CLINIC = "study_id = (SELECT id FROM studies WHERE name = 'clinic')"


def upgrade() -> None:
    op.add_column("cases", sa.Column("record_key", sa.Text))
    op.create_index("ix_cases_record_key", "cases", ["record_key"])
    flags = (("cases", "what_if"), ("cases", "id_assigned"), ("assignments", "outcome_corrected"))
    for table, column in flags:
        op.add_column(
            table, sa.Column(column, sa.Boolean, nullable=False, server_default=sa.false())
        )
    op.execute(f"UPDATE cases SET what_if = true WHERE {IN_CLINIC} AND label LIKE '% (edited)'")
    # A stored outcome may be a correction, so no upload may overwrite it.
    op.execute("UPDATE assignments SET outcome_corrected = true WHERE given_outcome IS NOT NULL")
    store_numbered_labels(op.get_bind())


def store_numbered_labels(connection: sa.Connection) -> None:
    """Earlier formats numbered repeated labels, as in "7 (2)", each time that they read them."""
    query = sa.text(f"SELECT id, label FROM cases WHERE {IN_CLINIC} ORDER BY id")
    rows = connection.execute(query).all()
    stored_labels = {label for _, label in rows}
    last_numbers: dict[str, int] = {}
    for case_id, label in rows:
        number = last_numbers.get(label, 0) + 1
        while number > 1 and f"{label} ({number})" in stored_labels:
            number += 1
        last_numbers[label] = number
        if number > 1:
            update = sa.text("UPDATE cases SET label = :label WHERE id = :id")
            connection.execute(update, {"label": f"{label} ({number})", "id": case_id})
