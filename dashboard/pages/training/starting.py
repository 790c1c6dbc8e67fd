"""Step 4: the model's name and settings, what training will cost, and the start."""

import dataclasses
import re
from pathlib import PurePath
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, dcc, html
from dash.exceptions import PreventUpdate

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.form_state import register_clearing
from dashboard.components.layout import Child, alert, note, refusal_alert
from dashboard.components.model_replacement import (
    CONFIRMED_KEY,
    build_replacement_prompt,
    register_replacement_prompt,
)
from dashboard.components.numbers import whole_number
from dashboard.components.page import address, navigate
from dashboard.jobs import tasks
from dashboard.jobs.types import JobNotReady, JobRequest, Queue, Subscriber
from dashboard.pages.training.choices import WORD_LABELS, Choices
from dashboard.pages.training.draft import UNTITLED, Draft, Uploaded
from dashboard.pages.training.mapping import build_unread_store
from dashboard.pages.training.parts import step, while_working
from dashboard.workspace import Workspace
from explainers.cohorts.cohort import Cohort
from explainers.cohorts.mapping import UnreadValuesError
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import counted, shortened
from explainers.errors import Refusal
from explainers.learners import LEARNERS
from explainers.models.options import DEFAULT_HOLDOUT, LARGEST_HOLDOUT, TrainingOptions
from explainers.models.recipe import MOST_FEATURES

POLL_MILLISECONDS = 300
MAX_INLINE_CELLS = 100_000
ESTIMATING = "Working out time and memory…"
_LONGEST_WORDS = 200
_TYPING_MILLISECONDS = 400


def word_inputs(schema: Schema, choices: Choices) -> html.Div:
    inputs = [
        dmc.TextInput(
            id=f"train-word-{key}",
            label=label,
            value=choices.get(f"train-word-{key}") or getattr(schema.outcome, key),
        )
        for key, label in WORD_LABELS.items()
    ]
    return html.Div(inputs, className="train-words")


def training_step(schema: Schema, filename: str, choices: Choices) -> html.Section:
    wide = len(schema.fields) > MOST_FEATURES
    fields: list[Any] = [
        dmc.TextInput(
            id="train-name",
            label="Name",
            description="A name in use gets a new version.",
            value=re.sub(r"[^a-z0-9]+", "-", PurePath(filename).stem.lower())[:40].strip("-"),
        ),
        dmc.TextInput(
            id="train-title",
            label="Title",
            description="Shown in the list of models.",
            value="" if schema.title == UNTITLED else schema.title,
            placeholder="The same as the name",
        ),
        dmc.Select(
            id="train-learner",
            label="Learner",
            description="The forest is by far the fastest.",
            data=[{"value": name, "label": title} for name, title in LEARNERS.items()],
            value=TrainingOptions().learner,
            allowDeselect=False,
        ),
        whole_number(
            "train-holdout",
            "Held out (%)",
            round(100 * DEFAULT_HOLDOUT),
            description="To test the model.",
            debounce=_TYPING_MILLISECONDS,
        ),
        whole_number(
            "train-seed", "Seed", 0, description="To repeat a run.", debounce=_TYPING_MILLISECONDS
        ),
    ]
    select = dmc.Checkbox(
        id="train-select",
        label="Select a few features",
        description="For a cohort with many columns. Training keeps the few that predict best.",
        checked=choices.get("train-select", wide),
    )
    for control in fields:
        control.value = choices.get(control.id, control.value)
    return step(
        4,
        "Training",
        html.Div(fields, className="train-settings"),
        select,
        while_working("train-plan", ESTIMATING),
        dcc.Interval("train-plan-poll", POLL_MILLISECONDS, n_intervals=0, max_intervals=0),
        html.Div(id="train-message"),
        html.Div(dmc.Button("Train", id="train-start", disabled=True)),
    )


def _choices(dependency: type[Input] | type[State]) -> dict[str, Any]:
    """All that decides the fit."""
    return {
        "draft": dependency("train-draft", "data"),
        "unticked": dependency("train-features", "toggled"),
        "ticked": dependency("train-left-out", "toggled"),
        "select": dependency("train-select", "checked"),
        **{key: dependency(f"train-{key}", "value") for key in ("learner", "holdout", "seed")},
    }


def _texts() -> dict[str, Any]:
    return {
        "labels": State("train-features", "labels"),
        "name": State("train-name", "value"),
        "title": State("train-title", "value"),
        "words": {key: State(f"train-word-{key}", "value") for key in WORD_LABELS},
    }


def _uploaded(workspace: Workspace, choices: dict[str, Any]) -> Uploaded:
    uploaded = Uploaded(workspace, Draft(**choices["draft"]))
    return uploaded.toggle_features(choices["unticked"], choices["ticked"])


def _options(choices: dict[str, Any]) -> TrainingOptions:
    if not isinstance(choices["holdout"], int) or not isinstance(choices["seed"], int):
        raise Refusal("Give “Held out (%)” and “Seed” as whole numbers.")
    if not 0 <= choices["holdout"] <= 100 * LARGEST_HOLDOUT:
        raise Refusal(f"“Held out (%)” must be between 0 and {100 * LARGEST_HOLDOUT:g}.")
    return TrainingOptions(
        learner=choices["learner"],
        holdout=choices["holdout"] / 100,
        seed=choices["seed"],
        select=bool(choices["select"]),
    )


