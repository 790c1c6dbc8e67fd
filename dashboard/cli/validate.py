"""`ime validate`: a model's performance on another cohort."""

from pathlib import Path
from typing import Any

import click

from dashboard.cli.card import validation_text
from dashboard.cli.common import (
    EXISTING_FILE,
    file_bytes,
    format_option,
    json_text,
    open_service,
    progress_bar,
    tell,
)
from dashboard.cli.mapping_options import MappingOptions, mapping_options
from dashboard.cli.outcome import (
    build_endpoint,
    fail_on_unread,
    name_options_in_errors,
    outcome_options,
)


@click.command("validate")
@click.argument("cohort", type=EXISTING_FILE)
@click.option("--model", "name", metavar="NAME", help="The default model, unless given.")
@click.option("--version", help="An earlier version, in place of the current one.")
@outcome_options
@mapping_options
@format_option("table", "json")
@name_options_in_errors()
def command(
    cohort: Path,
    name: str | None,
    version: str | None,
    output_format: str,
    mapping_options: MappingOptions,
    **outcome: Any,
) -> None:
    """Measure a model on patients from elsewhere. Nothing of their file is kept."""
    from explainers.cohorts.files.limits import COHORT
    from explainers.cohorts.outcome_values import extract_outcome_roles
    from explainers.cohorts.preparation import read_cohort_table
    from explainers.models.catalogue import DEFAULT_MODEL
    from explainers.models.description import validation_document, warnings
    from explainers.models.external_validation import keep_present_columns, validate_table

    service = open_service()
    with progress_bar() as progress:
        model = service.model(name or DEFAULT_MODEL, version, progress)
    data = file_bytes(cohort)
    with mapping_options.apply_to_file(data, cohort.name, COHORT, model.schema) as mapping:
        table = read_cohort_table(data, cohort.name, model.schema, mapping)
        default = model.schema.endpoint
        if outcome["column"] and default:
            default = keep_present_columns(default, table.headers)
        endpoint, mapping = extract_outcome_roles(build_endpoint(outcome, default), mapping)
        validation = validate_table(model, table, cohort.name, endpoint, mapping)
    mapping_options.print_offers(table, model.schema)
    for warning in warnings(model.schema):
        tell(warning)
    if output_format == "json":
        click.echo(json_text(validation_document(model, validation)))
        for notice in validation.notices:
            tell(notice)
    else:
        heading = f"{model.name}, version {model.version}, on"
        click.echo(f"{heading} {validation_text(validation)}")
    fail_on_unread(validation.unread_rows, "The model was measured")
