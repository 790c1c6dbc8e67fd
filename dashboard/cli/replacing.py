"""Confirmation before `ime train` or `ime ehr` replaces a model."""

import sys

import click

from dashboard.cli.common import open_catalogue, open_database, table_text, tell
from explainers.errors import Refusal
lazy from dashboard.model_versions import find_replacement
lazy from explainers.models.versions import Target

replace_option = click.option(
    "--replace",
    "--yes",
    "replace",
    is_flag=True,
    help="Do not ask before replacing a model of another outcome.",
)


def confirm_replacement(name: str, new_target: Target | None, is_confirmed: bool) -> None:
    """Print what is replaced. Only a change of outcome asks, so routine retraining never blocks."""
    replacement = find_replacement(open_catalogue().store, open_database(), name, new_target)
    if replacement is None:
        return
    tell(replacement.heading)
    tell(table_text((f"{label}:", text) for label, text in replacement.list_details()))
    tell(
        f"That version is kept. To go back: ime models restore {name} {replacement.current.version}"
    )
    if is_confirmed or not replacement.changes_outcome:
        return
    if not (is_interactive() and click.confirm(f"Replace {name}?", err=True)):
        raise Refusal("Nothing was trained. Choose another --name, or add --replace.")


def is_interactive() -> bool:
    return sys.stdin.isatty()
