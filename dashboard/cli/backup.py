"""`ime backup`"""

from pathlib import Path

import click

from dashboard.cli.common import NEW_FILE, open_database, tell
from dashboard.settings import Settings
from explainers.errors import Refusal


@click.command("backup")
@click.argument("file", type=NEW_FILE)
@click.option("--replace", is_flag=True, help="Overwrite FILE if it exists.")
def command(file: Path, replace: bool) -> None:
    """Copy all studies, accounts and models to FILE. The server may be running."""
    from dashboard.backup import write_backup

    settings = Settings.from_environment()
    if file.exists() and not replace:
        raise Refusal(f"{file} already exists. Choose another name, or add --replace.")
    if not file.parent.is_dir():
        raise Refusal(f"There is no folder {file.parent}.")
    if not settings.home.exists() and not settings.database_url:
        raise Refusal(f"There is nothing to back up in {settings.home}. Is IME_HOME set?")
    write_backup(settings, open_database(allow_read_only=True), file)
    tell(f"Backed up {settings.home} to {file}. It holds patient values: keep it safe.")
