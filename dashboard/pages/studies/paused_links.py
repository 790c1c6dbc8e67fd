"""The notice of links that a restore has paused, above every tab of a study."""

from dash import Dash, Input, html

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.layout import alert
from dashboard.components.page import navigate
from dashboard.components.study_controls import confirmed_button
from dashboard.pages.studies.frame import STUDY_ID, study_url
from dashboard.studies.paused_links import confirm_links, count_paused_links
from dashboard.studies.store import StoredStudy
from dashboard.workspace import Workspace

EXPLANATION = (
    " This study was restored from a backup, which cannot know of links revoked since. Under "
    "Raters, revoke any link that should not work. Then confirm the rest."
)
QUESTION = "Let every paused link of this study work again?"


def build_paused_links_alert(workspace: Workspace, study: StoredStudy) -> html.Div | None:
    if study.name not in count_paused_links(workspace.database):
        return None
    text = html.Div([html.Strong("Raters' links are paused."), EXPLANATION])
    button = confirmed_button("study-confirm-links", "Confirm links", QUESTION)
    return alert(html.Div([text, button], className="alert-action"), "warning")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Input("study-confirm-links", "submit_n_clicks"), STUDY_ID, prevent_initial_call=True
    )
    @allow(COORDINATORS)
    def confirm_study_links(_: int, study_id: int) -> None:
        confirm_links(workspace.database, visitor().name, study_id)
        navigate(study_url(study_id, tab="raters"))
