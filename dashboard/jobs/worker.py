"""The code that runs inside a worker process."""

import logging
import os
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from dashboard.jobs.types import CANCELLED_MESSAGE, JobOutcome, JobRequest
from dashboard.settings import SAMPLE_DATA
from explainers.errors import Refusal
from explainers.progress import Progress, ignore_progress
lazy from explainers.models.model import Model
lazy from explainers.service import Service

CRASHED_MESSAGE = "Something went wrong on the server. Its log says where. Nothing was saved."
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaskContext:
    """The first argument of every task."""

    service: Service
    model_name: str = ""
    version: str | None = None
    progress: Progress = ignore_progress  # raises once the job is cancelled
    loading_progress: Progress = ignore_progress  # never raises

    def load_model(self) -> Model:
        """Cancellation does not interrupt this, since the superseding job needs the same model."""
        model = self.service.model(self.model_name, self.version)
        model.open_submodels(self.loading_progress)
        return model


class _JobCancelled(BaseException):
    """Not an Exception, so that no handler in a task catches it."""


class _WorkerState:
    def __init__(self, connection: Connection, models_directory: Path) -> None:
        self._connection, self._models_directory = connection, models_directory
        self._lock = Lock()
        self._job_id = self._cancelled_job_id = ""
        self._done = 0.0

    @cached_property
    def _service(self) -> Service:
        return Service(self._models_directory, SAMPLE_DATA)

    def run_task(self, job_id: str, request: JobRequest[Any]) -> Any:
        with self._lock:
            self._job_id, self._done = job_id, 0.0
        context = TaskContext(
            self._service, request.model, request.version, self._check_in, self._send_progress
        )
        self._check_in(0, "Starting")
        return request.function(context, *request.arguments)

    def receive_cancellations(self) -> None:
        """Runs in a thread. End of file means that the server has exited, however it did."""
        with suppress(EOFError, OSError):
            while True:
                self._cancelled_job_id, is_forced = self._connection.recv()
                with self._lock:
                    # At 1 a model is being published, and "cancelled" would no longer be true.
                    if is_forced and (self._done < 1 or self._job_id != self._cancelled_job_id):
                        kill_process_group(os.getpid())
        kill_process_group(os.getpid())

    def _check_in(self, done: float, step: str) -> None:
        if self._cancelled_job_id == self._job_id and self._done < 1:
            raise _JobCancelled
        self._send_progress(done, step)

    def _send_progress(self, done: float, step: str) -> None:
        with self._lock:
            self._done = float(done)
            self._connection.send((self._done, step))


_state: _WorkerState


def initialize_worker(connection: Connection, models_directory: Path, niceness: int) -> None:
    global _state
    if sys.platform != "win32":
        os.setpgid(0, 0)  # joblib's processes join this group, and are killed with it
        os.nice(niceness)
    _state = _WorkerState(connection, models_directory)
    Thread(target=_state.receive_cancellations, daemon=True).start()


def run_job(job_id: str, request: JobRequest[Any]) -> JobOutcome:
    """Never raises: an unexpected error's message may quote a patient's values."""
    try:
        return JobOutcome("done", _state.run_task(job_id, request))
    except _JobCancelled:
        return JobOutcome("cancelled", message=CANCELLED_MESSAGE)
    except Refusal as error:
        return JobOutcome("failed", error, str(error))
    except MemoryError:
        message = "The machine ran out of memory. Nothing was saved."
    except OSError as error:
        message = f"The model could not be written: {error.strerror}. Nothing was saved."
    except Exception as error:
        log_crash(error, request.function.__name__)
        message = CRASHED_MESSAGE
    return JobOutcome("failed", message=message)


def log_crash(error: Exception, activity: str) -> None:
    """Log the type and the stack of `error`, without its message."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s in %s\n%s", type(error).__name__, activity, frames)


def kill_process_group(leader_pid: int) -> None:
    with suppress(OSError):  # all of its processes have exited
        if sys.platform == "win32":
            os.kill(leader_pid, signal.SIGTERM)
        else:
            os.killpg(leader_pid, signal.SIGKILL)
