"""The start method of the child processes that Pebble runs."""

from collections.abc import Mapping
from typing import Any

from joblib.externals.loky.backend.context import LokyContext
from joblib.externals.loky.backend.process import LokyProcess


class ProcessContext(LokyContext):  # type: ignore[misc]
    """A multiprocessing context whose processes are new interpreters with `environment` added.

    A fork of a threaded server can deadlock, and the standard "spawn" method runs the caller's
    main script again. Loky's method does neither.
    """

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        # PYTHONSAFEPATH prevents imports from the working directory.
        self._environment = {"PYTHONSAFEPATH": "1", **(environment or {})}
        self.processes: list[LokyProcess] = []

    def Process(self, **options: Any) -> LokyProcess:
        self.processes.append(LokyProcess(env=self._environment, **options))
        return self.processes[-1]
