"""The patient page's evaluations: a clinician's own, or everyone's for a coordinator."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update
from flask import Flask, Response, request

from dashboard.access.roles import COORDINATORS, STAFF, allow, get_account_id, visitor
from dashboard.components import study_results
from dashboard.components.downloads import download
from dashboard.components.explanation import contribution_card, interaction_card, risk_card
from dashboard.components.layout import Child, alert, card, empty_state, link_button, page_body
from dashboard.components.light_table import Cell, choice, link, styled
from dashboard.components.page import Page, Visit, address, navigate
from dashboard.components.study_controls import confirmed_button, tabs
from dashboard.studies.answers import CLINIC
from dashboard.studies.clinic import NOT_EVALUATED, set_clinic_outcome
from dashboard.studies.deletion import delete_case
from dashboard.studies.files import EXPORTS, export_file
from dashboard.studies.loading import Scope, Wanted, load_ratings, shown_in_full
from dashboard.studies.ratings import Ratings, StudyCase
from dashboard.studies.results import analyse
from dashboard.studies.store import study_named
from dashboard.studies.table5 import Table5, class_words, table5
from dashboard.workspace import Workspace
from explainers.errors import Refusal
from explainers.explained import ModelStamp

PATH = "/evaluations"
ADVICE = "Newest first. Set the outcome once it is known."
UNKNOWN = "Not known"
OUTCOMES = {"": None, "event": True, "no_event": False}


def _scope() -> Scope:
    """All that this visitor may see."""
    if visitor().is_among(COORDINATORS):
        return Scope()
    return Scope(account_id=get_account_id())


def _load(workspace: Workspace, scope: Scope, wanted: Wanted = Wanted.CURRENT) -> Ratings:
    return load_ratings(workspace.database, study_named(workspace.database, CLINIC), scope, wanted)


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    ratings, everyone = _load(workspace, _scope()), visitor().is_among(COORDINATORS)
    whose = "Everyone's answers" if everyone else "Your answers"
    lead = f"{whose} from the patient page, with a row for each patient."
    if not len(ratings.answers):
        how = "On the patient page, choose Agree or Disagree beside a bar. It appears here."
        start = dcc.Link(
            "Go to the patient page", href="/", className="button primary returns-to-patient"
        )
        return page_body("Evaluations", empty_state("No evaluations yet", how, start), lead=lead)

    # Versions may differ in features and outcome, so each has a table. The newest comes first.
    models = dict(reversed(ratings.models.items()))
    requested = visit.query.get("tab") or visit.query.get("model")
    matches = (key for key, stamp in models.items() if requested in (key, stamp.name))
    model = next(matches, next(iter(models)))
    if len(models) > 1:
        ratings = _load(workspace, replace(_scope(), model=model))
    links = [
        (_format_tab_label(stamp, models.values()), visit.url(tab=key), key == model)
        for key, stamp in models.items()
    ]
    table = table5(ratings)
    view = study_results.table5_view(table, _rows(ratings, table), "evaluations-table")
    study = study_named(workspace.database, CLINIC)
    more = link_button("More statistics", address(f"/studies/{study.id}", model=model))
    advice = [
        html.Div(ADVICE, id="evaluations-message", role="status"),
        html.Div("Saving…", id="evaluations-saving", role="status", hidden=True),
    ]
    return page_body(
        "Evaluations",
        tabs("Model", links) if len(models) > 1 else None,
        dcc.Store(id="evaluations-model", data=model),
        study_results.headline_card(ratings, analyse(ratings)),
        card(f"{models[model].title}, version {models[model].version}", *view, aside=advice),
        study_results.comments_card(ratings),
        card(
            "Download",
            html.Div(
                study_results.export_links(f"{PATH}/export", model=model), className="actions"
            ),
        ),
        lead=lead,
        actions=more if everyone else None,
    )


def _format_tab_label(stamp: ModelStamp, stamps: Iterable[ModelStamp]) -> str:
    """Models that share a name or a title are told apart by outcome and version."""
    if sum(other.name == stamp.name or other.title == stamp.title for other in stamps) == 1:
        return stamp.title
    return f"{stamp.title} · {stamp.outcome.event} · {stamp.version[:6]}"


def _rows(ratings: Ratings, table: Table5) -> list[list[Cell]]:
    return study_results.table5_rows(ratings, table, partial(_heading, ratings))[::-1]


def _heading(ratings: Ratings, case: StudyCase) -> list[Cell]:
    words = class_words(ratings, case)
    options = {value: words[outcome] or UNKNOWN for value, outcome in OUTCOMES.items()}
    current = next(value for value, outcome in OUTCOMES.items() if outcome == case.outcome)
    outcome = choice(f"Outcome: {case.label}", options, current, {"case": case.id})
    if case.what_if and case.outcome is None:  # no patient had these values
        outcome = styled("What-if", "note")
    return [link(case.label, f"{PATH}/{case.id}"), outcome]


def case_layout(workspace: Workspace, visit: Visit) -> html.Div:
    scope = replace(_scope(), case_id=visit.params["case_id"])
    ratings = _load(workspace, scope, Wanted.CURRENT_WITH_TIMES)
    if not ratings.cases:
        raise Refusal(NOT_EVALUATED)
    shown = shown_in_full(workspace.database, ratings.cases[0])
    actions: list[Child] = [
        link_button("All evaluations", address(PATH, tab=shown.model.reference))
    ]
    if visitor().is_among(COORDINATORS):
        question = "Delete this case and every answer about it? This cannot be undone."
        actions.append(confirmed_button("evaluations-delete", "Delete case", question))
    return page_body(
        ratings.cases[0].label,
        dcc.Store(id="evaluations-case", data=ratings.cases[0].id),
        risk_card(shown),
        contribution_card(shown),
        study_results.answers_card(ratings),
        interaction_card(shown),
        lead=f"As it was shown when evaluated: {shown.model.title}, version {shown.model.version}.",
        actions=actions,
    )


def register(app: Dash, workspace: Workspace) -> None:
    database = workspace.database
    server: Flask = app.server

    @app.callback(
        Output("evaluations-message", "children"),
        Output("evaluations-table", "rows"),
        Input("evaluations-table", "action"),
        State("evaluations-model", "data"),
        running=[
            (Output("evaluations-saving", "hidden"), False, True),
            (Output("evaluations-message", "hidden"), True, False),
        ],
        prevent_initial_call=True,
    )
    @allow(STAFF)
    def set_outcome(action: dict[str, Any], model: str) -> tuple[Child, object]:
        scope, outcome = replace(_scope(), model=model), OUTCOMES[action["value"]]
        try:
            set_clinic_outcome(database, visitor().name, action["case"], outcome, scope.account_id)
        except Refusal as refusal:
            return alert(f"The outcome was not saved. {refusal}"), no_update
        ratings = _load(workspace, scope)
        # The message outlasts a later request that fails, so it says exactly what was saved.
        messages = [
            f"Outcome saved for {case.label}: {class_words(ratings, case)[outcome] or UNKNOWN}."
            for case in ratings.cases
            if case.id == action["case"]
        ]
        return "".join(messages), _rows(ratings, table5(ratings))

    @app.callback(
        Input("evaluations-delete", "submit_n_clicks"),
        State("evaluations-case", "data"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def delete(_: int, case_id: int) -> None:
        delete_case(database, visitor().name, case_id)
        navigate(PATH)

    @server.get(f"{PATH}/export/<any({', '.join(EXPORTS)}):kind>")
    @allow(STAFF)
    def export_evaluations(kind: str) -> Response:
        scope = replace(_scope(), model=request.args.get("model"))
        data = export_file(database, visitor().name, study_named(database, CLINIC), kind, scope)
        return download(data, f"evaluations{EXPORTS[kind].ending}")


PAGES = [
    Page(PATH, "Evaluations", STAFF, layout, nav=2),
    Page(f"{PATH}/<int:case_id>", "Evaluation", STAFF, case_layout),
]
