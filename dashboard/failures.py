"""What a visitor sees, and what the log gets, when a request fails."""

import logging
import time
import traceback

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException

from dashboard.access.guard import STRANGER
from dashboard.access.plain_pages import plain_page
from dashboard.db.database import DatabaseUnavailable
from explainers.errors import Refusal, Unavailable

TITLES = {403: "No access", 404: "Not found"}
SLOW_SECONDS = 2
log = logging.getLogger(__name__)


def install_failure_pages(server: Flask) -> None:
    @server.errorhandler(HTTPException)
    def declined(error: HTTPException) -> Response:
        return _answer(error.code or 500, error.description or error.name)

    @server.errorhandler(Refusal)
    def refused(refusal: Refusal) -> Response:
        if isinstance(refusal, DatabaseUnavailable) and g.visitor == STRANGER:
            return _answer(503, "The database could not be used.")  # the cause may name its host
        return _answer(503 if isinstance(refusal, Unavailable) else 400, str(refusal))

    @server.errorhandler(Exception)
    def crashed(error: Exception) -> Response:
        # The error's own message may quote a patient's values, so only its kind and place are kept.
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s in %s %s\n%s", type(error).__name__, request.method, request.url_rule, frames)
        return _answer(500, "Something went wrong on the server. Its log says where.")


def install_request_log(server: Flask) -> None:
    """By route and never by address, which may hold a link's token."""

    @server.before_request
    def start_clock() -> None:
        g.started = time.monotonic()

    @server.after_request
    def log_notable(response: Response) -> Response:
        seconds = time.monotonic() - g.get("started", time.monotonic())
        if response.status_code >= 400 or seconds > SLOW_SECONDS:
            log.info(
                "%s %s: %d in %.1f s",
                request.method,
                request.url_rule,
                response.status_code,
                seconds,
            )
        return response


def _answer(status: int, problem: str) -> Response:
    if "text/html" not in request.accept_mimetypes.values():  # a script, which shows the text
        return Response(problem, status, mimetype="text/plain")
    title = TITLES.get(status, "That did not work")
    return plain_page("problem.html", status, title=title, problem=problem)
