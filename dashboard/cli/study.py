"""`ime study`: expert-agreement studies from the command line."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dashboard.cli.common import (
    EXISTING_FILE,
    comma_list,
    file_bytes,
    open_database,
    open_service,
    progress_bar,
    table_text,
    tell,
)
from dashboard.cli.study_report import report
from dashboard.settings import Settings
from explainers.errors import Refusal

if TYPE_CHECKING:
    from dashboard.db.database import Database
    from dashboard.studies.import_columns import ColumnKind


@click.group("study", commands=[report])
def command() -> None:
    """Run an expert-agreement study, and report its results."""


@command.command()
@click.argument("name")
@click.option("--model", "model_name", help="Default: the first of `ime models`.")
@click.option("--cases", type=int, help="How many held-out patients to draw.  [default: 20]")
@click.option("--list", "case_list", type=EXISTING_FILE, help="Use the patients in this file.")
@click.option("--features", metavar="A,B", help="The features to rate.  [default: all]")
@click.option("--estimates", is_flag=True, help="Ask for raters' own risk, before and after.")
@click.option("--decoys", default=0, help="How many control cases to show with altered bars.")
@click.option("--seed", default=0, show_default=True)
@click.option("--draft", is_flag=True, help="Do not open the study yet.")
def create(
    name: str,
    model_name: str | None,
    cases: int | None,
    case_list: Path | None,
    features: str | None,
    estimates: bool,
    decoys: int,
    seed: int,
    draft: bool,
) -> None:
    """Choose and explain the cases, and open the study."""
    from dashboard.studies.design import PAPER_CASES, Plan
    from dashboard.studies.drawing import choose_cases, explain_cases, read_case_list
    from dashboard.studies.store import State, create_study
    from explainers.cohorts.text import counted

    if case_list and cases is not None:
        raise Refusal("Every patient in a list becomes a case: give --list or --cases, not both.")
    plan = Plan(
        cases=PAPER_CASES if cases is None else cases,
        rated=None if features is None else tuple(comma_list(features)),
        seed=seed,
        estimates=estimates,
        decoys=decoys,
    )
    database, service = open_database(), open_service()
    model_name = model_name or service.models()[0].name
    listed = None
    if case_list:
        reading = read_case_list(file_bytes(case_list), case_list.name, service.schema(model_name))
        listed = reading.records
        for notice in reading.notices:
            tell(notice)
    with progress_bar() as progress:
        model = service.model(model_name, progress=progress)
        choice = choose_cases(model, plan, listed)
        explained = explain_cases(service, model, choice, progress)
    state = State.DRAFT if draft else State.OPEN
    study = create_study(database, _actor(), name, choice.design, explained, state)
    tell(f"Created “{study.name}” ({state}) with {counted(choice.design.plan.cases, 'case')}.")
    tell(f"Make each rater's link with: ime study invite {shlex.quote(study.name)} RATER")


@command.command("list")
def list_() -> None:
    """List the studies."""
    from dashboard.studies.loading import catalogue

    rows = [
        (study.name, study.state, size.cases, size.raters, size.answers)
        for study, size in catalogue(open_database(allow_read_only=True))
    ]
    click.echo(table_text(rows, ["Study", "State", "Cases", "Raters", "Answers"]))


@command.command()
@click.argument("name")
@click.argument("rater")
@click.option("--renew", is_flag=True, help="Replace an existing rater's link. Answers are kept.")
def invite(name: str, rater: str, renew: bool) -> None:
    """Print a rater's private link. It is not stored, so it is shown only this once."""
    from dashboard.access.links import base_url, rater_link
    from dashboard.studies import raters
    from dashboard.studies.store import State, study_named

    database = open_database()
    study = study_named(database, name)
    if renew:
        token = raters.renew_link(database, _actor(), _rater_id(database, name, rater))
    else:
        [token] = raters.invite(database, _actor(), study.id, [rater]).values()
    click.echo(rater_link(base_url(Settings.from_environment()), token))
    if study.state != State.OPEN:
        tell("The link will show cases once the study is open: see `ime study open`.")


