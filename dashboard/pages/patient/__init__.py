"""The patient page: a record on the left, and its risk, explained, on the right."""

from dash import Dash

from dashboard.access.roles import STAFF
from dashboard.components.page import Page
from dashboard.pages.patient import answers, clinic_list, file_report, routes
from dashboard.pages.patient.layout import layout
from dashboard.workspace import Workspace

PAGES = [Page("/", "Patient", STAFF, layout, nav=1, uses_model=True)]


def register(app: Dash, workspace: Workspace) -> None:
    for part in (answers, file_report, clinic_list, routes):
        part.register(app, workspace)
