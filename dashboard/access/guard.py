"""The one guard. Every request passes it, and whatever is not marked open is closed."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass

from dash import Dash
from flask import abort, g, redirect, request
from werkzeug import Response

from dashboard.access import cookies
from dashboard.access.paused_links import abort_if_paused
from dashboard.access.return_paths import build_sign_in_url
from dashboard.access.roles import (
    ANYONE,
    RATER_HEADER,
    RATERS,
    RATING_PATH,
    SIGNED_IN,
    Role,
    Roles,
    Visitor,
    allowed_roles,
)
from dashboard.access.sign_ins import signed_in_account
from dashboard.db.database import Database

CALLBACK_ENDPOINT = "/_dash-update-component"
PAGE_ENDPOINTS = ("/", "/<path:path>")
STATIC_ENDPOINTS = (
    "/_dash-component-suites/<string:package_name>/<path:fingerprinted_path>",
    "_dash_assets.static",
    "send_bundle",
)
# Dash's own routes, which hold code and the empty frame of a page, and no data.
FRAME_ENDPOINTS = (*STATIC_ENDPOINTS, "/_dash-layout", "/_dash-dependencies")

STRANGER = Visitor(frozenset({Role.STRANGER}))
LINK_CLOSED = "Your link is no longer open in this browser. Open it again to go on."
LINK_REVOKED = "Your link has been revoked or replaced. Ask the study's coordinator for a new one."


@dataclass(frozen=True)
class Guard:
    app: Dash
    database: Database
    page_roles: Callable[[str], Roles | None]  # None where no page has that path
    rater_for_token: Callable[[str], int | None]

    def check(self) -> Response | None:
        g.visitor = STRANGER
        if request.routing_exception:
            raise request.routing_exception  # an untrusted Host is refused before anything else
        if request.content_encoding:
            abort(415)  # Dash would inflate the body far past the limit on its size
        if self._view_roles() != ANYONE:
            g.visitor = self._identify()
            if g.visitor == STRANGER:
                return _ask_to_sign_in()
        if request.method not in ("GET", "HEAD") and not _sent_by_our_page():
            abort(403, "This request did not come from one of this site's pages. Reload and retry.")
        if not g.visitor.is_among(self._allowed_roles()):
            abort(403, "Your sign-in does not give access to this.")
        return None

    def _identify(self) -> Visitor:
        if RATER_HEADER in request.headers:
            return self._identify_rater(request.headers[RATER_HEADER])
        if request.path == RATING_PATH:
            return self._identify_link_holder()
        sign_in = request.cookies.get(cookies.SIGN_IN)
        if sign_in and (account := signed_in_account(self.database, sign_in)):
            return account
        return self._identify_link_holder() if request.endpoint in FRAME_ENDPOINTS else STRANGER

    def _identify_rater(self, claimed_id: str) -> Visitor:
        token = request.cookies.get(cookies.LINK_PREFIX + claimed_id) or abort(401, LINK_CLOSED)
        rater_id = self.rater_for_token(token)
        if rater_id is None or str(rater_id) != claimed_id:
            abort_if_paused(self.database, [token])
            abort(403, LINK_REVOKED)
        return Visitor(RATERS, rater_id=rater_id)

    def _identify_link_holder(self) -> Visitor:
        """A page load cannot send RATER_HEADER, so any valid link admits it to the empty frame."""
        tokens = cookies.get_link_cookies().values()
        if any(self.rater_for_token(token) is not None for token in tokens):
            return Visitor(RATERS)
        if tokens and request.path == RATING_PATH:
            abort_if_paused(self.database, tokens)
            abort(403, LINK_REVOKED)
        return STRANGER

    def _allowed_roles(self) -> Roles:
        if request.endpoint == CALLBACK_ENDPOINT:
            return self._callback_roles()
        if request.endpoint in PAGE_ENDPOINTS:
            return self.page_roles(request.path) or abort(404, "There is no page at this address.")
        return SIGNED_IN if request.endpoint in FRAME_ENDPOINTS else self._view_roles()

    def _view_roles(self) -> Roles:
        return allowed_roles(self.app.server.view_functions[request.endpoint])

    def _callback_roles(self) -> Roles:
        """All callbacks share one address; Dash picks among them by this same key."""
        try:
            body = request.get_json()
        except RecursionError:
            abort(400, "The request is nested too deeply.")
        output = body.get("output") if isinstance(body, dict) else None
        return allowed_roles(self.app.callback_map.get(str(output), {}).get("callback"))


def _ask_to_sign_in() -> Response:
    if request.method != "GET" or request.path.startswith(("/_", "/assets/", "/bundles/")):
        abort(401, "Your sign-in has lapsed.")
    return redirect("/leave" if request.path == RATING_PATH else build_sign_in_url())


def _sent_by_our_page() -> bool:
    # Cookies ignore ports, so another program on this host could plant one: ask the browser too.
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        return False
    expected = request.cookies.get(cookies.CSRF, "")
    given = request.headers.get(cookies.CSRF_HEADER) or request.form.get("csrf", "")
    return bool(expected) and hmac.compare_digest(given.encode(), expected.encode())
