"""A study's cases, and the preview of what a rater will see."""

from typing import Any

from dash import Dash, Input, html

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.explanation import written
from dashboard.components.layout import Child, alert, card, empty_state, link_button
from dashboard.components.light_table import Cell, LightTable, button, link, styled
from dashboard.components.page import Visit, navigate
from dashboard.components.rater_view import case_cards, case_steps, debrief_card, instructions_card
from dashboard.pages.studies.frame import STUDY_ID, study_url
from dashboard.studies.deletion import delete_case
from dashboard.studies.loading import Wanted, load_ratings, shown_in_full
from dashboard.studies.rating import CaseView, labelled_values
from dashboard.studies.ratings import Ratings, StudyCase
from dashboard.studies.store import State, StoredStudy, get_study
from dashboard.studies.table5 import class_words
from dashboard.workspace import Workspace
from explainers.errors import Refusal

DRAFT_ADVICE = (
    "This is a draft: no rater can see it. Opening it freezes these cases and their explanations, "
    "whatever later becomes of the model."
)


def tab(workspace: Workspace, study: StoredStudy, visit: Visit) -> list[Child]:
    ratings = load_ratings(workspace.database, study, wanted=Wanted.NONE)
    if not ratings.cases:
        return [empty_state("No cases", _why_empty(study))]
    rows = [_row(study, ratings, number, case) for number, case in enumerate(ratings.cases, 1)]
    headers = ["Case", "Outcome", "Prediction", "Model's estimate", "Values", "Remove"]
    preview = link_button("Preview as a rater", study_url(study.id, "preview"))
    model = study.design.model
    return [
        alert(DRAFT_ADVICE, "info") if study.state == State.DRAFT else None,
        card(
            "Cases",
            LightTable("Cases", headers, rows, id="study-cases", kind="cases with-actions"),
            aside=[f"Model version {model.version}", preview] if model else None,
        ),
    ]


def _why_empty(study: StoredStudy) -> str:
    if study.design.source == "clinic":
        return "A patient becomes a case once someone evaluates a bar on the patient page."
    return "They have all been deleted."


def _row(study: StoredStudy, ratings: Ratings, number: int, case: StudyCase) -> list[Cell]:
    words, shown, name = class_words(ratings, case), case.shown, case.label or "No id"
    href = study_url(study.id, "preview", case=number)
    if study.design.source == "clinic":
        href = f"/evaluations/{case.id}"
    values = ", ".join(bar.phrase for bar in shown.bars[:4]) if shown else ""
    question = f"Delete case {name} and every answer about it? This cannot be undone."
    return [
        [
            link(name, href) if shown else name,
            styled("Decoy", "state decoy") if case.decoy else None,
        ],
        words[case.outcome],
        words[case.predicted],
        written(shown, shown.prediction) if shown else None,
        styled(values + ", …" * bool(shown and len(shown.bars) > 4), "note"),
        button("Delete", f"case {name}", {"case": case.id}, question),
    ]


def preview_layout(workspace: Workspace, visit: Visit) -> html.Div:
    study = get_study(workspace.database, visit.params["study_id"])
    if not study.design.takes_raters:
        raise Refusal("This study is not shown to raters, so it has no preview.")
    cases = load_ratings(workspace.database, study, wanted=Wanted.NONE).cases
    number = {str(n): n for n in range(1, len(cases) + 1)}.get(visit.query.get("case", ""))
    back = study_url(study.id, tab="cases")
    words = "A preview: nothing is saved. Each rater gets the cases in their own random order."
    if number is None:
        start = html.Div(link_button("Start", visit.url(case=1), primary=True))
        cards = [instructions_card(study.design, len(cases), start), debrief_card(study.design)]
        later = " The debrief is shown only at the end." * (study.design.plan.decoys > 0)
        return html.Div([_notice(words + later, back), *cards], className="page stack reading")

    words += " This one is a decoy, which raters are not told." * cases[number - 1].decoy
    shown = shown_in_full(workspace.database, cases[number - 1])
    view = CaseView(labelled_values(shown), shown, {})
    steps = case_steps(
        study.design,
        view,
        None,
        title=study.name,
        done=[False] * len(cases),
        number=number,
        previous=visit.url(case=number - 1 or None),
        next=visit.url(case=number + 1) if number < len(cases) else back,
    )
    parts = [_notice(words, back), steps, *case_cards(study.design, view, None)]
    return html.Div(parts, className="page stack")


def _notice(words: str, back: str) -> html.Div:
    line = [html.Span(words, className="grows"), link_button("Leave the preview", back)]
    return alert(html.Div(line, className="study-row centred"), "info")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("study-cases", "action"), STUDY_ID, prevent_initial_call=True)
    @allow(COORDINATORS)
    def delete(action: dict[str, Any], study_id: int) -> None:
        delete_case(workspace.database, visitor().name, action["case"])
        navigate(study_url(study_id, tab="cases"))
