"""The HTTP server: waitress, in one process."""

import logging
import socket
from typing import cast
from wsgiref.types import WSGIApplication

from waitress.server import TcpWSGIServer, create_server

from dashboard.uploads import LARGEST_UPLOAD
from explainers.errors import Refusal

THREAD_COUNT = 8


def create_http_server(
    application: WSGIApplication, host: str, port: int, behind_https: bool
) -> TcpWSGIServer:
    """Bind `host` and `port`. Requests are served once the result's `run` is called."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error}. Try --port.") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of each queued request
    server = create_server(
        application,
        sockets=[listener],
        threads=THREAD_COUNT,
        url_scheme="https" if behind_https else "http",
        max_request_body_size=LARGEST_UPLOAD + 1024,
        asyncore_use_poll=True,
    )
    return cast(TcpWSGIServer, server)
