"""`ime study report`"""

import codecs
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dashboard.cli.common import (
    NEW_FILE,
    comma_list,
    format_option,
    json_text,
    open_database,
    printable,
    table_text,
    write_private,
)
from explainers.errors import Refusal

if TYPE_CHECKING:
    from dashboard.studies.ratings import Ratings
    from dashboard.studies.results import Results


@click.command()
@click.argument("name")
@format_option("table", "json", "csv", "table5", "history", "latex", "xlsx")
@click.option("--output", type=NEW_FILE, help="Write to this file.")
@click.option("--without", default="", metavar="A,B", help="Also give the rate without these.")
@click.option(
    "--model",
    "model_name",
    metavar="NAME[@VERSION]",
    help="In `clinic`: only this model's evaluations.",
)
def report(
    name: str, output_format: str, output: Path | None, without: str, model_name: str | None
) -> None:
    """Report a study. `clinic` holds the patient page's evaluations.

    csv has a row for each answer, history one for each change of an answer, and table5 the layout
    that `ime study import` reads.
    """
    from dashboard.db.audit import COMMAND_LINE
    from dashboard.studies.answers import CLINIC
    from dashboard.studies.exports import json_report
    from dashboard.studies.files import EXPORTS, audit_export, export_file
    from dashboard.studies.loading import Scope, Wanted, load_ratings
    from dashboard.studies.results import analyse
    from dashboard.studies.store import study_named

    if output_format == "xlsx" and output is None:
        raise Refusal("A workbook needs a file: add --output FILE.xlsx.")
    if model_name and name != CLINIC:
        raise Refusal(f"--model is for `{CLINIC}`, the only study that can have several.")
    database = open_database(allow_read_only=True)
    study, scope = study_named(database, name), Scope(model=model_name)
    if model_name and not load_ratings(database, study, scope, Wanted.NONE).cases:
        raise Refusal(f"There are no evaluations of a model named “{model_name}”.")
    if output_format in EXPORTS:
        data = export_file(database, COMMAND_LINE, study, output_format, scope, comma_list(without))
    else:
        ratings = load_ratings(database, study, scope)
        results = analyse(ratings, comma_list(without))
        as_json = output_format == "json"
        text = json_text(json_report(ratings, results)) if as_json else _text(ratings, results)
        data = f"{text}\n".encode()
        audit_export(database, COMMAND_LINE, study, output_format)
    if output:
        write_private(output, data)
    else:
        click.echo(data.removeprefix(codecs.BOM_UTF8), nl=False)


def _text(ratings: Ratings, results: Results) -> str:
    from textwrap import fill

    from dashboard.studies.exports import pooled_rows, table_note
    from dashboard.studies.method import method_paragraph
    from dashboard.studies.wording import (
        agreement_text,
        all_sections,
        describe_pooling,
        exclusion_text,
    )

    if not len(ratings.answers):
        return printable(f"“{ratings.name}” has no answers yet.")
    headers, *rows = (["" if c is None else str(c) for c in row] for row in pooled_rows(ratings))
    parts = [
        f"{ratings.name}\nAgreement: {agreement_text(results.overall)}",
        describe_pooling(results),
        fill(exclusion_text(ratings, results), 100),
        table_text(rows, headers),
        fill(table_note(ratings), 100),
        *(
            f"{section.title}\n{table_text(section.rows, section.headers)}"
            for section in all_sections(ratings, results)
        ),
        fill(f"{method_paragraph(ratings, results)} {ratings.design.credit}", 100),
    ]
    return printable("\n\n".join(part for part in parts if part))
