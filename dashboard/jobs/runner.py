"""The one entry point for long work.

Builds and trainings have a row in the jobs table, and run until they finish or a user cancels
them. Every other job computes a result for the pages that poll for it. It writes nothing to the
database, and is cancelled when those pages need another result or stop polling.
"""

import atexit
import logging
import time
from contextlib import suppress
from copy import copy
from threading import Event, Lock, Thread
from typing import Any, cast
from uuid import uuid4

from dashboard.db.base import now
from dashboard.db.database import Database, DatabaseUnavailable
from dashboard.db.jobs import Job
from dashboard.jobs import tasks
from dashboard.jobs.repository import JobRepository, convert_to_status
from dashboard.jobs.scheduler import QUEUED_STEP, ScheduledJob, Scheduler, Subscription, can_start
from dashboard.jobs.types import (
    STOPPED_MESSAGE,
    JobNotReady,
    JobOutcome,
    JobRequest,
    JobStatus,
    Queue,
    Subscriber,
)
from dashboard.jobs.worker import TaskContext, log_crash
from explainers.cohorts.cohort import Cohort
from explainers.cohorts.packing import pack_cohort
from explainers.errors import Refusal, Unavailable
from explainers.models.options import TrainingOptions
from explainers.service import Service

LOOP_INTERVAL_SECONDS = 0.25
RESULT_TIMEOUT_SECONDS = 120  # browsers run the timers of a hidden tab once a minute
FIRST_WAIT_SECONDS = 0.15  # a job that is this fast costs its page no poll
log = logging.getLogger(__name__)


