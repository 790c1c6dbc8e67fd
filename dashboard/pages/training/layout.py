"""The page: the steps for a new model, or the progress of one in training."""

from dash import html

from dashboard.components.layout import Child, page_body, refusal_alert
from dashboard.components.page import Visit
from dashboard.pages.training import following, outcome, upload
from dashboard.pages.training.choices import build_choice_stores
from dashboard.pages.training.draft import Draft, Uploaded
from dashboard.pages.training.parts import steps_to_come, while_working
from dashboard.workspace import Workspace
from explainers.errors import Refusal

LEAD = (
    "Upload your own cohort, say what to predict, and review the features. The model keeps each "
    "patient's banded values and outcome, and no id or other column."
)


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    if "job" in visit.query:
        return page_body("Train a model", following.job_card(workspace, visit))
    if "file" in visit.query:
        steps = _steps(workspace, visit)
    else:
        steps = [upload.cohort_step(has_schema="schema" in visit.query), steps_to_come()]
    return page_body("Train a model", *following.running(workspace), *steps, lead=LEAD)


def _steps(workspace: Workspace, visit: Visit) -> list[Child]:
    draft = Draft(file=visit.query["file"], schema_file=visit.query.get("schema"))
    has_schema = bool(draft.schema_file)
    try:
        uploaded = Uploaded(workspace, draft)
        stores = build_choice_stores(uploaded)
    except Refusal as refusal:
        problem = refusal_alert(refusal)
        return [upload.cohort_step(problem=problem, has_schema=has_schema), steps_to_come()]
    return [
        *stores,
        upload.cohort_step(uploaded, has_schema=has_schema),
        outcome.outcome_step(),
        html.Div(id="train-mapping-slot"),
        while_working("train-review", "Looking through the columns…"),
    ]
