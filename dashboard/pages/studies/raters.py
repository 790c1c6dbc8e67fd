"""A study's raters: inviting them, their links and how far they have come."""

from typing import Annotated, Literal

from dash import Dash
from flask import Flask, request
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from dashboard.access.links import base_url, rater_link
from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.evaluation import get_request_revision
from dashboard.components.layout import Child
from dashboard.components.light_table import Cell, Part, button, moment, styled
from dashboard.components.page import Visit
from dashboard.components.widgets import Widget
from dashboard.db.database import Database
from dashboard.pages.studies.frame import study_url
from dashboard.studies import raters
from dashboard.studies.deletion import delete_rater
from dashboard.studies.raters import RaterProgress
from dashboard.studies.store import StoredStudy, get_study
from dashboard.workspace import Workspace
from explainers.errors import Refusal

LOCAL_ONLY = (
    "This app is reachable only from this computer, and so are its links. For raters elsewhere, "
    "serve it at a public address first."
)


class RaterManager(Widget):
    """The invitation form and the table of raters. Drawn by assets/rater-manager.js."""


class InviteCommand(BaseModel):
    do: Literal["invite"]
    names: str  # one on each line
    secret: str = Field(pattern=r"^[0-9a-f]{64}$")


class RaterCommand(BaseModel):
    do: Literal["renew", "revoke", "delete"]
    rater: int


type Command = Annotated[InviteCommand | RaterCommand, Field(discriminator="do")]
COMMAND_ADAPTER: TypeAdapter[Command] = TypeAdapter(Command)


def tab(workspace: Workspace, study: StoredStudy, visit: Visit) -> list[Child]:
    has_links = study.design.takes_raters
    manager = RaterManager(
        url=study_url(study.id, "raters"),
        headers=["Rater", "Progress", "Last answer", *["Link"] * has_links, "Change"],
        rows=_build_rows(workspace.database, study),
        revision=get_request_revision(),
        canInvite=has_links,
        note=None if workspace.settings.public_url else LOCAL_ONLY,
    )
    return [manager]


def _build_rows(database: Database, study: StoredStudy) -> list[list[Cell]]:
    return [_build_row(study, rater) for rater in raters.list_raters(database, study.id)]


def _build_row(study: StoredStudy, rater: RaterProgress) -> list[Cell]:
    def change(text: str, verb: str, question: str | None) -> Part:
        return button(text, rater.name, {"do": verb, "rater": rater.id}, question)

    question = f"Delete {rater.name} and all their answers? This cannot be undone."
    delete = change("Delete", "delete", question)
    if not study.design.takes_raters:
        return [rater.name, f"{rater.answered:,} answered", moment(rater.last_answer_at), delete]
    stops = f"The link that {rater.name} has will stop working. Their answers are kept."
    changes = [
        change("New link", "renew", stops if rater.has_link else None),
        change("Revoke", "revoke", stops) if rater.has_link else None,
        delete,
    ]
    link = styled("Revoked", "state")
    if rater.link_paused:
        link = styled("Paused", "state draft")
    elif rater.has_link:
        # The browser shows the link itself in place of the text, if it has that link.
        label = f"Copy: the link of {rater.name}"
        link = {"text": "Working", "fingerprint": rater.link_fingerprint, "label": label}
    return [rater.name, _progress(rater), moment(rater.last_answer_at), link, changes]


def _progress(rater: RaterProgress) -> Cell:
    if rater.started_at is None:
        return styled("Not started", "note")
    done = f"{rater.answered:,} of {rater.expected:,} bars"
    return styled(f"✓ {done}", "state open") if rater.answered == rater.expected else done


def _run_command(database: Database, actor: str, study_id: int, command: Command) -> list[str]:
    """Returns the tokens of any new links."""
    if isinstance(command, InviteCommand):
        names = [line for line in command.names.splitlines() if line.strip()]
        return list(raters.invite(database, actor, study_id, names, command.secret).values())
    if command.do == "renew":
        return [raters.renew_link(database, actor, command.rater)]
    remove = raters.revoke_link if command.do == "revoke" else delete_rater
    remove(database, actor, command.rater)
    return []


def register(app: Dash, workspace: Workspace) -> None:
    database = workspace.database
    server: Flask = app.server

    # Not a callback: Dash drops a response once a second click or another page supersedes it.
    @server.post("/studies/<int:study_id>/raters")
    @allow(COORDINATORS)
    def manage_raters(study_id: int) -> dict[str, object]:
        try:
            command = COMMAND_ADAPTER.validate_json(request.get_data())
        except ValidationError:
            raise Refusal("The request could not be read. Reload the page and retry.") from None
        study = get_study(database, study_id)
        tokens = _run_command(database, visitor().name, study_id, command)
        base = base_url(workspace.settings)
        links = {raters.get_link_fingerprint(token): rater_link(base, token) for token in tokens}
        return {"links": links, "rows": _build_rows(database, study)}