class JobRunner:
    def __init__(self, database: Database, service: Service) -> None:
        self._service, self._opened_at = service, now()
        self._repository = JobRepository(database, service.store)
        self._jobs: list[ScheduledJob] = []
        self._lock = Lock()  # guards `_jobs` and their subscriptions
        self._wakeup, self._is_closed = Event(), False
        self._thread = Thread(target=self._run_loop, name="job-runner", daemon=True)
        self.scheduler = Scheduler(service.store.root, self._wakeup.set)

    def get_result[Result](self, request: JobRequest[Result], subscriber: Subscriber) -> Result:
        """Start or join the job for `request.key`, and return its result.

        Raises the task's own Refusal, or JobNotReady while the job runs or after it has crashed.
        """
        if request.is_inline:
            context = TaskContext(self._service, request.model, request.version)
            return request.function(context, *request.arguments)
        with self._lock:
            job, should_wait = self._find_job(request.key), False
            if job is None or (job.status.state == "failed" and subscriber.retry):
                job = self._add_job(request, _create_status(request))
                should_wait = not subscriber.is_prefetch and can_start(job, self._jobs)
            job.subscriptions[subscriber.id] = Subscription(subscriber, time.monotonic())
        if should_wait:
            job.completion.wait(FIRST_WAIT_SECONDS)
        status = job.status
        if isinstance(job.result, Refusal):
            raise copy(job.result)  # a shared instance would accumulate tracebacks
        if status.state != "done":
            raise JobNotReady(status)
        return cast(Result, job.result)

    def cancel_superseded(self, subscriber: Subscriber) -> None:
        """Unsubscribe from the jobs last requested at a revision below `subscriber.revision`."""
        with self._lock:
            for job in self._jobs:
                subscription = job.subscriptions.get(subscriber.id)
                if subscription and subscription.subscriber.revision < subscriber.revision:
                    del job.subscriptions[subscriber.id]
                    self._wakeup.set()

    def ensure_built(self, name: str, retry: bool = False) -> JobStatus:
        """Start or join the build of the bundled model `name`, unless the model is ready."""
        if self._service.is_ready(name):
            return JobStatus("", Queue.BUILD, name, "done")
        self._service.schema(name)  # refuses an unknown or damaged model here, without a process
        request = JobRequest(Queue.BUILD, f"build {name}", tasks.build_model, model=name)
        with self._repository.get_submission_lock():
            for row in self._repository.find_jobs(Job.task == request.key)[:1]:
                # A failure is reported until `retry`, or every poll would start the build again.
                # One from before this server started is usually the last server's shutdown.
                is_recent_failure = row.state != "done" and row.created_at > self._opened_at
                if row.state == "running" or (is_recent_failure and not retry):
                    return convert_to_status(row)
            return self._submit_stored_job(request)

    def start_training(
        self,
        name: str,
        cohort: Cohort,
        options: TrainingOptions,
        actor: str,
        scheduler: str | None = None,
    ) -> JobStatus:
        self._service.check_new_name(name)
        options.check()
        arguments = pack_cohort(cohort), cohort.schema.to_toml(), cohort.notices, options, scheduler
        request = JobRequest(Queue.TRAIN, f"train {name}", tasks.train_model, arguments, name)
        with self._repository.get_submission_lock():
            if self._repository.find_jobs(Job.task == request.key, Job.state == "running"):
                raise Refusal(f"A model named {name} is being trained already.")
            return self._submit_stored_job(request, actor)

    def get_status(self, job_id: str) -> JobStatus | None:
        """Of a build or a training, on any server."""
        return next(map(convert_to_status, self._repository.find_jobs(Job.id == job_id)), None)

    def list_trainings(self) -> list[JobStatus]:
        """Those that are running, newest first."""
        rows = self._repository.find_jobs(Job.kind == Queue.TRAIN, Job.state == "running")
        return list(map(convert_to_status, rows))

    def cancel_training(self, job_id: str, actor: str) -> None:
        """The server that runs the job reads this from its row, so any server may call it."""
        self._repository.request_cancellation(job_id, actor)

    def close(self) -> None:
        """Kill this server's workers, and mark their jobs as failed."""
        atexit.unregister(self.close)
        with self._lock:
            self._is_closed = True
        self._wakeup.set()
        if self._thread.is_alive():
            self._thread.join()

    def _find_job(self, key: str) -> ScheduledJob | None:
        matches = (job for job in reversed(self._jobs) if job.request.key == key)
        return next((job for job in matches if not job.cancelled_at), None)

    def _add_job(
        self, request: JobRequest[Any], status: JobStatus, actor: str = ""
    ) -> ScheduledJob:
        if self._is_closed:
            raise Unavailable("The server is shutting down.")
        if not self._thread.is_alive():
            self._thread.start()
            atexit.register(self.close)
        self._jobs.append(ScheduledJob(request, status, actor))
        self._wakeup.set()
        return self._jobs[-1]

    def _submit_stored_job(self, request: JobRequest[str], actor: str = "") -> JobStatus:
        status = _create_status(request)
        self._repository.create_job(status, request.key)
        log.info("Starting to %s %s", request.queue, request.model)
        with self._lock:
            return self._add_job(request, status, actor).status

    def _run_loop(self) -> None:
        while not self._is_closed:
            self._wakeup.clear()
            try:
                self.scheduler.advance_jobs(self._expire_jobs())
                self._synchronize_rows()
            except Exception as error:  # without this thread no job would ever start again
                log_crash(error, "the job runner")
            self._wakeup.wait(LOOP_INTERVAL_SECONDS)
        self.scheduler.close()
        for job in self._jobs:
            if not job.status.finished:
                job.finish(JobOutcome("failed", message=STOPPED_MESSAGE))
        self._synchronize_rows()
        for job in self._jobs:
            if job.is_stored:  # the database is unavailable; the next reader closes the row
                self._repository.release_lock(job.status.id)

    def _expire_jobs(self) -> list[ScheduledJob]:
        """Drop old results and cancel jobs without subscribers. Return the unfinished jobs."""
        with self._lock:
            self._jobs = [job for job in self._jobs if not _is_expired(job)]
            jobs = [job for job in self._jobs if not job.status.finished]
            for job in jobs:
                if not (job.is_stored or job.is_subscribed):
                    job.cancel()
            # A page that has been left polls no more, so its job waits until it is cancelled.
            return sorted(jobs, key=lambda job: -job.last_polled_at)

    def _synchronize_rows(self) -> None:
        """A finished job stays in `_jobs` until its row is written, which outlasts an outage."""
        with suppress(DatabaseUnavailable):
            for job in [job for job in self._jobs if job.is_stored]:
                if job.status.finished:
                    outcome = JobOutcome(job.status.state, job.result, job.status.message)
                    self._repository.finish_job(job.status.id, outcome, job.actor)
                    with self._lock:
                        self._jobs.remove(job)
                elif not self._repository.save_progress(job.status):
                    job.cancel()


def _create_status(request: JobRequest[Any]) -> JobStatus:
    return JobStatus(uuid4().hex, request.queue.value, request.model, done=0.0, step=QUEUED_STEP)


def _is_expired(job: ScheduledJob) -> bool:
    if not job.status.finished or job.is_stored:
        return False
    if job.cancelled_at:
        return True
    is_retained = job.request.retains_result and job.status.state == "done"
    return not is_retained and time.monotonic() - job.finished_at > RESULT_TIMEOUT_SECONDS
