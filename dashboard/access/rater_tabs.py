"""A rater's identity, which belongs to one browser tab.

Tabs share cookies, so a cookie alone identifies no rater. Each opened link is held in a cookie
named after its rater, and a request selects one of those cookies with RATER_HEADER, whose value
assets/rater-tab.js keeps in the tab's session storage.
"""

import secrets
from collections.abc import Callable
from datetime import timedelta

from flask import Blueprint, Response, abort, make_response, redirect, request

from dashboard.access import cookies
from dashboard.access.paused_links import abort_if_paused
from dashboard.access.plain_pages import plain_page
from dashboard.access.roles import ANYONE, RATER_HEADER, RATING_PATH, allow
from dashboard.db.database import Database

ENTRY_LIFETIME = timedelta(minutes=10)
MAX_LINK_COOKIES = 40  # proxies limit the size of the Cookie header


def create_rater_routes(
    database: Database, rater_for_token: Callable[[str], int | None]
) -> Blueprint:
    routes = Blueprint("raters", __name__)

    @routes.get("/invitation")
    @allow(ANYONE)
    def accept_invitation() -> Response:
        """Redirect at once, which takes the token out of the address bar.

        The fragment names a cookie that tells the tab its rater. The tab deletes that cookie, so
        the same URL selects nobody when it is opened again from the browser's history.
        """
        token = request.args.get("token", "")
        rater_id = rater_for_token(token)
        if rater_id is None:
            abort_if_paused(database, [token])
            abort(
                403, "This link is not valid any more. Ask the study's coordinator for a new one."
            )
        nonce = secrets.token_hex(8)
        response = make_response(redirect(f"{RATING_PATH}#{nonce}", 303))
        for name in list(cookies.get_link_cookies())[: 1 - MAX_LINK_COOKIES]:  # oldest first
            response.delete_cookie(name)
        cookies.set_cookie(response, f"{cookies.LINK_PREFIX}{rater_id}", token)
        cookies.set_cookie(response, cookies.ENTRY_PREFIX + nonce, str(rater_id), ENTRY_LIFETIME)
        return response

    # Open to anyone, so that a rater whose link was revoked can leave too.
    @routes.post("/leave")
    @allow(ANYONE)
    def forget_link() -> Response:
        response = Response(status=204)
        name = cookies.LINK_PREFIX + request.headers.get(RATER_HEADER, "")
        if name in request.cookies:
            response.delete_cookie(name)
        return response

    @routes.get("/leave")
    @allow(ANYONE)
    def show_no_rater_page() -> Response:
        return plain_page("no_rater.html")

    return routes
