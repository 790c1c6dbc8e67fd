"""Assigning queued jobs to a bounded set of workers, and stopping those that are cancelled."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from dashboard.jobs.process import WorkerProcess
from dashboard.jobs.types import (
    CANCELLED_MESSAGE,
    STOPPED_MESSAGE,
    JobOutcome,
    JobRequest,
    JobStatus,
    Queue,
    Subscriber,
)
from dashboard.jobs.worker import log_crash

MAX_WORKERS_PER_QUEUE = 2
IDLE_WORKER_TIMEOUT_SECONDS = 30 * 60
POLL_TIMEOUT_SECONDS = 20
PREFETCH_TIMEOUT_SECONDS = 300
CANCEL_GRACE_SECONDS = 5  # to stop at a progress report, which keeps the worker's models loaded
QUEUED_STEP = "Waiting for other jobs"


class Subscription(NamedTuple):
    subscriber: Subscriber
    polled_at: float

    @property
    def expires_at(self) -> float:
        is_prefetch = self.subscriber.is_prefetch
        return self.polled_at + (PREFETCH_TIMEOUT_SECONDS if is_prefetch else POLL_TIMEOUT_SECONDS)


@dataclass(eq=False)
class ScheduledJob:
    request: JobRequest[Any]
    status: JobStatus
    actor: str = ""
    subscriptions: dict[str, Subscription] = field(default_factory=dict)
    worker: WorkerProcess | None = None
    cancelled_at: float | None = None
    result: Any = None
    finished_at: float = 0.0
    completion: Event = field(default_factory=Event)

    @property
    def is_stored(self) -> bool:
        """Whether it has a row in the jobs table."""
        return self.request.queue in (Queue.BUILD, Queue.TRAIN)

    @property
    def group(self) -> tuple[Queue, str]:
        """A group's jobs run one at a time, so that one worker loads its model."""
        return self.request.queue, self.request.model or self.request.function.__name__

    @property
    def is_subscribed(self) -> bool:
        return any(each.expires_at > time.monotonic() for each in self.subscriptions.values())

    @property
    def last_polled_at(self) -> float:
        """0 if no page polls for it."""
        subscriptions = self.subscriptions.values()
        return max((s.polled_at for s in subscriptions if not s.subscriber.is_prefetch), default=0)

    def cancel(self) -> None:
        self.cancelled_at = self.cancelled_at or time.monotonic()

    def finish(self, outcome: JobOutcome) -> None:
        self.request = replace(self.request, arguments=())
        self.result, self.finished_at, self.worker = outcome.result, time.monotonic(), None
        self.status = replace(self.status, state=outcome.state, message=outcome.message)
        self.completion.set()


class Scheduler:
    """Not thread-safe: only the runner's thread calls it."""

    def __init__(self, models_directory: Path, on_job_done: Callable[[], None]) -> None:
        self._models_directory, self._on_job_done = models_directory, on_job_done
        self.workers: list[WorkerProcess] = []

    def advance_jobs(self, jobs: list[ScheduledJob]) -> None:
        """`jobs` are all unfinished jobs, in the order in which they should start."""
        queued_groups = {job.group for job in jobs if not (job.worker or job.cancelled_at)}
        for job in jobs:
            if job.worker:
                self._poll_job(job, job.worker, has_successor=job.group in queued_groups)
            elif job.cancelled_at:
                job.finish(JobOutcome("cancelled", message=CANCELLED_MESSAGE))
        for worker in self._list_idle_workers(jobs):
            idle_seconds = time.monotonic() - worker.last_used_at
            if idle_seconds > IDLE_WORKER_TIMEOUT_SECONDS or not worker.is_reusable:
                self._close_worker(worker)
        for job in jobs:
            if not (job.worker or job.status.finished) and can_start(job, jobs):
                self._start_job(job, self._list_idle_workers(jobs))

    def close(self) -> None:
        for worker in list(self.workers):
            self._close_worker(worker)

    def _start_job(self, job: ScheduledJob, idle_workers: list[WorkerProcess]) -> None:
        queue, model = job.request.queue, job.request.model
        candidates = [worker for worker in idle_workers if worker.queue == queue]
        worker = max(candidates, key=lambda worker: model in worker.loaded_models, default=None)
        try:
            if worker is None:
                self.workers.append(worker := WorkerProcess(queue, self._models_directory))
            worker.start_job(job.status.id, job.request, self._on_job_done)
        except (OSError, RuntimeError) as error:  # no process could be created
            log_crash(error, "starting a worker")
            if worker:
                self._close_worker(worker)
            job.finish(JobOutcome("failed", message=STOPPED_MESSAGE))
        else:
            job.worker, job.status = worker, replace(job.status, step="Starting")

    def _poll_job(self, job: ScheduledJob, worker: WorkerProcess, has_successor: bool) -> None:
        if progress := worker.read_progress():
            job.status = replace(job.status, done=progress[0], step=progress[1])
        if outcome := worker.get_outcome():
            if job.is_stored or not worker.is_reusable:  # exiting returns a training's memory
                self._close_worker(worker)
            job.finish(outcome)
        elif job.cancelled_at:
            is_overdue = time.monotonic() - job.cancelled_at > CANCEL_GRACE_SECONDS
            worker.cancel_job(force=job.is_stored or (is_overdue and not has_successor))

    def _list_idle_workers(self, jobs: list[ScheduledJob]) -> list[WorkerProcess]:
        return [worker for worker in self.workers if all(job.worker is not worker for job in jobs)]

    def _close_worker(self, worker: WorkerProcess) -> None:
        self.workers.remove(worker)
        worker.close()


def can_start(job: ScheduledJob, jobs: list[ScheduledJob]) -> bool:
    running_groups = [other.group for other in jobs if other.worker]
    running_count = sum(queue == job.request.queue for queue, _ in running_groups)
    return running_count < MAX_WORKERS_PER_QUEUE and job.group not in running_groups
