"""GET /health: whether this server can save an answer, an upload and a model."""

import logging
from pathlib import Path
from tempfile import TemporaryFile

from flask import Flask

from dashboard.access.roles import ANYONE, allow
from dashboard.workspace import Workspace
from explainers.errors import Unavailable

PROBE_BYTES = 256 * 1024
log = logging.getLogger(__name__)


def install_health_route(server: Flask, workspace: Workspace) -> None:
    @server.get("/health")
    @allow(ANYONE)
    def get_health() -> dict[str, str]:
        # SQLite reuses its write-ahead log, so commits can succeed for a while on a full disk.
        _check_directory_writable(workspace.settings.home)
        workspace.database.check_writable()
        workspace.cached(["health"], lambda: "ok", str)
        return {"status": "ok"}


def _check_directory_writable(directory: Path) -> None:
    try:
        with TemporaryFile(dir=directory) as file:
            file.write(bytes(PROBE_BYTES))
    except OSError as error:
        log.error("IME_HOME is not writable: %s", error.strerror)
        raise Unavailable(f"The server's disk cannot be written: {error.strerror}.") from None
