"""The result for a state of the page, and the template to fill in."""

from dash import Dash
from flask import Flask, Response, request
from pydantic import BaseModel, ValidationError

from dashboard.access.roles import STAFF, allow
from dashboard.components.downloads import download
from dashboard.components.layout import alert
from dashboard.encoding import encode_json
from dashboard.pages.patient.answers import require_account
from dashboard.pages.patient.result import render_state
from dashboard.pages.patient.state import PageState, RecordSource, Text
from dashboard.uploads import IDLE_MINUTES
from dashboard.workspace import Workspace
from explainers.cohorts.template import template_file
from explainers.errors import Refusal

RESULT_URL = "/patient/result"
DRAFT_EXPIRED = (
    f"What you entered here is no longer held: it is forgotten after {IDLE_MINUTES} minutes "
    "without use, and when the app restarts."
)


class ResultRequest(BaseModel):
    source: RecordSource
    state: PageState
    # A duplicated tab inherits its draft's id, so each page load saves its own copy of a draft.
    page_load_id: Text = ""
    restore_from: Text | None = None  # the page load whose draft replaces `state`
    retry: bool = False


def save_draft(workspace: Workspace, account_id: int, key: str, state: PageState) -> None:
    """Requests may arrive out of order, so only a higher revision replaces the stored one."""
    with workspace.sessions.lock(key):
        stored = workspace.sessions.load(account_id, key, PageState)
        if state.revision > (stored.revision if stored else 0):
            workspace.sessions.save(account_id, key, state)


def register(app: Dash, workspace: Workspace) -> None:
    server: Flask = app.server
    service = workspace.service

    @server.post(RESULT_URL)
    @allow(STAFF)
    def get_result() -> Response:
        try:
            posted = ResultRequest.model_validate_json(request.get_data())
        except ValidationError:
            raise Refusal("The form could not be read. Reload the page.") from None
        source, restored = posted.source, None
        require_account(source.account_id)
        if posted.restore_from:
            key = f"{posted.restore_from} {source.key}"
            restored = workspace.sessions.load(source.account_id, key, PageState)
        state = restored or posted.state
        save_draft(workspace, source.account_id, f"{posted.page_load_id} {source.key}", state)
        result = render_state(workspace, source, state, posted.retry)
        if posted.restore_from and not restored:
            result["notices"].append(alert(DRAFT_EXPIRED, "warning"))
        return Response(encode_json(result), mimetype="application/json")

    @server.get("/template.csv")
    @allow(STAFF)
    def download_template() -> Response:
        name = request.args.get("model") or service.models()[0].name
        template = template_file(service.schema(name), service.examples(name)[:1])
        return download(template, f"{name}-template.csv")
