"""What a page module declares, and what its layout is told."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode
from uuid import uuid4

from dash import set_props
from dash.development.base_component import Component

from dashboard.access.roles import Roles
from dashboard.workspace import Workspace


@dataclass(frozen=True)
class Visit:
    path: str
    query: Mapping[str, str]
    arguments: Mapping[str, Any]  # the variable parts of the path
    model: str  # as the address says, or else the default model

    @property
    def params(self) -> dict[str, Any]:
        return {**self.query, **self.arguments}

    def url(self, **changes: object) -> str:
        return address(self.path, **{**self.query, **changes})


@dataclass(frozen=True)
class Page:
    path: str  # a Flask rule, such as "/studies/<int:study_id>"
    title: str
    roles: Roles
    layout: Callable[[Workspace, Visit], Component]
    nav: int | None = None  # its place in the header, if it has one
    uses_model: bool = False  # whether the header offers the choice of model


def address(path: str, /, **query: object) -> str:
    """A path with a query, leaving out what is None."""
    encoded = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{path}?{encoded}" if encoded else path


def query_of(search: str | None) -> dict[str, str]:
    """From the `search` of the component "location"."""
    return dict(parse_qsl((search or "").lstrip("?")))


def navigate(url: str) -> None:
    """From a callback, show the page at `url`, drawing it afresh if it is the current one."""
    set_props("destination", {"data": {"url": url, "once": uuid4().hex}})
