"""Servers that tests start on 127.0.0.1, and stop."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import requests
from waitress import wasyncore
from waitress.server import create_server

from dashboard.access.cookies import ENTRY_PREFIX
from dashboard.serving import THREAD_COUNT

# A browser started with these can reach nothing but the servers here.
QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class ThreadServer:
    """The app under waitress in this process, where a test can reach its workspace."""

    def __init__(self, app):
        self._sockets = {}
        self._server = create_server(
            app.server, self._sockets, threads=THREAD_COUNT, host="127.0.0.1", port=0
        )
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self.url = f"http://127.0.0.1:{self._server.effective_port}"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.task_dispatcher.shutdown()
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))
        self._thread.join(10)


class ProcessServer:
    """`ime serve` as a user starts it. It keeps its port when started again."""

    def __init__(self, home, **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(home).with_name(f"server-{self.port}.log")
        self._environment = {**os.environ, "IME_HOME": str(home), **environment}

    def start(self):
        command = [
            sys.executable,
            "-m",
            "dashboard",
            "serve",
            "--no-browser",
            f"--port={self.port}",
        ]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=self._environment, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.link = self.process.stdout.readline().strip()
        assert self.link.startswith("http"), self.log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


def session_from(link):
    """An HTTP session that has followed a sign-in link or a rater's link."""
    session = requests.Session()
    session.trust_env = False
    response = session.get(link)
    response.raise_for_status()
    if nonce := response.url.partition("#")[2]:
        session.headers["X-Rater-Id"] = session.cookies[ENTRY_PREFIX + nonce]
    session.headers["X-CSRFToken"] = session.cookies["_csrf_token"]
    return session
