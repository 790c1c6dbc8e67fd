"""The cookies, and their flags."""

from datetime import timedelta

from flask import Response, current_app, request

SIGN_IN = "ime_sign_in"
RETURN_PATH = "ime_return_path"  # for the owner's link, which cannot carry one
LINK_PREFIX = "ime_rater_"  # followed by a rater's id; holds their link's token
ENTRY_PREFIX = "ime_entry_"  # followed by a nonce; holds a rater's id for assets/rater-tab.js
CSRF = "_csrf_token"  # Dash reads this one and echoes it in CSRF_HEADER
CSRF_HEADER = "X-CSRFToken"


def get_link_cookies() -> dict[str, str]:
    """The tokens of the raters' links that are open in this browser, by cookie name."""
    return {name: token for name, token in request.cookies.items() if name.startswith(LINK_PREFIX)}


def set_cookie(response: Response, name: str, value: str, lasts: timedelta | None = None) -> None:
    """Without `lasts`, the cookie ends when the browser closes."""
    response.set_cookie(
        name,
        value,
        max_age=lasts,
        httponly=not name.startswith((CSRF, ENTRY_PREFIX)),
        samesite="Lax",
        secure=current_app.config["SESSION_COOKIE_SECURE"],
    )
