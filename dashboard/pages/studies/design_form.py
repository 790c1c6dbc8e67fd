"""The form on which a study is designed, new or as a draft to be changed."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import dcc, html

from dashboard.components.choices import dropdown
from dashboard.components.layout import Child, card, link_button, note, page_body
from dashboard.components.numbers import whole_number
from dashboard.components.page import Visit
from dashboard.components.widgets import FileDrop
from dashboard.pages.studies.frame import study_url
from dashboard.studies.design import LONGEST_TEXT, Design, Plan
from dashboard.studies.store import get_study, require_draft
from dashboard.workspace import Workspace

USUAL_DECOYS = 4
NUMBER_WIDTH = 150
POLL_MILLISECONDS = 500


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    draft = None
    if "study_id" in visit.params:
        require_draft(draft := get_study(workspace.database, visit.params["study_id"]))
    design = draft.design if draft else Design(source="held_out")
    models = {entry.name: entry.title for entry in workspace.service.models()}
    wanted = design.model.name if design.model else visit.model
    model = wanted if wanted in models else next(iter(models))
    naming = [
        dmc.TextInput(id="design-name", label="Name", value=draft.name if draft else ""),
        dropdown("design-model", models, model, "Model", label="Model"),
        dmc.CheckboxGroup(
            id="design-features",
            label="Features to rate",
            description="Raters see every bar, and judge these.",
            value=list(design.features),
            children=[],
        ),
        html.Div(
            html.Button("Choose the paper's nine", id="design-preset", className="link"),
            id="design-preset-offer",
            hidden=True,
        ),
    ]
    cancel = link_button("Cancel", study_url(draft.id) if draft else "/studies")
    return page_body(
        "Change the design" if draft else "New study",
        dcc.Store(id="design-draft", data=draft.id if draft else None),
        dcc.Interval(id="design-poll", interval=POLL_MILLISECONDS, max_intervals=0),
        html.Div([_form("Study", naming), _cases(design)], className="side-by-side"),
        html.Div([_options(design.plan), _texts(design.plan)], className="side-by-side"),
        html.Div(id="design-message"),
        html.Div(
            [dmc.Button("Choose the cases", id="design-save"), cancel], className="actions large"
        ),
        lead="The defaults are the paper's. You can preview and change a study until you open it.",
    )


def _form(title: str, fields: Sequence[Child]) -> html.Section:
    return card(title, html.Div(fields, className="study-form"))


def _cases(design: Design) -> html.Section:
    sources = {"held_out": "Patients held out of the model's training", "list": "A list of my own"}
    choice = dmc.RadioGroup(
        dmc.Stack([dmc.Radio(text, value=value) for value, text in sources.items()], gap=8, mt=6),
        id="design-source",
        label="Take the cases from",
        value=design.source,
    )
    numbers = [
        whole_number("design-cases", "Number of cases", design.plan.cases, w=NUMBER_WIDTH),
        whole_number("design-seed", "Seed", design.plan.seed, w=NUMBER_WIDTH),
    ]
    held_out = [
        html.Div(numbers, className="study-row"),
        note(
            "Half had the event and half did not, and the model is wrong about half of each. The "
            "same seed draws the same cases."
        ),
    ]
    kept = " The draft's list stays unless you upload another." * (design.source == "list")
    listed = [
        FileDrop("design-upload", "A row for each patient, as on the patient page"),
        html.Div(id="design-list"),
        note(f"Every patient becomes a case. A column named outcome is optional.{kept}"),
    ]
    return _form(
        "Cases",
        [
            choice,
            html.Div(held_out, id="design-held-out", className="study-form"),
            html.Div(listed, id="design-listed", className="study-form", hidden=True),
        ],
    )


def _options(plan: Plan) -> html.Section:
    count = plan.decoys or USUAL_DECOYS
    fields = [
        dmc.Checkbox(
            id="design-estimates",
            label="Ask for the rater's own estimate",
            description="Locked before the model is shown, and asked again after the bars.",
            checked=plan.estimates,
        ),
        dmc.Checkbox(
            id="design-with-decoys",
            label="Add decoy cases",
            description="Their bars are moved to other values, to show whether raters would agree "
            "with anything. They need consent, and stay out of Table 5.",
            checked=plan.decoys > 0,
        ),
        html.Div(
            whole_number("design-decoys", "Number of decoys", count, w=NUMBER_WIDTH),
            id="design-decoy-count",
            hidden=True,
        ),
    ]
    return _form("Options", fields)


def _texts(plan: Plan) -> html.Section:
    def text(id: str, label: str, value: str, description: str) -> dmc.Textarea:
        limit = {"maxLength": LONGEST_TEXT}
        words = {"label": label, "description": description}
        return dmc.Textarea(id=id, value=value, autosize=True, minRows=2, inputProps=limit, **words)

    for_decoys = [
        text("design-consent", "Consent", plan.consent, "Raters must accept it before they start."),
        text(
            "design-debrief",
            "Debrief",
            plan.debrief,
            "Shown when they finish, or the study closes.",
        ),
    ]
    purpose = "Optional, such as the study's purpose and whom to ask."
    return _form(
        "What raters read",
        [
            text("design-note", "Introduction", plan.note, purpose),
            html.Div(for_decoys, id="design-decoy-texts", className="study-form", hidden=True),
        ],
    )
