"""What every response tells the browser to enforce."""

from dash import Dash
from flask import Response, g, request

from dashboard.access import cookies
from dashboard.access.guard import STATIC_ENDPOINTS
from dashboard.db.tokens import new_token

# Mantine and Plotly style their elements inline.
CONTENT_POLICY = (
    "default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def csrf_token() -> str:
    if "csrf" not in g:
        g.csrf = request.cookies.get(cookies.CSRF) or new_token()
    token: str = g.csrf
    return token


def install_headers(app: Dash) -> None:
    policy = CONTENT_POLICY.format(scripts=" ".join(app.csp_hashes()))

    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["X-Content-Type-Options"] = "nosniff"
        if app.server.config["SESSION_COOKIE_SECURE"]:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        if request.endpoint not in STATIC_ENDPOINTS:
            response.headers["Cache-Control"] = "no-store"
            if not request.cookies.get(cookies.CSRF):
                cookies.set_cookie(response, cookies.CSRF, csrf_token())
        return response

    app.server.after_request(protect)
