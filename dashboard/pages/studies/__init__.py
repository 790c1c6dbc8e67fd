"""The coordinator's pages for studies: the list, the design, and one study's tabs."""

from dash import Dash

from dashboard.access.roles import COORDINATORS
from dashboard.components.page import Page
from dashboard.pages.studies import (
    cases,
    design_form,
    designing,
    frame,
    listing,
    paused_links,
    raters,
    results,
)
from dashboard.pages.studies import study as one_study
from dashboard.workspace import Workspace

STUDY = "/studies/<int:study_id>"
PAGES = [
    Page("/studies", "Studies", COORDINATORS, listing.layout, nav=4),
    Page("/studies/new", "New study", COORDINATORS, design_form.layout),
    Page(STUDY, "Study", COORDINATORS, one_study.layout),
    Page(f"{STUDY}/design", "Design", COORDINATORS, design_form.layout),
    Page(f"{STUDY}/preview", "Preview", COORDINATORS, cases.preview_layout),
    Page(f"{STUDY}/report", "Report", COORDINATORS, results.report_layout),
]


def register(app: Dash, workspace: Workspace) -> None:
    for part in (listing, designing, frame, cases, raters, results, paused_links):
        part.register(app, workspace)