def _worded(schema: Schema, texts: dict[str, Any]) -> Schema:
    """With the user's labels and words. An emptied box keeps what was proposed."""

    def tidy(text: str | None) -> str:
        return shortened(text or "", _LONGEST_WORDS)

    labels = texts["labels"]
    words = {key: tidy(text) for key, text in texts["words"].items() if tidy(text)}
    return schema.changed(
        title=tidy(texts["title"]) or tidy(texts["name"]) or schema.title,
        outcome=schema.outcome.model_copy(update=words),
        fields=[field.labelled(tidy(labels.get(field.name))) for field in schema.fields],
    )


def _plan(cohort: Cohort, summary: str) -> list[Child]:
    event_count = int(cohort.y[~cohort.is_copy].sum())
    found = (
        f"{counted(cohort.patient_count, 'patient')}, {counted(event_count, 'event')} "
        f"(a risk of {cohort.prior:.0%}) and {counted(len(cohort.schema.fields), 'feature')}. "
    )
    notices = [html.Li(notice, className="lines") for notice in cohort.notices]
    return [
        alert([html.B("Before you train"), html.Ul(notices)], "warning") if notices else None,
        alert([html.B(found), summary], "info"),
        build_unread_store(cohort.unread),
    ]


def _estimate_plan(workspace: Workspace, choices: dict[str, Any], retry: bool) -> list[Child]:
    """The estimate comes from a trial fit, which is fast only for a forest on a small cohort."""
    options, uploaded = _options(choices), _uploaded(workspace, choices)
    cohort = uploaded.cohort()
    key = f"estimate {uploaded.draft.model_dump_json()} {options.model_dump_json()}"
    is_inline = options.learner == "forest" and cohort.X.size <= MAX_INLINE_CELLS
    request = JobRequest(
        Queue.BATCH, key, tasks.estimate_training, (cohort, options), is_inline=is_inline
    )
    return _plan(cohort, workspace.jobs.get_result(request, Subscriber(key, retry=retry)))


def register(app: Dash, workspace: Workspace) -> None:
    register_replacement_prompt(app)
    register_clearing(
        app, "train-message", [*_choices(Input).values(), Input("train-name", "value")]
    )

    @app.callback(
        Output("train-plan", "children"),
        Output("train-start", "disabled"),
        # Not by set_props, which Dash applies even from a superseded response, stopping the poll.
        Output("train-plan-poll", "max_intervals"),
        inputs={"choices": _choices(Input), "polls": Input("train-plan-poll", "n_intervals")},
    )
    @allow(COORDINATORS)
    def estimate(choices: dict[str, Any], polls: int) -> tuple[list[Child], bool, int]:
        retry = ctx.triggered_id != "train-plan-poll"
        try:
            return _estimate_plan(workspace, choices, retry), False, polls
        except JobNotReady as error:
            if error.status.finished:
                return [refusal_alert(error)], True, polls
            return [html.P(ESTIMATING, className="train-working", role="status")], True, polls + 1
        except UnreadValuesError as error:
            advice = note("Map these values above step 3, or untick their columns.")
            return [refusal_alert(error), advice, build_unread_store(error.unread)], True, polls
        except Refusal as refusal:
            return [refusal_alert(refusal)], True, polls

    @app.callback(
        Output("train-schema-file", "data"),
        inputs={
            "clicks": Input("train-save-schema", "n_clicks"),
            "choices": _choices(State),
            "texts": _texts(),
        },
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def save_schema(clicks: int | None, choices: dict[str, Any], texts: dict[str, Any]) -> Any:
        if not clicks:
            raise PreventUpdate
        schema = _worded(_uploaded(workspace, choices).proposal().schema, texts)
        return {"content": schema.to_toml(), "filename": "schema.toml"}

    @app.callback(
        Output("train-message", "children"),
        inputs={
            "clicks": Input("train-start", "n_clicks"),
            "choices": _choices(State),
            "texts": _texts(),
            "confirmed_key": CONFIRMED_KEY,
        },
        running=[(Output("train-start", "loading"), True, False)],
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def start(
        clicks: int | None,
        choices: dict[str, Any],
        texts: dict[str, Any],
        confirmed_key: str | None,
    ) -> Child:
        if not clicks:
            raise PreventUpdate
        name, draft = (texts["name"] or "").strip(), Draft(**choices["draft"])
        try:
            workspace.service.check_new_name(name)
            options, cohort = _options(choices), _uploaded(workspace, choices).cohort()
            cohort = dataclasses.replace(cohort, schema=_worded(cohort.schema, texts))
            if prompt := build_replacement_prompt(workspace, name, cohort.schema, confirmed_key):
                return prompt
            job = workspace.jobs.start_training(name, cohort, options, visitor().name)
        except Refusal as refusal:
            return refusal_alert(refusal)
        navigate(address("/train", job=job.id, file=draft.file, schema=draft.schema_file))
        return None
