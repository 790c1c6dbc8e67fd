"""Builds and trainings with their progress, where every server process can see them."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from dashboard.db.base import Base, now


class Job(Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    model: Mapped[str]
    # Names the work, so that two who ask for the same share one job.
    task: Mapped[str] = mapped_column(index=True)
    state: Mapped[str] = mapped_column(default="running")
    started: Mapped[bool] = mapped_column(default=False)  # its server holds the job's lock
    cancel_asked: Mapped[bool] = mapped_column(default=False)
    done: Mapped[float] = mapped_column(default=0.0)
    step: Mapped[str] = mapped_column(default="Starting")
    message: Mapped[str] = mapped_column(default="")
    version: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
