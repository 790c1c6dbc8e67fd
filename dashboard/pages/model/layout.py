"""The page as a whole, and the card as a download."""

import json

from dash import Dash, dcc, html
from flask import Flask, Response, request

from dashboard.access.roles import COORDINATORS, STAFF, allow, visitor
from dashboard.components.downloads import download, download_link
from dashboard.components.layout import Child, alert, link_button, page_body, print_button
from dashboard.components.page import Visit, address
from dashboard.pages.model import about, deleting, performance, validating, versions, waiting
from dashboard.workspace import Workspace
from explainers.errors import Refusal
from explainers.models.description import card_document, warnings
from explainers.models.model import Model
from explainers.models.store import UnusableModel

CARD_URL = "/model/card.json"


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    name, manages = visit.model, visitor().is_among(COORDINATORS)
    train = link_button("Train a model", "/train", primary=True) if manages else None
    try:
        job = workspace.jobs.ensure_built(name)
        version = visit.query.get("version")
        model = workspace.service.model(name, version) if job.state == "done" else None
    except UnusableModel as problem:
        remove = deleting.card_for(workspace, name) if manages else None
        others = versions.build_versions_card(workspace, name, manages)
        return page_body(name, _which(name), alert(str(problem)), others, remove, actions=train)
    if model is None:
        schema = workspace.service.schema(name)
        building = waiting.building(job)
        return page_body(
            schema.title, _which(name), building, lead=schema.description, actions=train
        )
    card = download_link("Download card", address(CARD_URL, model=name, version=model.version))
    is_current = model.version == workspace.service.store.current(name)
    return page_body(
        model.schema.title,
        _which(name, model.version),
        None if is_current else versions.build_earlier_version_alert(name, model.version),
        *(alert(warning, "warning") for warning in warnings(model.schema)),
        _columns(workspace, model, manages),
        lead=model.schema.description,
        actions=[print_button("Print"), card, train],
    )


def _which(name: str, version: str | None = None) -> dcc.Store:
    """Callbacks stay with the version on screen, even if the model is retrained meanwhile."""
    return dcc.Store(id="model-shown", data={"name": name, "version": version})


def _columns(workspace: Workspace, model: Model, manages: bool) -> html.Div:
    side: list[Child] = [about.facts_card(model)]
    main: list[Child] = [
        performance.card_for(model),
        about.selection_card(model),
        about.overview_card(model),
        about.features_card(model),
        versions.build_versions_card(workspace, model.name, manages),
    ]
    if manages:
        side.append(deleting.card_for(workspace, model.name))
        main.append(validating.upload_card())
    columns = [html.Div(side, className="stack"), html.Div(main, className="stack")]
    return html.Div(columns, className="model-columns")


def register(app: Dash, workspace: Workspace) -> None:
    server: Flask = app.server

    @server.get(CARD_URL)
    @allow(STAFF)
    def download_card() -> Response:
        name = request.args.get("model", "")
        if not workspace.service.is_ready(name):  # a request never builds one
            raise Refusal("That model is not ready. Open its page first.")
        model = workspace.service.model(name, request.args.get("version"))
        text = json.dumps(card_document(model), indent=2, ensure_ascii=False)
        return download(text.encode(), f"{model.name}-{model.version}-card.json")
