"""The server's handle on one worker process."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

lazy from pebble import ProcessPool

from dashboard.jobs import worker
from dashboard.jobs.types import STOPPED_MESSAGE, JobOutcome, JobRequest, Queue
lazy from dashboard.jobs.context import ProcessContext

NICENESS = {Queue.INTERACTIVE: 2, Queue.BATCH: 4, Queue.BUILD: 4, Queue.TRAIN: 10}


class WorkerProcess:
    """A Pebble pool of one process, with a pipe for progress and cancellation.

    One pool for each worker lets the runner send a job to the process that has its model loaded,
    and a process that is killed while it holds its pool's lock cannot block any other.
    """

    def __init__(self, queue: Queue, models_directory: Path) -> None:
        self.queue = queue
        self.loaded_models: set[str] = set()
        self.last_used_at = time.monotonic()
        self._connection, self._child_connection = Pipe()
        self._context = ProcessContext()
        self._pool = ProcessPool(
            max_workers=1,
            initializer=worker.initialize_worker,
            initargs=(self._child_connection, models_directory, NICENESS[queue]),
            context=self._context,
        )
        self._job_id = ""
        self._future: Future[JobOutcome] = Future()
        self._cancellation: tuple[str, bool] | None = None  # the last that was sent
        self._is_killed = False

    @property
    def pids(self) -> list[int]:
        """Several only if Pebble has replaced a process that died."""
        return [process.pid for process in self._context.processes if process.pid]

    @property
    def is_reusable(self) -> bool:
        processes = self._context.processes
        return not self._is_killed and self._pool.active and processes[0].is_alive()

    def start_job(self, job_id: str, request: JobRequest[Any], on_done: Callable[[], None]) -> None:
        self.loaded_models.add(request.model)
        self._job_id = job_id
        self._future = self._pool.schedule(worker.run_job, (job_id, request))
        self._future.add_done_callback(lambda _: on_done())

    def read_progress(self) -> tuple[float, str] | None:
        """Return the newest fraction and step that were reported since the last call."""
        progress = None
        while self._connection.poll():
            progress = self._connection.recv()
        return progress

    def cancel_job(self, force: bool) -> None:
        """The job stops at its next progress report. With `force` the process kills itself."""
        if (self._job_id, force) != self._cancellation:
            self._cancellation = self._job_id, force
            self._is_killed |= force
            self._connection.send(self._cancellation)

    def get_outcome(self) -> JobOutcome | None:
        """Return None while the job is running."""
        self.last_used_at = time.monotonic()
        if not self._future.done() and self._pool.active:
            return None
        self.read_progress()  # or the next job would show it
        if self._future.done() and not self._future.exception():
            return self._future.result()
        self._is_killed = True
        return JobOutcome("failed", message=STOPPED_MESSAGE)

    def close(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        for pid in self.pids:
            worker.kill_process_group(pid)
        self._connection.close()  # a process that is still starting exits on this
        self._pool.join()
        self._child_connection.close()
