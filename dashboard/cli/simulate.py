"""`ime simulate`"""

from pathlib import Path

import click

from dashboard.cli.common import NEW_FILE, tell
from explainers.errors import Refusal


@click.command("simulate")
@click.argument("events", type=NEW_FILE)
@click.option("--patients", type=click.IntRange(1, 1_000_000), default=10_000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def command(events: Path, patients: int, seed: int) -> None:
    """Make synthetic health records for `ime ehr`.

    EVENTS is a new .parquet or .csv file. Its made-up patients have planted risk factors for
    pancreatic cancer.
    """
    from explainers.cohorts.ehr.synthetic import synthetic_events

    suffix = events.suffix.lower()
    if suffix not in (".parquet", ".csv"):
        raise Refusal("The file's name must end in .parquet or .csv.")
    if events.exists():
        raise Refusal(f"{events} exists already, and might hold real records. Choose another name.")
    frame = synthetic_events(patients, seed)
    with events.open("xb") as file:
        if suffix == ".csv":
            frame.write_csv(file, datetime_format="%Y-%m-%d")
        else:
            frame.write_parquet(file)
    tell(f"Wrote {len(frame):,} synthetic events to {events}.")
