"""The page to return to after signing in."""

import re
from urllib.parse import quote, urlencode

from flask import request

# Browsers read "//host" and "/\host" as other sites, and strip tabs and line breaks first.
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")


def sanitize_return_path(path: str | None) -> str:
    """`path` if it is a path on this site, otherwise the home page."""
    return path if path and _LOCAL_PATH.fullmatch(path) else "/"


def build_sign_in_url() -> str:
    """The URL of a sign-in form that leads back to the current request's page."""
    query = quote(request.query_string, safe="%&=+")
    path = quote(request.path) + (f"?{query}" if query else "")
    return "/sign-in" if path == "/" else f"/sign-in?{urlencode({'next': path}, safe='/')}"
