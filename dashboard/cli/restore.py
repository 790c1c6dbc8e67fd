"""`ime restore`"""

import shlex
from pathlib import Path

import click

from dashboard.cli.common import EXISTING_FILE, open_database, tell
from dashboard.settings import Settings


@click.command("restore")
@click.argument("file", type=EXISTING_FILE)
@click.option("--replace", is_flag=True, help="Replace what the home holds, after backing it up.")
def command(file: Path, replace: bool) -> None:
    """Restore a backup into an empty home.

    Raters' links are paused until `ime study confirm-links`. With --replace, the home's own
    revocations, account changes and deletions stay in force instead.
    """
    from dashboard.backup import restore_backup
    from dashboard.studies.paused_links import count_paused_links
    from explainers.cohorts.text import counted

    settings, database = Settings.from_environment(), open_database()
    result = restore_backup(settings, database, file, replace)
    tell(f"Restored {file} into {settings.home}.")
    if result.previous_backup:
        tell(f"What it held before is in {result.previous_backup}.")
    if counts := +result.changes.counts:
        changes = ", ".join(f"{label}: {count:,}" for label, count in counts.items())
        tell(f"Changes carried over from the replaced home ({changes}).")
    for description in result.skipped_versions:
        tell(f"Did not restore the model {description}.")
    if not result.changes.has_common_origin:
        tell(
            "This home cannot know what changed after the backup was made. Check `ime user list` "
            "for accounts to disable, and repeat any password change or deletion."
        )
    for study_name, count in count_paused_links(database).items():
        tell(
            f"“{study_name}” has {counted(count, 'paused link')}. Revoke any that should not work, "
            f"then run: ime study confirm-links {shlex.quote(study_name)}"
        )
