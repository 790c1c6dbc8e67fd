"""`ime mappings`: the import mappings that were saved under a name."""

import click

from dashboard.cli.common import open_database, printable, table_text, tell


@click.group("mappings", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the saved import mappings."""
    if context.invoked_subcommand:
        return
    from dashboard.db.mappings import list_mappings

    saved = list_mappings(open_database())
    rows = [[item.name, item.saved_by, f"{item.saved_at:%Y-%m-%d}"] for item in saved]
    if rows:
        click.echo(table_text(rows, ["Name", "Saved by", "Saved on"]))
    else:
        tell(
            "No mapping is saved. Add --save-mapping NAME to `ime explain`, `validate` or `train`."
        )


@command.command("show")
@click.argument("name")
def show_mapping(name: str) -> None:
    """Print a saved mapping as JSON."""
    from dashboard.db.mappings import load_mapping

    mapping = load_mapping(open_database(), name)
    click.echo(printable(mapping.model_dump_json(indent=2, exclude_defaults=True)))


@command.command("delete")
@click.argument("name")
def remove_mapping(name: str) -> None:
    """Delete a saved mapping."""
    from dashboard.db.audit import COMMAND_LINE
    from dashboard.db.mappings import delete_mapping

    delete_mapping(open_database(), COMMAND_LINE, name)
    tell(f"Deleted the mapping {name}.")
