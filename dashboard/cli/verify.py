"""`ime verify`: is a saved explanation what its model says?"""

from pathlib import Path

import click

from dashboard.cli.common import EXISTING_FILE, open_service, progress_bar, table_text
from explainers.errors import Refusal

MOST_SHOWN = 20


@click.command("verify")
@click.argument("explanation", type=EXISTING_FILE)
def command(explanation: Path) -> None:
    """Recompute what `ime explain --format json` wrote, and fail on any difference."""
    from explainers.cohorts.text import counted
    from explainers.models.verification import read_saved

    saved = read_saved(explanation.read_bytes())
    with progress_bar() as progress:
        differences = open_service().verify(saved, progress)
    model = f"{saved.model.name}, version {saved.model.version}"
    if not differences:
        patients = counted(len(saved.patients), "patient")
        click.echo(f"Verified: every figure for {patients} is what {model}, gives.")
        return
    rows = [
        [it.patient, it.place, str(it.saved)[:60], str(it.recomputed)[:60]]
        for it in differences[:MOST_SHOWN]
    ]
    click.echo(table_text(rows, ["Patient", "Figure", "In the file", "Recomputed"]))
    raise Refusal(f"Not verified: {counted(len(differences), 'difference')} from {model}.")