@command.command("raters")
@click.argument("name")
def raters_(name: str) -> None:
    """List a study's raters, and how far each has come."""
    from dashboard.studies.raters import list_raters
    from dashboard.studies.store import study_named

    database = open_database(allow_read_only=True)
    study = study_named(database, name)
    linked = study.design.takes_raters
    rows = [
        (
            rater.name,
            f"{rater.answered:,}" + f" of {rater.expected:,}" * linked,
            f"{rater.last_answer_at:%Y-%m-%d %H:%M}" if rater.last_answer_at else "",
            ("paused" if rater.link_paused else "working" if rater.has_link else "revoked")
            * linked,
        )
        for rater in list_raters(database, study.id)
    ]
    click.echo(table_text(rows, ["Rater", "Bars answered", "Last answer (UTC)", "Link"]))


@command.command()
@click.argument("name")
@click.argument("rater")
def revoke(name: str, rater: str) -> None:
    """Stop a rater's link from working. Their answers are kept."""
    from dashboard.studies.raters import revoke_link

    database = open_database()
    revoke_link(database, _actor(), _rater_id(database, name, rater))
    tell("The link no longer works.")


@command.command("confirm-links")
@click.argument("name")
@click.option("--rater", help="Confirm only this rater's link.")
def confirm_paused_links(name: str, rater: str | None) -> None:
    """Let the links that `ime restore` paused work again."""
    from dashboard.studies.paused_links import confirm_links
    from dashboard.studies.store import study_named
    from explainers.cohorts.text import counted

    database = open_database()
    rater_id = None if rater is None else _rater_id(database, name, rater)
    link_count = confirm_links(database, _actor(), study_named(database, name).id, rater_id)
    tell(f"Confirmed {counted(link_count, 'link')}." if link_count else "No link was paused.")


@command.command("open")
@click.argument("name")
def open_(name: str) -> None:
    """Let raters answer."""
    _set_open(name, True)


@command.command()
@click.argument("name")
def close(name: str) -> None:
    """Stop taking answers."""
    _set_open(name, False)


@command.command()
@click.argument("name")
@click.option("--rater", help="Delete only this rater, with their answers.")
@click.confirmation_option(prompt="This cannot be undone. Delete?")
def delete(name: str, rater: str | None) -> None:
    """Delete a study, or one of its raters, for good."""
    from dashboard.studies.deletion import delete_rater, delete_study
    from dashboard.studies.store import study_named

    database = open_database()
    if rater is None:
        delete_study(database, _actor(), study_named(database, name).id)
    else:
        delete_rater(database, _actor(), _rater_id(database, name, rater))
    tell("Deleted.")


@command.command("import")
@click.argument("file", type=EXISTING_FILE)
@click.option("--name", required=True, help="The new study's name.")
@click.option(
    "--columns",
    "column_kind",
    type=click.Choice(["features", "raters"]),
    help="What the columns of answers are.  [default: told from their headers]",
)
@click.option("--encoding", metavar="NAME", help="Of a text file, such as cp1252.")
def import_(file: Path, name: str, column_kind: ColumnKind | None, encoding: str | None) -> None:
    """Read answers in the layout of Table 5, with an optional `rater` column.

    A workbook may have a sheet for each rater, and a table a column for each.
    """
    from dashboard.studies.import_columns import AmbiguousColumns
    from dashboard.studies.importing import import_study, read_table5

    try:
        imported = read_table5(file_bytes(file), file.name, column_kind, encoding)
    except AmbiguousColumns as error:
        raise Refusal(f"{error} Add --columns features or --columns raters.") from None
    study = import_study(open_database(), _actor(), name, imported.ratings)
    for line in (*imported.describe_contents(), *imported.notices):
        tell(line)
    if imported.column_kind == "features" and not column_kind:
        tell("If those features are in fact raters, import the file again with --columns raters.")
    tell(f"Imported {len(imported.ratings.answers):,} answers as “{study.name}”.")


def _actor() -> str:
    from dashboard.db.audit import COMMAND_LINE

    return COMMAND_LINE


def _rater_id(database: Database, study: str, name: str) -> int:
    from dashboard.studies.raters import list_raters
    from dashboard.studies.store import study_named

    for rater in list_raters(database, study_named(database, study).id):
        if rater.name == " ".join(name.split()):
            return rater.id
    raise Refusal(f"“{study}” has no rater named “{name}”.")


def _set_open(name: str, is_open: bool) -> None:
    from dashboard.studies.store import set_open, study_named

    database = open_database()
    set_open(database, _actor(), study_named(database, name).id, is_open)
    tell(f"“{name}” is {'open' if is_open else 'closed'}.")
