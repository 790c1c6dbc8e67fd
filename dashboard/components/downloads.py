"""Files that the visitor saves."""

import io

from dash import html
from flask import Response, send_file

from dashboard.components.layout import Children


def download(data: bytes, filename: str) -> Response:
    # The name may hold a user's text, and reaches a header and then a folder.
    safe = "".join(letter if letter.isalnum() or letter in "._" else "-" for letter in filename)
    return send_file(io.BytesIO(data), as_attachment=True, download_name=safe.lstrip(".-"))


def download_link(label: Children, href: str, style: str = "button") -> html.A:
    return html.A(label, href=href, className=f"{style} no-print")
