"""From an address to its page. Dash's own pages have no notion of who may see which."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from dash import ClientsideFunction, Dash, Input, Output, html
from flask import abort
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from dashboard.access.roles import SIGNED_IN, Roles, allow, visitor
from dashboard.components.header import header
from dashboard.components.layout import alert, page_body
from dashboard.components.page import Page, Visit, query_of
from dashboard.workspace import Workspace
from explainers.errors import Refusal


class Router:
    def __init__(self, pages: Sequence[Page], workspace: Workspace) -> None:
        self.pages = pages
        self._workspace = workspace
        self._rules = Map([Rule(page.path, endpoint=page) for page in pages]).bind("")

    def find(self, path: str) -> tuple[Page, Mapping[str, Any]] | None:
        with suppress(HTTPException):
            return self._rules.match(path)
        return None

    def roles(self, path: str) -> Roles | None:
        found = self.find(path)
        return found and found[0].roles

    def draw(self, path: str, query: Mapping[str, str]) -> html.Div:
        page, arguments = self.find(path) or abort(404, "There is no page at this address.")
        if not visitor().is_among(page.roles):
            abort(403, "Your sign-in does not give access to this page.")
        service = self._workspace.service
        visit = Visit(path, query, arguments, query.get("model") or service.models()[0].name)
        try:
            body = page.layout(self._workspace, visit)
        except Refusal as refusal:
            body = page_body(page.title, html.Div(alert(str(refusal)), id="message"))
        # A new key makes React start afresh, so no input keeps what was typed on the last page.
        return html.Div(
            [header(self.pages, page, visit, service), html.Main(body)], key=uuid4().hex
        )

    def register(self, app: Dash) -> None:
        @app.callback(
            Output("page", "children"),
            Input("location", "pathname"),
            Input("location", "search"),
            Input("redraw", "data"),
        )
        @allow(SIGNED_IN)
        def show_page(path: str, search: str | None, _: object) -> html.Div:
            return self.draw(unquote(path), query_of(search))

        app.clientside_callback(
            ClientsideFunction("ime", "navigate"),
            Input("destination", "data"),
            prevent_initial_call=True,
        )
