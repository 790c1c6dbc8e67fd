"""The rater's page: instructions, the cases in their own order, and the end."""

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, set_props
from flask import Flask, abort
from pydantic import BaseModel, Field

from dashboard.access.roles import RATERS, RATING_PATH, allow, visitor
from dashboard.components.evaluation import Letter, posted_letter
from dashboard.components.layout import Child, alert, card, empty_state, link_button, page_body
from dashboard.components.page import Page, Visit, address, navigate
from dashboard.components.rater_view import (
    ANSWERS_URL,
    ESTIMATES_URL,
    case_cards,
    case_steps,
    debrief_card,
    instructions_card,
)
from dashboard.studies import rating, store
from dashboard.studies.answers import Answer
from dashboard.workspace import Workspace
from explainers.cohorts.text import counted
from explainers.errors import Refusal

PATH = RATING_PATH
INSTRUCTIONS = address(PATH, case="instructions")
END = address(PATH, case="end")
UNFINISHED_LINKS = 30


class Estimate(BaseModel):
    moment: rating.Moment
    percent: float = Field(ge=0, le=100)


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    sitting = rating.sitting(workspace.database, _rater_id())
    wanted = visit.query.get("case", "")
    if sitting.study.state != store.State.OPEN:
        return _not_open(sitting)
    if not sitting.started or wanted == "instructions":
        return _instructions(sitting)
    numbers = {str(number): number for number in range(1, len(sitting.steps) + 1)}
    number = None if wanted == "end" else numbers.get(wanted, sitting.first_unfinished)
    return _case(workspace, sitting, number) if number else _end(sitting)


def _rater_id() -> int:
    return visitor().rater_id or abort(403)


def _reading(sitting: rating.Sitting, *children: Child) -> html.Div:
    body = page_body(sitting.study.name, *children, lead=f"Rater: {sitting.rater_name}")
    return html.Div(body, className="page reading")


def _not_open(sitting: rating.Sitting) -> html.Div:
    if sitting.study.state == store.State.DRAFT:
        advice = "Keep your link: it will lead to the cases once the coordinator opens the study."
        return _reading(sitting, empty_state("This study has not opened yet", advice))
    thanks = "It takes no more answers. Thank you; any that you gave are kept."
    debrief = debrief_card(sitting.study.design) if sitting.started else None
    return _reading(sitting, empty_state("This study has closed", thanks), debrief)


def _instructions(sitting: rating.Sitting) -> html.Div:
    design = sitting.study.design
    actions: list[Child] = [html.Div(link_button("Continue", PATH, primary=True))]
    if not sitting.started:
        consent = dmc.Checkbox(id="rating-consent", label="I have read this and agree to take part")
        actions = [
            consent if design.plan.decoys else None,
            html.Div(id="message"),
            html.Div(html.Button("Start", id="rating-start", className="button primary")),
        ]
    return _reading(sitting, instructions_card(design, sitting.cases, *actions))


def _case(workspace: Workspace, sitting: rating.Sitting, number: int) -> html.Div:
    assignment_id = sitting.steps[number - 1].assignment_id
    view = rating.view_case(workspace.database, _rater_id(), assignment_id)
    steps = case_steps(
        sitting.study.design,
        view,
        assignment_id,
        title=f"{sitting.rater_name} · {sitting.study.name}",
        done=[step.done for step in sitting.steps],
        number=number,
        previous=address(PATH, case=number - 1) if number > 1 else INSTRUCTIONS,
        next=address(PATH, case=number + 1) if number < len(sitting.steps) else END,
    )
    cards = case_cards(sitting.study.design, view, assignment_id)
    return html.Div([steps, html.Div(id="message"), *cards], className="page stack")


def _end(sitting: rating.Sitting) -> html.Div:
    unfinished = [number for number, step in enumerate(sitting.steps, 1) if not step.done]
    if not unfinished:
        thanks = "All your answers are saved. You can change them while the study is open."
        review = link_button("Look through the cases again", address(PATH, case=1))
        finished = empty_state("You have finished. Thank you.", thanks, review)
        return _reading(sitting, finished, debrief_card(sitting.study.design))
    links = [
        link_button(f"Case {number}", address(PATH, case=number), primary=number == unfinished[0])
        for number in unfinished[:UNFINISHED_LINKS]
    ]
    advice = html.P("What you have answered is saved. Finish now, or return by your link later.")
    body = html.Div([advice, html.Div(links, className="actions")], className="prose")
    return _reading(sitting, card(f"{counted(len(unfinished), 'case')} still to finish", body))


def register(app: Dash, workspace: Workspace) -> None:
    database = workspace.database
    server: Flask = app.server

    @app.callback(
        Output("rating-start", "disabled"),
        Input("rating-start", "n_clicks"),
        State("rating-consent", "checked", allow_optional=True),
        prevent_initial_call=True,
    )
    @allow(RATERS)
    def start(_: int, consents: bool | None) -> bool:
        try:
            rating.start(database, _rater_id(), consents is True)
        except Refusal as refusal:
            set_props("message", {"children": alert(str(refusal))})
            return False
        navigate(address(PATH, case=1))
        return True

    # A letter's case is an assignment, which belongs to one rater alone.
    @server.post(ANSWERS_URL)
    @allow(RATERS)
    def save_study_answer() -> dict[str, bool]:
        letter = posted_letter(Letter[int, Answer])
        rating.save_answer(database, _rater_id(), letter.case, letter.answer)
        return {"saved": True}

    @server.post(ESTIMATES_URL)
    @allow(RATERS)
    def save_own_estimate() -> dict[str, bool]:
        letter = posted_letter(Letter[int, Estimate])
        moment, risk = letter.answer.moment, round(letter.answer.percent / 100, 8)
        rating.save_estimate(database, _rater_id(), letter.case, moment, risk)
        return {"saved": True}


PAGES = [Page(PATH, "Study", RATERS, layout)]
