"""What a rater sees, drawn alike for the rater and for the coordinator's preview."""

from collections.abc import Sequence

from dash import html

from dashboard.components.evaluation import evaluation_panel, get_request_revision
from dashboard.components.explanation import contribution_card, interaction_card, risk_card
from dashboard.components.layout import Child, card, note
from dashboard.components.widgets import Widget
from dashboard.studies.answers import WITHDRAWN
from dashboard.studies.design import Design
from dashboard.studies.rating import CaseView, Moment
from explainers.cohorts.text import counted

ANSWERS_URL = "/rate/answers"
ESTIMATES_URL = "/rate/estimates"
_URLS = {"answers": ANSWERS_URL, "estimates": ESTIMATES_URL}


class CaseSteps(Widget):
    """Progress, with the way to the cases on either side. Drawn by assets/rating.js."""


class OwnEstimate(Widget):
    """A box for the rater's own risk. Drawn by assets/rating.js."""


def case_steps(
    design: Design,
    view: CaseView,
    assignment_id: int | None,
    *,
    title: str,
    done: Sequence[bool],
    number: int,
    previous: str,
    next: str,
) -> CaseSteps:
    """`done` has a place for each case, and `number` counts from 1."""
    return CaseSteps(
        title=title,
        done=done,
        number=number,
        previous=previous,
        next=next,
        bars=_get_answered_flags(design, view),
        revision=get_request_revision(),
        estimateLeft=design.plan.estimates and view.estimate_after is None,
        urls=_URLS,
        case=assignment_id,
    )


def _get_answered_flags(design: Design, view: CaseView) -> dict[str, bool]:
    """Whether each rated bar has an answer, by feature."""
    answered = {name for name, state in view.answers.items() if state.verdict != WITHDRAWN}
    names = [bar.field for bar in view.shown.bars] if view.shown else []
    return {name: name in answered for name in names if name in design.features}


def instructions_card(design: Design, cases: int, *actions: Child) -> html.Section:
    plan = design.plan
    steps: list[Child | list[Child]] = [
        "Each bar shows how far one of the patient's values moves the model's estimate up or down. "
        "It describes the model, not a cause.",
        [html.B("Agree"), " only if you accept both the direction and the size of the bar."],
        [html.B("Disagree"), " otherwise, and say why if you can."],
        [html.B("?"), " means that you cannot judge it, and counts neither way."],
        "Every answer is saved as you give it. You can go back, change or withdraw (↺) an answer, "
        "or stop and return by the same link on another day. Keep the link to yourself.",
        ["On a shared computer, press ", html.B("Leave"), " when you stop."],
    ]
    if plan.estimates:
        steps.insert(
            0,
            "For each patient, first give your own estimate of the risk. It is locked before the "
            "model is shown, and you are asked again after the bars.",
        )
    parts = [
        html.P(plan.note) if plan.note else None,
        html.P(
            f"You will see {counted(cases, 'patient')}, each with a model's estimate and its "
            "explanation. You will not see what became of them, or what other raters answered."
        ),
        html.Ul([html.Li(step) for step in steps]),
        _shortcuts(),
        *([html.H3("Consent"), html.P(plan.consent)] if plan.decoys else []),
        *actions,
    ]
    return card("Instructions", html.Div(parts, className="prose"))


def debrief_card(design: Design) -> html.Section | None:
    text = html.Div(html.P(design.plan.debrief), className="prose")
    return card("About the altered cases", text) if design.plan.decoys else None


def _shortcuts() -> html.P:
    keys = {
        "A": "agree",
        "D": "disagree (type why, then Enter)",
        "C": "cannot judge",
        "W": "withdraw",
        "↑ ↓": "bars",
        "← →": "cases",
    }
    parts = [part for key, use in keys.items() for part in (html.Kbd(key), f" {use}\u2003")]
    return html.P(parts, className="note keys")


def case_cards(design: Design, view: CaseView, assignment_id: int | None) -> list[Child]:
    """Without an assignment nothing is saved, and both stages of a case are shown at once."""
    live, asks = assignment_id is not None, design.plan.estimates
    if view.shown is None:
        return [_first_estimate(design, view, assignment_id)]
    panel = evaluation_panel(
        view.shown,
        view.answers,
        ANSWERS_URL if live else None,
        assignment_id,
        design.features,
        shortcuts=True,
    )
    return [
        _first_estimate(design, view, None) if asks and not live else None,
        risk_card(view.shown),
        contribution_card(view.shown, panel),
        _shortcuts(),
        _second_estimate(design, view, assignment_id) if asks else None,
        interaction_card(view.shown),
    ]


def _first_estimate(design: Design, view: CaseView, assignment_id: int | None) -> html.Div:
    values = [html.Div([html.Dt(k), html.Dd(value or "Unknown")]) for k, value in view.values]
    estimate = _estimate(design, "before", None, {}, assignment_id)
    cards = [
        card("The patient", html.Dl(values, className="case-values")),
        card("Your own estimate", estimate, aside="It cannot be changed once the model is shown"),
    ]
    return html.Div(cards, className="stack")


def _second_estimate(design: Design, view: CaseView, assignment_id: int | None) -> html.Section:
    bars = _get_answered_flags(design, view) if assignment_id else {}
    before = view.estimate_before
    return card(
        "Your estimate now",
        _estimate(design, "after", view.estimate_after, bars, assignment_id),
        aside=None
        if before is None
        else note(f"Before the model you said {100 * before:g} in 100"),
    )


def _estimate(
    design: Design,
    moment: Moment,
    risk: float | None,
    bars: dict[str, bool],
    assignment_id: int | None,
) -> OwnEstimate:
    assert design.model, "a study that takes raters has a model"
    outcome = design.model.outcome
    return OwnEstimate(
        moment=moment,
        question=f"How many {outcome.people} like this {outcome.phrase}?",
        percent=None if risk is None else round(100 * risk, 6),
        bars=bars,
        revision=get_request_revision(),
        urls=_URLS,
        case=assignment_id,
    )
