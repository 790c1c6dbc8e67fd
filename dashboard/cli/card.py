"""`ime card`: what a model is for, and how well it does."""

from textwrap import fill
from typing import TYPE_CHECKING

import click

from dashboard.cli.common import (
    format_option,
    json_text,
    open_catalogue,
    open_service,
    printable,
    progress_bar,
    table_text,
)

if TYPE_CHECKING:
    from explainers.models.described import DescribedModel
    from explainers.models.validation import Validation
    from explainers.selection.report import SelectionReport

WIDTH = 100


@click.command("card")
@click.argument("name")
@click.option("--version", help="An earlier version, in place of the current one.")
@format_option("table", "json")
def command(name: str, version: str | None, output_format: str) -> None:
    """Show a model's card: its purpose, data, limits and measured performance."""
    from explainers.models.described import DescribedModel
    from explainers.models.description import card_document

    catalogue = open_catalogue()
    if catalogue.awaits_build(name):
        with progress_bar() as progress:
            open_service().model(name, progress=progress)
    model = DescribedModel(name, catalogue.folder(name, version))
    click.echo(json_text(card_document(model)) if output_format == "json" else card_text(model))


def card_text(model: DescribedModel) -> str:
    from explainers.models.description import facts, warnings

    schema, card = model.schema, model.card
    heading = ": ".join(dict.fromkeys([model.name, schema.title]))
    parts = [_section(heading, schema.description, *warnings(schema))]
    parts += [_section(heading, *statements) for heading, statements in facts(model).items()]
    features = [[field.name, field.label, " | ".join(field.levels)] for field in schema.fields]
    parts.append(table_text(features, ["Feature", "Label", "Used as"]))
    if card.selection:
        parts.append(_selection_text(card.selection))
    parts += map(validation_text, card.validations)
    return "\n\n".join(parts)


def validation_text(validation: Validation) -> str:
    from explainers.models.description import SCORE_HEADERS, score_rows, who_was_tested

    words = (validation.description, who_was_tested(validation), *validation.notices)
    scores = table_text(score_rows(validation), SCORE_HEADERS)
    return f"{_section(validation.title, *words)}\n\n{scores}"


def _selection_text(report: SelectionReport) -> str:
    from explainers.models.description import STAGE_HEADERS, stage_rows

    stages = table_text(stage_rows(report), STAGE_HEADERS)
    return f"{_section('Feature selection', *report.notes)}\n\n{stages}"


def _section(heading: str, *statements: str) -> str:
    lines = [
        fill(line, WIDTH, initial_indent="  ", subsequent_indent="    ")
        for statement in statements
        for line in statement.splitlines()
    ]
    return printable("\n".join([heading, *lines]))
