"""Studies, cases, raters and answers."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    studies = create_table(
        "studies",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("design", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        unique("studies", "name"),
    )
    created_at = datetime.now(UTC).replace(tzinfo=None)
    clinic = {"name": "clinic", "state": "open", "design": '{"format": 1, "source": "clinic"}'}
    op.bulk_insert(studies, [{**clinic, "created_at": created_at}])
    create_table(
        "cases",
        owner("cases", "study_id", "studies"),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("outcome", sa.Boolean),
        sa.Column("predicted", sa.Boolean),
        sa.Column("decoy", sa.Boolean, nullable=False),
        sa.Column("bars_to_rate", sa.Integer, nullable=False),
        sa.Column("shown", sa.Text),
        unique("cases", "study_id", "key"),
    )
    create_table(
        "raters",
        owner("raters", "study_id", "studies"),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column(
            "account_id", sa.Integer, sa.ForeignKey("accounts.id", name="fk_raters_account_id")
        ),
        sa.Column("token_hash", sa.Text),
        sa.Column("started_at", sa.DateTime),
        unique("raters", "study_id", "name"),
        unique("raters", "study_id", "account_id"),
        unique("raters", "token_hash"),
    )
    create_table(
        "assignments",
        owner("assignments", "rater_id", "raters"),
        owner("assignments", "case_id", "cases"),
        sa.Column("given_outcome", sa.Boolean),
        sa.Column("estimate_before", sa.Double),
        sa.Column("estimate_after", sa.Double),
        unique("assignments", "rater_id", "case_id"),
    )
    op.create_index("ix_assignments_case_id", "assignments", ["case_id"])
    op.create_table(
        "answers",
        *answer_columns("answers"),
        sa.PrimaryKeyConstraint("assignment_id", "feature", name="pk_answers"),
    )
    create_table(
        "answer_history",
        *answer_columns("answer_history"),
        sa.Column("request_id", sa.Text, nullable=False),
        unique("answer_history", "assignment_id", "request_id"),
    )


def create_table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    return op.create_table(
        name,
        sa.Column("id", sa.Integer, nullable=False),
        *parts,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        sqlite_autoincrement=True,
    )


def owner(table: str, column: str, parent: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{parent}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Integer, key, nullable=False)


def unique(table: str, *columns: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(*columns, name=f"uq_{table}_{'_'.join(columns)}")


def answer_columns(table: str) -> list[sa.Column[Any]]:
    return [
        owner(table, "assignment_id", "assignments"),
        sa.Column("feature", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("comment", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime),
    ]
