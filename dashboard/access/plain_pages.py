"""The pages shown without Dash, to people who may not be signed in."""

from flask import Response, make_response, render_template

from dashboard.access.headers import csrf_token
from dashboard.settings import ASSETS


def plain_page(template: str, status: int = 200, **values: object) -> Response:
    # The styles travel inside the page, so the assets can stay behind the guard.
    styles = "".join((ASSETS / name).read_text("utf-8") for name in ("theme.css", "plain.css"))
    page = render_template(template, styles=styles, csrf=csrf_token(), **values)
    return make_response(page, status)
