"""Training a model on a cohort, step by step."""

from dash import Dash

from dashboard.access.roles import COORDINATORS
from dashboard.components.page import Page
from dashboard.pages.training import choices, following, mapping, outcome, review, starting, upload
from dashboard.pages.training.layout import layout
from dashboard.workspace import Workspace

PAGES = [Page("/train", "Train a model", COORDINATORS, layout)]


def register(app: Dash, workspace: Workspace) -> None:
    for step in (upload, choices, outcome, mapping, review, starting, following):
        step.register(app, workspace)
