"""The audit log: who did what, and when. It never holds a patient's id or values."""

import logging
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from dashboard.db.base import Base, now
from dashboard.db.database import Database, DatabaseNotWritable

COMMAND_LINE = "command line"
log = logging.getLogger(__name__)


class AuditEvent(Base):
    __tablename__ = "audit_events"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]


def audit(session: Session, actor: str, action: str, subject: str = "") -> None:
    """Log in the same transaction as the deed, so that neither happens without the other."""
    session.add(AuditEvent(actor=actor, action=action, subject=subject))


def audit_read(database: Database, actor: str, action: str, subject: str = "") -> None:
    """Record an export or backup. A full or read-only disk diverts the event to the log."""
    try:
        with database.write() as session:
            audit(session, actor, action, subject)
    except DatabaseNotWritable:
        log.warning("The audit log is not writable, so it does not record: %s %s", actor, action)


def audit_events(session: Session, limit: int | None = None) -> Sequence[AuditEvent]:
    return session.scalars(select(AuditEvent).order_by(AuditEvent.id.desc()).limit(limit)).all()
