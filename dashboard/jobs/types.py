"""What callers, the runner and its workers exchange."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from explainers.errors import Unavailable

CANCELLED_MESSAGE = "Cancelled. Nothing was saved."
STOPPED_MESSAGE = "The work was stopped before it ended, perhaps for lack of memory."


class Queue(StrEnum):
    """Each has its own workers, so a job never waits for a job of a slower queue."""

    INTERACTIVE = "interactive"  # one patient
    BATCH = "batch"  # lists, studies, validation and the gallery
    BUILD = "build"  # this value and the next are stored in `jobs.kind`
    TRAIN = "train"


@dataclass(frozen=True)
class JobRequest[Result]:
    """A call of `function(context, *arguments)`, where `context` is a `TaskContext`."""

    queue: Queue
    key: str  # identifies the result: requests with one key share one job
    function: Callable[..., Result]
    arguments: tuple[Any, ...] = ()
    model: str = ""
    version: str | None = None
    is_inline: bool = False  # fast enough to run in the caller's thread, without a job
    retains_result: bool = False  # until the runner closes, so only for a bounded set of keys


@dataclass(frozen=True)
class Subscriber:
    """A page that polls for results. A job that has no subscriber left is cancelled."""

    id: str
    revision: int = 0  # of the page's state; see `JobRunner.cancel_superseded`
    retry: bool = False  # whether to start a failed job again
    is_prefetch: bool = False  # it does not poll, and its jobs start after all others


@dataclass(frozen=True)
class JobStatus:
    id: str
    kind: str
    model: str
    state: str = "running"  # also while queued; then "done", "failed" or "cancelled"
    done: float = 1.0
    step: str = ""
    message: str = ""  # why it failed
    version: str | None = None  # of the model that it made

    @property
    def finished(self) -> bool:
        return self.state != "running"


@dataclass(frozen=True)
class JobOutcome:
    state: str
    result: Any = None  # of a failed job: its Refusal, if it raised one
    message: str = ""


class JobNotReady(Unavailable):
    """The job that computes a result is still running, or has failed."""

    def __init__(self, status: JobStatus) -> None:
        super().__init__(status.message or "The result is being computed. Try again shortly.")
        self.status = status
