"""`ime train`: a model from a cohort of your own."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dashboard.cli.common import (
    EXISTING_FILE,
    NEW_FILE,
    comma_list,
    file_bytes,
    open_database,
    open_service,
    progress_bar,
    tell,
)
from dashboard.cli.mapping_options import MappingOptions, describe_unread, mapping_options
from dashboard.cli.outcome import (
    build_endpoint,
    fail_on_unread,
    name_options_in_errors,
    outcome_options,
)
from dashboard.cli.replacing import confirm_replacement, replace_option
from explainers.errors import Refusal
from explainers.progress import Progress

if TYPE_CHECKING:
    from explainers.cohorts.cohort import Cohort
    from explainers.cohorts.files.table import Table
    from explainers.cohorts.preparation import Proposal
    from explainers.cohorts.schema import Schema
    from explainers.models.model import Model
    from explainers.models.training import Training
    from explainers.service import Service

_MOST_LISTED = 40


@click.command("train")
@click.argument("file", metavar="COHORT", type=EXISTING_FILE)
@click.option("--name", required=True, help="A name in use gets a new version.")
@replace_option
@outcome_options
@mapping_options
@click.option("--features", metavar="A,B", help="Only these columns, even if they look suspect.")
@click.option("--schema", "schema_file", type=EXISTING_FILE, help="Use this in place of inferring.")
@click.option("--save-schema", type=NEW_FILE, help="Write the schema for editing, and stop.")
@click.option(
    "--learner", metavar="NAME", help="forest (default), bayes, tree, knn, svm, mlp or logistic."
)
@click.option("--select", is_flag=True, help="Choose a few features from a wide cohort.")
@click.option("--holdout", type=float, metavar="F", help="The share held out; 0.2 unless given.")
@click.option("--seed", type=int, metavar="N", help="0 unless given.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster for the slow learners.")
@name_options_in_errors()
def command(
    file: Path,
    name: str,
    replace: bool,
    features: str | None,
    schema_file: Path | None,
    save_schema: Path | None,
    scheduler: str | None,
    mapping_options: MappingOptions,
    **given: Any,
) -> None:
    """Train a model on a file with one row for each patient."""
    from dashboard.cli.card import card_text
    from explainers.cohorts.files.limits import COHORT
    from explainers.cohorts.outcome_values import extract_outcome_roles
    from explainers.cohorts.preparation import propose, read_cohort_table
    from explainers.cohorts.schema import parse_schema
    from explainers.models.options import TrainingOptions
    from explainers.models.planning import plan
    from explainers.models.training import Training

    options = TrainingOptions(
        **{key: given[key] for key in TrainingOptions.model_fields if given.get(key) is not None}
    )
    options.check()
    service = open_service()
    service.check_new_name(name)
    schema = parse_schema(file_bytes(schema_file)) if schema_file else None
    endpoint = build_endpoint(given, schema.endpoint if schema else None)
    data = file_bytes(file)
    with mapping_options.apply_to_file(data, file.name, COHORT, schema) as mapping:
        endpoint, mapping = extract_outcome_roles(endpoint, mapping)
        table = read_cohort_table(data, file.name, schema, mapping)
        names = None if features is None else comma_list(features)
        cohort = _code_cohort(table, propose(table, endpoint, name, names, schema, mapping))
    mapping_options.print_offers(table, schema)
    if save_schema:
        _save(cohort.schema, save_schema)
        return
    training = Training.of(cohort, options)
    confirm_replacement(name, cohort.schema.endpoint, replace)
    tell(plan(training).summary)
    with progress_bar() as progress:
        model = make_audited(service, name, training, progress, scheduler)
    click.echo(card_text(model))
    fail_on_unread(cohort.unread_rows, f"{name} was trained and saved, but")


def make_audited(
    service: Service,
    name: str,
    training: Training,
    progress: Progress,
    scheduler: str | None = None,
) -> Model:
    from dashboard.db.audit import COMMAND_LINE, audit

    database = open_database()  # first, so that no model is made that cannot be audited
    model = service.make(name, training, progress, scheduler)
    with database.write() as session:
        audit(session, COMMAND_LINE, "trained model", f"{name} {model.version}")
    return model


def _code_cohort(table: Table, proposal: Proposal) -> Cohort:
    from explainers.cohorts.mapping import UnreadValuesError
    from explainers.cohorts.preparation import prepared_cohort
    from explainers.cohorts.text import counted, listed

    if headers := {column.header for column in proposal.ambiguous}:
        causes = (f"The column {it}." for it in proposal.left_out if it.column in headers)
        raise UnreadValuesError("\n".join(causes), proposal.ambiguous)
    for column in proposal.left_out[:_MOST_LISTED]:
        tell(f"Left out: {column}.")
    if others := proposal.left_out[_MOST_LISTED:]:
        tell(f"Also left out: {listed((it.column for it in others), most=len(others))}.")
    cohort = prepared_cohort(table, proposal)
    for notice in [*cohort.notices, *describe_unread(cohort.unread)]:
        tell(notice)
    used = cohort.schema.names
    patients, fields = counted(cohort.patient_count, "patient"), counted(len(used), "feature")
    tell(f"{patients}, event rate {cohort.prior:.1%}; {fields}: {listed(used, most=_MOST_LISTED)}.")
    return cohort


def _save(schema: Schema, path: Path) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(schema.to_toml())
    except FileExistsError:
        raise Refusal(f"{path} exists, and may hold your edits. Choose another name.") from None
    tell(f"Wrote {path}, and trained nothing. Edit it, then train with --schema {path}.")
