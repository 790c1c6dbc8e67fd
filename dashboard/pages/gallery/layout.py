"""The list of scenes, the free choice, and the stage on which either is drawn."""

import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html

from dashboard.access.roles import STAFF, allow
from dashboard.components.choices import dropdown
from dashboard.components.layout import Child, alert, aria, empty_state, link_button, progress
from dashboard.components.page import Page, Visit
from dashboard.jobs.types import JobNotReady, Subscriber
from dashboard.pages.gallery.artificial import FIRST_CHOICE, Learnt, chosen_exhibit
from dashboard.pages.gallery.drawing import exhibit_cards
from dashboard.pages.gallery.scenes import NEXT_SCENE, SCENES, Scene
from dashboard.workspace import Workspace
from explainers.errors import Refusal
from explainers.experiments.concepts import CONCEPTS, ROW_COUNT, get_concept
from explainers.learners import LEARNERS

POLL_MILLISECONDS = 200
PREFETCH = Subscriber("next scene", is_prefetch=True)

View = Mapping[str, str]
"""A scene's name under "scene", or else a concept, a learner and an instance."""


def explorer(workspace: Workspace, visit: Visit) -> html.Div:
    view = {name: visit.query.get(name, usual) for name, usual in FIRST_CHOICE.items()}
    with suppress(Refusal):  # the stage says so, beside the controls that mend it
        view["concept"] = get_concept(view["concept"]).name
    lead = "Each concept is a known rule, so there is a right explanation to compare with."
    head = [html.Div([html.H1("Try it yourself"), html.P(lead, className="lead")]), _controls(view)]
    return _frame(workspace, visit, html.Section(head, className="card choosing"), view)


def scene_page(workspace: Workspace, visit: Visit) -> html.Div:
    scene = SCENES.get(visit.arguments["scene"])
    return _frame(
        workspace, visit, _notice(scene) if scene else None, {"scene": visit.arguments["scene"]}
    )


def _frame(workspace: Workspace, visit: Visit, head: Child, view: View) -> html.Div:
    page_id = secrets.token_hex(12)
    shown, waiting = _stage(workspace, view, page_id, retry=True)
    column = [
        head,
        html.Div(shown, id="gallery-stage", className="stack"),
        dcc.Store(id="gallery-page-id", data=page_id),
        dcc.Store(id="gallery-view", data=dict(view)),
        # Each answer allows one more tick, so that a slow answer is never overtaken by the next.
        dcc.Interval(id="gallery-poll", interval=POLL_MILLISECONDS, max_intervals=int(waiting)),
    ]
    return html.Div([_menu(visit.path), html.Div(column, className="stack")], className="gallery")


def _stage(workspace: Workspace, view: View, page_id: str, retry: bool) -> tuple[list[Child], bool]:
    """What to show, and whether to ask again."""
    subscriber = Subscriber(page_id, time.monotonic_ns(), retry)
    try:
        if "scene" not in view:
            return exhibit_cards(chosen_exhibit(workspace.jobs, subscriber, view)), False
        if view["scene"] not in SCENES:
            raise Refusal("There is no scene at this address. Choose one from the list.")
        exhibit = SCENES[view["scene"]].exhibit(workspace, subscriber)
        if following := NEXT_SCENE.get(view["scene"]):  # fitted while the presenter talks
            for concept, learner in following.trials:
                with suppress(Refusal):
                    Learnt.from_job(workspace.jobs, PREFETCH, CONCEPTS[concept], learner)
        return exhibit_cards(exhibit), False
    except JobNotReady as error:
        pending = error.status
        if pending.finished:
            message = f"{pending.message} Reload the page to try again."
            return [html.Div(alert(message), id="message")], False
        why = "A model is fitted to every subset of the features. The result is kept for next time."
        return [
            empty_state("Computing the figures", why, progress(pending.done, pending.step))
        ], True
    except Refusal as refusal:
        return [html.Div(alert(str(refusal)), id="message")], False
    finally:
        workspace.jobs.cancel_superseded(subscriber)


def _menu(path: str) -> html.Nav:
    def entry(href: str, title: str, source: str) -> Child:
        words = [html.Span(title), html.Small(source)]
        if href == path:
            return html.Div(words, **aria(current="page"))
        return dcc.Link(words, href=href)

    entries = [entry("/gallery", "Try it yourself", "Any concept and learner")]
    entries += [entry(f"/gallery/{s.name}", s.title, s.source) for s in SCENES.values()]
    credit = "Figures are numbered as in the IME paper. No real patient appears here."
    return html.Nav(
        [html.H2("Gallery"), *entries, html.P(credit, className="note")],
        className="card scenes no-print",
        **aria(label="Scenes"),
    )


def _notice(scene: Scene) -> html.Section:
    aside: list[Child] = [scene.source]
    if following := NEXT_SCENE.get(scene.name):
        aside.append(link_button("Next scene ›", f"/gallery/{following.name}"))
    head = html.Div([html.H1(scene.title), html.Div(aside, className="aside")], className="head")
    notice = html.P(" ".join(scene.notice), id="gallery-notice")
    return html.Section([head, notice], className="card")


def _controls(view: View) -> html.Div:
    def choices(name: str, titles: Mapping[str, str], width: int) -> dmc.Select:
        label = name.title()
        return dropdown(
            f"gallery-{name}",
            titles,
            view[name],
            label,
            label=label,
            w=width,
            maxDropdownHeight=340,
        )

    instance = dmc.NumberInput(
        id="gallery-instance",
        label="Instance",
        value=view["instance"],
        min=1,
        max=ROW_COUNT,
        allowDecimal=False,
        allowNegative=False,
        clampBehavior="none",
        debounce=120,
        w=96,
    )
    concepts = choices("concept", {name: name for name in CONCEPTS}, 120)
    return html.Div([concepts, choices("learner", LEARNERS, 190), instance], className="actions")


def register(app: Dash, workspace: Workspace) -> None:
    app.clientside_callback(
        ClientsideFunction("ime", "chooseInGallery"),
        Output("gallery-view", "data"),
        [Input(f"gallery-{name}", "value") for name in FIRST_CHOICE],
        prevent_initial_call=True,
    )

    @app.callback(
        Output("gallery-stage", "children"),
        Output("gallery-poll", "max_intervals"),
        Input("gallery-view", "data"),
        Input("gallery-poll", "n_intervals"),
        State("gallery-page-id", "data"),
        prevent_initial_call=True,
    )
    @allow(STAFF)
    def draw(view: Mapping[str, Any], ticks: int | None, page_id: str) -> tuple[list[Child], int]:
        shown, waiting = _stage(workspace, view, page_id, ctx.triggered_id == "gallery-view")
        return shown, (ticks or 0) + waiting


PAGES = [
    Page("/gallery", "Gallery", STAFF, explorer, nav=5),
    Page("/gallery/<scene>", "Gallery", STAFF, scene_page),
]
