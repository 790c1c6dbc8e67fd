"""What surrounds every tab of a study: its name, its state, and opening, closing and deleting."""

from dash import Dash, Input, State, dcc, html

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.layout import Child, link_button, page_body
from dashboard.components.page import address, navigate
from dashboard.components.study_controls import confirmed_button
from dashboard.studies import store
from dashboard.studies.deletion import delete_study
from dashboard.studies.example import EXAMPLE_ID
from dashboard.studies.store import StoredStudy
from dashboard.workspace import Workspace
from explainers.cohorts.text import counted

STUDY_ID = State("study-id", "data")


def study_url(study_id: int, page: str = "", /, **query: object) -> str:
    return address(f"/studies/{study_id}/{page}".rstrip("/"), **query)


def study_title(study: StoredStudy) -> str:
    if study.id == EXAMPLE_ID:
        return "The paper's Table 5"
    return "Clinic evaluations" if study.design.source == "clinic" else study.name


def origin(study: StoredStudy) -> str:
    model = study.design.model
    if model:
        return model.title
    if study.id == EXAMPLE_ID:
        return "Published example, read-only"
    return "Answers from the patient page" if study.design.source == "clinic" else "Imported table"


def framed(study: StoredStudy, *children: Child) -> html.Div:
    return page_body(
        study_title(study),
        dcc.Store(id="study-id", data=study.id),
        *children,
        lead=_summary(study),
        actions=_actions(study),
    )


def _summary(study: StoredStudy) -> list[Child]:
    design = study.design
    facts = [design.credit or origin(study)]
    if design.model:
        facts += [counted(len(design.features), "rated feature")]
        facts += ["raters' own estimates"] * design.plan.estimates
        facts += [counted(design.plan.decoys, "decoy")] * (design.plan.decoys > 0)
    state = html.Span(study.state.title(), className=f"state {study.state}")
    return [state, " ", " · ".join(facts)] if design.takes_raters else [" · ".join(facts)]


def _actions(study: StoredStudy) -> list[Child]:
    if study.id == EXAMPLE_ID:
        return []
    what = "every clinic evaluation" if study.design.source == "clinic" else f"“{study.name}”"
    question = f"Delete {what}, with all cases, raters and answers? This cannot be undone."
    actions: list[Child] = [confirmed_button("study-delete", "Delete", question)]
    if not study.design.takes_raters:
        return actions
    if study.state == store.State.OPEN:
        return [*actions, confirmed_button("study-close", "Close study", _closing(study))]
    if study.state == store.State.CLOSED:
        return [*actions, html.Button("Open again", id="study-open", className="button")]
    return [
        *actions,
        link_button("Change design", study_url(study.id, "design")),
        html.Button("Open study", id="study-open", className="button primary"),
    ]


def _closing(study: StoredStudy) -> str:
    debrief = ", and will be shown the debrief" * (study.design.plan.decoys > 0)
    return f"Close “{study.name}”? Raters can then answer no more{debrief}. You can open it again."


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("study-open", "n_clicks"), STUDY_ID, prevent_initial_call=True)
    @allow(COORDINATORS)
    def open_study(_: int, study_id: int) -> None:
        store.set_open(workspace.database, visitor().name, study_id, True)
        navigate(study_url(study_id, tab="raters"))

    @app.callback(Input("study-close", "submit_n_clicks"), STUDY_ID, prevent_initial_call=True)
    @allow(COORDINATORS)
    def close_study(_: int, study_id: int) -> None:
        store.set_open(workspace.database, visitor().name, study_id, False)
        navigate(study_url(study_id, tab="results"))

    @app.callback(Input("study-delete", "submit_n_clicks"), STUDY_ID, prevent_initial_call=True)
    @allow(COORDINATORS)
    def delete(_: int, study_id: int) -> None:
        delete_study(workspace.database, visitor().name, study_id)
        navigate("/studies")
