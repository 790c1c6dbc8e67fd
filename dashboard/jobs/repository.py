"""The rows of builds and trainings, through which all servers follow and cancel them.

The server that runs a job holds the job's file lock. The operating system releases it when that
server exits, so a running row whose lock is free belongs to a job that has died.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from dashboard.db.audit import audit
from dashboard.db.base import now
from dashboard.db.database import Database
from dashboard.db.jobs import Job
from dashboard.jobs.types import CANCELLED_MESSAGE, STOPPED_MESSAGE, JobOutcome, JobStatus, Queue
from explainers.models.store import ModelStore

RETENTION = timedelta(days=7)


class JobRepository:
    def __init__(self, database: Database, store: ModelStore) -> None:
        self._database, self._store = database, store
        self._held_locks: dict[str, BaseFileLock] = {}

    def get_submission_lock(self) -> BaseFileLock:
        """Held, across servers, from the search for a job's key until its row is created."""
        return self._create_lock("start")

    def create_job(self, status: JobStatus, key: str) -> None:
        row = Job(id=status.id, kind=status.kind, model=status.model, task=key, step=status.step)
        row.started = True
        self._held_locks[row.id] = self._create_lock(row.id)
        try:
            self._held_locks[row.id].acquire()
            with self._database.write() as session:
                is_expired = Job.created_at < now() - RETENTION
                session.execute(delete(Job).where(is_expired, Job.state != "running"))
                session.add(row)
        except BaseException:
            self.release_lock(row.id)
            raise

    def find_jobs(self, *conditions: Any) -> Sequence[Job]:
        """Return the matching rows, newest first, after closing those whose job has died."""
        query = select(Job).where(*conditions).order_by(Job.created_at.desc())
        with self._database.read() as session:
            rows = session.scalars(query).all()
        dead_rows = [row for row in rows if row.state == "running" and not self._is_locked(row.id)]
        if not dead_rows:
            return rows
        for row in dead_rows:
            self.finish_job(row.id, JobOutcome("failed", message=STOPPED_MESSAGE))
        with self._database.read() as session:
            return session.scalars(query).all()

    def save_progress(self, status: JobStatus) -> bool:
        """Return whether the job should go on."""
        with self._database.read() as session:
            row = session.get(Job, status.id)
        if row is None or row.cancel_asked or row.state != "running":
            return False
        if (row.done, row.step) != (status.done, status.step):
            with self._database.write() as session:
                _update_running_job(session, status.id, done=status.done, step=status.step)
        return True

    def request_cancellation(self, job_id: str, actor: str) -> None:
        with self._database.write() as session:
            if row := _update_running_job(session, job_id, cancel_asked=True):
                audit(session, actor, "cancelled training", row.model)

    def finish_job(self, job_id: str, outcome: JobOutcome, actor: str = "") -> None:
        """Call once the job's process has stopped. A finished row is left unchanged."""
        self._store.sweep()
        with self._database.write() as session:
            row = _update_running_job(session, job_id, state=outcome.state, message=outcome.message)
            if row and outcome.state == "done":
                row.done, row.version = 1.0, outcome.result
                if row.kind == Queue.TRAIN:
                    audit(session, actor, "trained model", f"{row.model} {row.version}")
            elif row and row.cancel_asked:
                row.state, row.message = "cancelled", CANCELLED_MESSAGE
        self.release_lock(job_id)

    def release_lock(self, job_id: str) -> None:
        lock = self._held_locks.pop(job_id, None) or self._create_lock(job_id)
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()

    def _is_locked(self, job_id: str) -> bool:
        if job_id in self._held_locks:
            return True
        try:
            with self._create_lock(job_id).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _create_lock(self, name: str) -> BaseFileLock:
        """A request's thread acquires it and the scheduler's thread releases it."""
        path = self._store.lock(f"_job-{name}").lock_file  # no model's name starts with "_"
        return FileLock(path, mode=0o600, thread_local=False)


def convert_to_status(row: Job) -> JobStatus:
    return JobStatus(
        row.id, row.kind, row.model, row.state, row.done, row.step, row.message, row.version
    )


def _update_running_job(session: Session, job_id: str, **changes: object) -> Job | None:
    """Return the row, or None if the job has finished."""
    statement = update(Job).where(Job.id == job_id, Job.state == "running")
    return session.scalar(statement.values(**changes).returning(Job))
