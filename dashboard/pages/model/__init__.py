"""The model page: what a model is for, how well it does, and what it has learned."""

from dash import Dash

from dashboard.access.roles import STAFF
from dashboard.components.page import Page
from dashboard.pages.model import deleting, layout, performance, validating, versions, waiting
from dashboard.workspace import Workspace

PAGES = [Page("/model", "Model", STAFF, layout.layout, nav=3, uses_model=True)]


def register(app: Dash, workspace: Workspace) -> None:
    for part in (layout, waiting, performance, validating, versions, deleting):
        part.register(app, workspace)
