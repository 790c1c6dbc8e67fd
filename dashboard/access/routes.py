"""Ways in and out for an account: a password, the owner's link, and signing out."""

import hmac
from datetime import timedelta
from threading import Lock

from flask import Blueprint, Response, make_response, redirect, request

from dashboard.access import cookies
from dashboard.access.links import single_use_token
from dashboard.access.plain_pages import plain_page
from dashboard.access.return_paths import sanitize_return_path
from dashboard.access.roles import ANYONE, STAFF, allow, visitor
from dashboard.access.sign_ins import (
    TooManyAttempts,
    sign_in_owner,
    sign_in_with_password,
    sign_out,
)
from dashboard.db.database import Database
from explainers.errors import Refusal

RETURN_PATH_LIFETIME = timedelta(minutes=10)


def account_routes(database: Database, owner_token: str | None) -> Blueprint:
    routes = Blueprint("accounts", __name__, template_folder="templates")
    single_use = Lock()  # taken once, and never released

    def form(status: int = 200, problem: str = "") -> Response:
        return_path = sanitize_return_path(request.values.get("next"))
        response = plain_page(
            "sign_in.html",
            status,
            problem=problem,
            name=request.form.get("name", ""),
            return_path=return_path,
            has_owner_link=owner_token is not None,
        )
        if owner_token and not problem:
            cookies.set_cookie(response, cookies.RETURN_PATH, return_path, RETURN_PATH_LIFETIME)
        return response

    @routes.get("/sign-in")
    @allow(ANYONE)
    def show_sign_in() -> Response:
        token = request.args.get("token")
        if token is None:
            return form()
        if owner_token and _is_owners(token, owner_token, single_use):
            return _enter(request.cookies.get(cookies.RETURN_PATH), sign_in_owner(database))
        return form(403, "This link is no longer valid. Each start of the app prints a new one.")

    @routes.post("/sign-in")
    @allow(ANYONE)
    def sign_in() -> Response:
        try:
            token = sign_in_with_password(database, request.form["name"], request.form["password"])
        except Refusal as refusal:
            return form(429 if isinstance(refusal, TooManyAttempts) else 403, str(refusal))
        return _enter(request.form.get("next"), token)

    @routes.post("/sign-out")
    @allow(STAFF)
    def leave() -> Response:
        sign_out(database, request.cookies[cookies.SIGN_IN], visitor().name)
        response = make_response(redirect("/sign-in", 303))
        response.delete_cookie(cookies.SIGN_IN)
        return response

    return routes


def _is_owners(token: str, owner_token: str, single_use: Lock) -> bool:
    if hmac.compare_digest(token.encode(), single_use_token(owner_token).encode()):
        return single_use.acquire(blocking=False)
    return hmac.compare_digest(token.encode(), owner_token.encode())


def _enter(return_path: str | None, token: str) -> Response:
    """Redirecting at once takes a link's token out of the address bar."""
    response = make_response(redirect(sanitize_return_path(return_path), 303))
    cookies.set_cookie(response, cookies.SIGN_IN, token)
    response.delete_cookie(cookies.RETURN_PATH)
    return response
