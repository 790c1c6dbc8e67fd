"""Studies, their cases and raters, and every answer given.

The patient page's evaluations are a study too: its raters are accounts, and it gains a case
whenever one of them evaluates a new explanation.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.db.accounts import Account
from dashboard.db.base import Base, now

# Ids travel in addresses and requests, so that of a deleted row must never pass to a new one.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def is_id(id: object) -> bool:
    """Ids come from browsers, and one that does not fit the column is an error to the database."""
    return type(id) is int and 0 < id < 2**31


def owned_by(table: str, **options: Any) -> Mapped[int]:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


class Study(Base):
    __tablename__ = "studies"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    state: Mapped[str]
    design: Mapped[str]  # a Design, as JSON
    created_at: Mapped[datetime] = mapped_column(default=now)


class Case(Base):
    __tablename__ = "cases"
    __table_args__ = (UniqueConstraint("study_id", "key"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = owned_by("studies")
    key: Mapped[str]  # its number in a study; in the clinic, a digest of what was shown
    label: Mapped[str]
    outcome: Mapped[bool | None]
    predicted: Mapped[bool | None]
    decoy: Mapped[bool] = mapped_column(default=False)
    bars_to_rate: Mapped[int] = mapped_column(default=0)  # spares a progress count the JSON
    shown: Mapped[str | None]  # an ExplainedPatient, as JSON; an imported table has none
    # The rest is the clinic's. A record first evaluated without a unique id has a record key.
    record_key: Mapped[str | None] = mapped_column(index=True)
    id_assigned: Mapped[bool] = mapped_column(server_default=false())  # it has got one since
    what_if: Mapped[bool] = mapped_column(server_default=false())


class Rater(Base):
    __tablename__ = "raters"
    __table_args__ = (
        UniqueConstraint("study_id", "name"),
        UniqueConstraint("study_id", "account_id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = owned_by("studies")
    name: Mapped[str]
    account_id: Mapped[int | None] = mapped_column(ForeignKey(Account.id))
    token_hash: Mapped[str | None] = mapped_column(unique=True)  # None: no link works
    link_paused: Mapped[bool] = mapped_column(default=False)  # restored, and not yet confirmed
    started_at: Mapped[datetime | None]  # also when they consented, where consent was asked


class Assignment(Base):
    """One case before one rater. A rater's order of cases is the order of these ids."""

    __tablename__ = "assignments"
    __table_args__ = (UniqueConstraint("rater_id", "case_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    rater_id: Mapped[int] = owned_by("raters")
    case_id: Mapped[int] = owned_by("cases", index=True)
    given_outcome: Mapped[bool | None]  # in the clinic: what this clinician's record said
    outcome_corrected: Mapped[bool] = mapped_column(server_default=false())  # no upload resets it
    estimate_before: Mapped[float | None]
    estimate_after: Mapped[float | None]


class AnswerColumns:
    verdict: Mapped[str]
    reason: Mapped[str | None]
    comment: Mapped[str]
    at: Mapped[datetime | None]  # an imported table does not say


class CurrentAnswer(AnswerColumns, Base):
    __tablename__ = "answers"

    assignment_id: Mapped[int] = owned_by("assignments", primary_key=True)
    feature: Mapped[str] = mapped_column(primary_key=True)


class PastAnswer(AnswerColumns, Base):
    """Every answer as it arrived, the current one included. Rows are never changed."""

    __tablename__ = "answer_history"
    __table_args__ = (UniqueConstraint("assignment_id", "request_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    assignment_id: Mapped[int] = owned_by("assignments")
    feature: Mapped[str]
    request_id: Mapped[str]
