"""One study, in three tabs."""

from dash import html

from dashboard.components.page import Visit
from dashboard.components.study_controls import tabs
from dashboard.pages.studies import cases, raters, results
from dashboard.pages.studies.frame import framed, study_url
from dashboard.pages.studies.paused_links import build_paused_links_alert
from dashboard.studies.example import EXAMPLE_ID
from dashboard.studies.store import State, get_study
from dashboard.workspace import Workspace

TABS = {"cases": cases.tab, "raters": raters.tab, "results": results.tab}


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    study = get_study(workspace.database, visit.params["study_id"])
    if study.id == EXAMPLE_ID:
        return framed(study, *results.tab(workspace, study, visit))
    current = visit.query.get("tab", "")
    if current not in TABS:
        current = "cases" if study.state == State.DRAFT else "results"
    links = [(name.title(), study_url(study.id, tab=name), name == current) for name in TABS]
    paused_links = build_paused_links_alert(workspace, study)
    return framed(
        study, paused_links, tabs("Study", links), *TABS[current](workspace, study, visit)
    )
