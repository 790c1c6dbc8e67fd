"""Step 3: the features, their bands and labels, and the columns that were left out."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html

from dashboard.access.roles import COORDINATORS, allow
from dashboard.components.form_state import register_clearing
from dashboard.components.layout import Child, note, refusal_alert
from dashboard.components.levels import unit_beside_levels
from dashboard.components.mapping_editor import parse_mapping
from dashboard.components.outcome_form import (
    OutcomeSettings,
    collect_settings,
    list_outcome_inputs,
    parse_endpoint,
)
from dashboard.components.widgets import Widget
from dashboard.pages.training.choices import WORD_LABELS, Choices
from dashboard.pages.training.draft import Draft, Uploaded
from dashboard.pages.training.mapping import build_unread_store
from dashboard.pages.training.parts import step
from dashboard.pages.training.starting import training_step, word_inputs
from dashboard.workspace import Workspace
from explainers.cohorts.fields import Field
from explainers.cohorts.mapping import UnreadValuesError
from explainers.cohorts.preparation import Proposal
from explainers.cohorts.text import counted
from explainers.errors import Refusal
from explainers.models.recipe import MOST_FEATURES


class FeatureTable(Widget):
    """Drawn by assets/feature-table.js. It sets `toggled` (names) and `labels` (by name)."""


def _describe_row(
    proposal: Proposal, name: str, field: Field | None, reason: str
) -> dict[str, Any]:
    row: dict[str, Any] = {"name": name, "note": reason and f"It {reason}."}
    if field is None:
        return row
    summary = proposal.summaries[name]
    return row | {
        "label": field.label,
        "levels": field.levels,
        "unit": unit_beside_levels(field),
        "auc": round(summary.auc, 3),
        "unknown": summary.unknown_fraction,
    }


def _build_table(
    id: str, label: str, rows: list[dict[str, Any]], proposal: Proposal, choices: Choices
) -> FeatureTable:
    return FeatureTable(
        id=id,
        label=label,
        rows=rows,
        isProposed=id == "train-features",
        canMapValues=proposal.is_inferred,
        toggled=choices.get(f"{id}.toggled", []),
        labels=choices.get(f"{id}.labels", {}),
    )


def _features_step(proposal: Proposal, choices: Choices) -> html.Section:
    fields = proposal.schema.fields
    doubts = {name: it.suspicion.reason for name, it in proposal.summaries.items() if it.suspicion}
    used = [_describe_row(proposal, it.name, it, doubts.get(it.name, "")) for it in fields]
    left_out = [_describe_row(proposal, it.column, it.field, it.reason) for it in proposal.left_out]
    advice = "Untick any that was recorded after the outcome: a very high AUC alone is a sign."
    if len(fields) > MOST_FEATURES:
        advice += " There are too many to explain at once, so training selects a few."
    can_overrule = any(it.field for it in proposal.left_out)
    return step(
        3,
        "Features",
        html.P(f"{counted(len(fields), 'feature')}. {advice}"),
        _build_table("train-features", "features", used, proposal, choices),
        html.H3("Left out") if left_out else None,
        _build_table("train-left-out", "left-out columns", left_out, proposal, choices),
        note("Tick a column only if it was known before the outcome.") if can_overrule else None,
        html.H3("Words for the outcome"),
        word_inputs(proposal.schema, choices),
        note("To change bands, help or spellings, save the schema, edit it, and add it in step 1."),
        dcc.Download(id="train-schema-file"),
        aside=html.Button("Save the schema", id="train-save-schema", className="button"),
    )


def _build_review(
    workspace: Workspace,
    files: dict[str, Any],
    mapping: object,
    settings: OutcomeSettings,
    choices: Choices,
) -> list[Child]:
    if choices.get("train-reviewed") != settings:
        # Words and overruled suspicions were for another outcome.
        outdated = {"train-left-out.toggled", *(f"train-word-{key}" for key in WORD_LABELS)}
        choices = {id: value for id, value in choices.items() if id not in outdated}
    draft = Draft(
        **files | {"mapping": parse_mapping(mapping), "endpoint": parse_endpoint(settings)}
    )
    uploaded = Uploaded(workspace, draft)
    proposal = uploaded.proposal()
    return [
        dcc.Store(id="train-reviewed", data=settings),
        dcc.Store(id="train-draft", data=draft.model_dump()),
        _features_step(proposal, choices),
        training_step(proposal.schema, uploaded.upload.name, choices),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    outcome_inputs = list_outcome_inputs("train")
    register_clearing(app, "train-review", outcome_inputs)

    @app.callback(
        Output("train-review", "children"),
        inputs={
            "clicks": Input("train-to-review", "n_clicks"),
            "mapping": Input("train-mapping", "data"),
            "controls": outcome_inputs,
            "files": State("train-files", "data"),
            "choices": State("train-choices", "data"),
        },
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def review(
        clicks: int | None,
        mapping: object,
        controls: list[Any],
        files: dict[str, Any],
        choices: Choices | None,
    ) -> list[Child]:
        settings, choices = collect_settings(controls), choices or {}
        is_requested = clicks and "train-to-review.n_clicks" in ctx.triggered_prop_ids
        if not is_requested and choices.get("train-reviewed") != settings:
            return []
        try:
            return _build_review(workspace, files, mapping, settings, choices)
        except UnreadValuesError as error:
            return [refusal_alert(error), build_unread_store(error.unread)]
        except Refusal as refusal:
            return [refusal_alert(refusal)]
