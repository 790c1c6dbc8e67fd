"""`ime ehr`"""

from pathlib import Path

import click

from dashboard.cli.common import comma_list, open_service, progress_bar, tell
from dashboard.cli.replacing import confirm_replacement, replace_option
from dashboard.cli.train import make_audited
from explainers.progress import part_of


@click.command("ehr")
@click.argument("events", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--codes",
    required=True,
    metavar="A,B",
    help="A case's diagnosis codes, such as C22.0,155.0, or a preset: pancreatic or liver.",
)
@click.option("--name", required=True, help="The model's name.")
@replace_option
@click.option("--encoding", metavar="NAME", help="Of a text file, such as cp1252.")
@click.option("--holdout", type=float, metavar="F", help="The share held out; 0.2 unless given.")
@click.option("--seed", type=int, metavar="N", help="0 unless given.")
def command(
    events: Path, codes: str, name: str, replace: bool, encoding: str | None, **given: float | None
) -> None:
    """Train a model from dated health records.

    EVENTS is a Parquet or CSV file, or a folder, in the MEDS layout: subject_id, time, code and
    numeric_value. `ime simulate` makes one to try.
    """
    from dashboard.cli.card import card_text
    from explainers.cohorts.ehr.codes import disease_of
    from explainers.cohorts.ehr.files import read_events
    from explainers.models.health_records import select_from_events
    from explainers.models.options import TrainingOptions

    service = open_service()
    chosen = {option: value for option, value in given.items() if value is not None}
    options = TrainingOptions(**chosen, select=True)
    options.check()
    service.check_new_name(name)
    disease = disease_of(comma_list(codes))
    confirm_replacement(name, disease.codes, replace)
    with progress_bar() as progress:
        progress(0, "Reading the events")
        loaded_events = read_events(events, encoding)
        for notice in loaded_events.notices:
            tell(notice)
        training = select_from_events(loaded_events, disease, options, part_of(progress, 0.05, 0.5))
        del loaded_events  # freed before the forest is fitted
        model = make_audited(service, name, training, part_of(progress, 0.5, 1))
    click.echo(card_text(model))
    tell(f"Explain a patient from a file of that patient's events: ime explain FILE --model {name}")
