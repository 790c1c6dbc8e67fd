"""The bar at the top of every page."""

from collections.abc import Sequence

from dash import dcc, html

from dashboard.access.roles import COORDINATORS, STAFF, visitor
from dashboard.components.layout import Child, aria
from dashboard.components.page import Page, Visit, address
from dashboard.components.widgets import LeaveButton
from explainers.service import Service


def header(pages: Sequence[Page], current: Page, visit: Visit, service: Service) -> html.Header:
    parts: list[Child] = [html.Span("IME dashboard", className="brand")]
    if visitor().is_among(STAFF):
        menus = [_model_menu(visit, service) if current.uses_model else None, _account_menu()]
        parts += [_navigation(pages, visit), html.Div(menus, className="actions")]
    elif visitor().rater_id is not None:
        parts.append(LeaveButton())
    return html.Header(parts, className="top no-print")


def _navigation(pages: Sequence[Page], visit: Visit) -> html.Nav:
    listed = [page for page in pages if page.nav and visitor().is_among(page.roles)]
    return html.Nav(
        [
            dcc.Link(
                page.title,
                href=address(page.path, model=visit.query.get("model")),
                className="current" if _section(visit.path) == _section(page.path) else "",
            )
            for page in sorted(listed, key=lambda page: page.nav or 0)
        ]
    )


def _section(path: str) -> str:
    return path.split("/")[1]


def _model_menu(visit: Visit, service: Service) -> html.Details:
    titles = {entry.name: entry.title for entry in service.models()}
    items: list[Child] = [
        dcc.Link(title, href=visit.url(model=name)) for name, title in titles.items()
    ]
    if visitor().is_among(COORDINATORS):
        items += [html.Hr(), dcc.Link("Train a model…", href="/train")]
    return _menu("Model", titles.get(visit.model, "Choose a model"), items)


def _account_menu() -> html.Details:
    items: list[Child] = [dcc.Link("Change password", href="/password")]
    if visitor().is_among(COORDINATORS):
        items += [dcc.Link("Accounts", href="/accounts"), dcc.Link("Audit log", href="/audit")]
    items += [html.Hr(), html.Button("Sign out", className="signs-out")]
    return _menu("Signed in as", visitor().name, items)


def _menu(purpose: str, label: str, items: Sequence[Child]) -> html.Details:
    button = html.Summary(label, className="button", **aria(label=f"{purpose}: {label}"))
    return html.Details([button, html.Div(items)], className="menu")
