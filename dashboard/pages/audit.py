"""The audit log, for coordinators to read."""

from dash import Dash, html
from flask import Flask, Response

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.downloads import download, download_link
from dashboard.components.layout import card, page_body
from dashboard.components.page import Page, Visit
from dashboard.components.widgets import LongTable
from dashboard.db.audit import audit_events, audit_read
from dashboard.workspace import Workspace
from explainers.spreadsheets import csv_file

MOST_SHOWN = 2000
HEADERS = ["When (UTC)", "Who", "What", "About"]


def _rows(workspace: Workspace, limit: int | None = None) -> list[list[str]]:
    with workspace.database.read() as session:
        return [
            [f"{event.at:%Y-%m-%d %H:%M:%S}", event.actor, event.action, event.subject]
            for event in audit_events(session, limit)
        ]


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    rows = _rows(workspace, MOST_SHOWN)
    lead = "Sign-ins, training, changes to studies and accounts, and exports. No patient's values."
    if len(rows) == MOST_SHOWN:
        lead += f" The latest {MOST_SHOWN:,} are shown; the download has them all."
    return page_body(
        "Audit log",
        card(None, LongTable("audit-log", "the log", HEADERS, rows)),
        lead=lead,
        actions=download_link("Download CSV", "/audit.csv"),
    )


def register(app: Dash, workspace: Workspace) -> None:
    server: Flask = app.server

    @server.get("/audit.csv")
    @allow(COORDINATORS)
    def download_audit_log() -> Response:
        audit_read(workspace.database, visitor().name, "exported the audit log")
        return download(csv_file([HEADERS, *_rows(workspace)]), "audit.csv")


PAGES = [Page("/audit", "Audit log", COORDINATORS, layout)]
