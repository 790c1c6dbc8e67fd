"""`ime explain`"""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dashboard.cli.common import (
    EXISTING_FILE,
    NEW_FILE,
    file_bytes,
    format_option,
    open_service,
    printable,
    progress_bar,
    table_text,
    tell,
    write_private,
)
from dashboard.cli.mapping_options import MappingOptions, describe_unread, mapping_options
from dashboard.figures.wording import in_hundred, percent, points
from explainers.errors import Refusal

if TYPE_CHECKING:
    from explainers.cohorts.records import Reading
    from explainers.explained import ExplainedPatient, Marginals, Method
    from explainers.service import Service

LISTED_INTERACTIONS = 5


@click.command("explain")
@click.argument("records", type=EXISTING_FILE)
@click.option("--model", "name", help="As `ime models` lists it.  [default: its first]")
@click.option("--method", type=click.Choice(["ime", "explain"]), default="ime", show_default=True)
@click.option(
    "--marginals",
    type=click.Choice(["refit", "perturb"]),
    default="refit",
    show_default=True,
    help="Leave a value out by refitting, or by swapping in other patients'.",
)
@click.option(
    "--order",
    type=click.IntRange(2),
    default=3,
    show_default=True,
    help="The most values in a listed interaction.",
)
@mapping_options
@format_option("table", "json", "csv")
@click.option("--output", type=NEW_FILE, help="Write here instead of to standard output.")
def command(
    records: Path,
    name: str | None,
    method: Method,
    marginals: Marginals,
    order: int,
    mapping_options: MappingOptions,
    output_format: str,
    output: Path | None,
) -> None:
    """Explain each patient in RECORDS: CSV, Excel, SPSS, Stata, SAS, Parquet, JSON or FHIR."""
    from explainers.export import explanations_json, result_header, result_rows
    from explainers.models.catalogue import DEFAULT_MODEL
    from explainers.models.presentation import explain_alike
    from explainers.spreadsheets import csv_file, csv_text

    if output and output.exists() and output.samefile(records):
        raise Refusal("--output names the file of records, which would be lost.")
    service, name = open_service(), name or DEFAULT_MODEL
    reading = _read(service, name, records, mapping_options)
    with progress_bar() as progress:
        model = service.model(name, progress=progress).using(marginals, progress)
        if output_format == "csv":
            table = [result_header(model.schema.names)]
            if reading.records:
                batch = model.risks(reading.records, method, progress)
                table += result_rows(model.stamp, reading.records, batch, reading.missing)
            pieces = [csv_file(table) if output else csv_text(table).encode()]
        else:
            explained = explain_alike(model, reading.records, method, order, progress)
            if output_format == "json":
                pieces = explanations_json(model.stamp, reading, explained)
            else:
                pieces = _tables(reading, explained)
    if output:
        write_private(output, *pieces)
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()  # so that the refusals come last
    advice = describe_unread(reading.unread)
    advice += mapping_options.offer_saved(reading.report, model.schema)
    if messages := [*(f"Refused. {row}" for row in reading.refused), *advice]:
        tell("\n".join(messages))
    if reading.refused:
        raise SystemExit(1)


def _read(service: Service, name: str, path: Path, options: MappingOptions) -> Reading:
    from explainers.cohorts.files.limits import PATIENT_LIST
    from explainers.cohorts.records import NoKnownFields, read_records
    from explainers.cohorts.text import listed

    schema, data = service.schema(name), file_bytes(path)
    with options.apply_to_file(data, path.name, PATIENT_LIST, schema) as mapping:
        try:
            reading = read_records(data, path.name, schema, mapping)
        except NoKnownFields as refusal:
            message = f"{refusal}{_other_model(service, name, refusal.headers)}"
            raise NoKnownFields(message, refusal.headers) from None
    ignored = reading.report.ignored_headers
    for notice in reading.notices:
        tell(notice)
    if reading.encoding and not mapping.encoding:
        tell(f"If letters look wrong as {reading.encoding}, name the encoding with --encoding.")
    if reading.missing:
        labels = listed((f"{schema.field(n).label} ({n})" for n in reading.missing), most=100)
        advice = f" Not recognised: {listed(ignored)}; see --match." if ignored else ""
        advice += _other_model(service, name, [header for header, _ in reading.columns])
        tell(f"The file has no column for {labels}, so that is unknown for every patient.{advice}")
    return reading


def _other_model(service: Service, name: str, headers: Sequence[str]) -> str:
    from explainers.suggestions import better_fit

    better = better_fit(service, name, headers)
    return f" The file fits --model {better.name}." if better else ""


def _tables(
    reading: Reading, explained: Iterable[tuple[list[int], ExplainedPatient]]
) -> list[bytes]:
    texts: dict[int, bytes] = {}
    for places, shown in explained:
        texts |= dict.fromkeys(places, _as_table(shown, reading).encode())
    pieces: list[bytes] = []
    for place, record in enumerate(reading.records):
        pieces += b"\n" * (place > 0), printable(record.id).encode(), texts[place]
        pieces += (f"\n{printable(note)}\n".encode() for note in record.omitted.values())
    return pieces


def _as_table(shown: ExplainedPatient, reading: Reading) -> str:
    """All that follows the patient's id."""
    model = shown.model
    noun, figure = ("risk", percent) if model.absolute_risk else ("score (not a risk)", in_hundred)
    likely = (
        f", likely range {figure(shown.range[0])} to {figure(shown.range[1])}"
        if shown.range
        else ""
    )
    how = "by perturbation" if shown.marginals == "perturb" else "by refitting"
    how = f"{'Sampled ' * shown.sampled}{shown.method.upper()} {how}"
    synthetic = "; synthetic, for demonstration" if model.synthetic else ""
    bars = [
        (
            bar.label,
            bar.value,
            points(bar.contribution),
            " to ".join(map(points, bar.range or ())),
            points(bar.alone),
        )
        for bar in shown.bars
    ]
    bars += [
        (shown.labels[name], "no column" if name in reading.missing else "unknown", "", "", "")
        for name, value in shown.values.items()
        if value is None
    ]
    phrases = {bar.field: bar.phrase for bar in shown.bars}
    together = [
        (" + ".join(phrases[name] for name in term.features), points(term.value))
        for term in shown.interactions[:LISTED_INTERACTIONS]
    ]
    parts = [
        f": {model.outcome.event.lower()} {noun} {figure(shown.prediction)}{likely}; "
        f"the cohort's is {figure(shown.prior)}\n"
        f"{model.title} ({model.name}, version {model.version}{synthetic}). "
        f"{how}. A research estimate.",
        table_text(bars, ["Field", "Value", "Points", "90% range", "Alone"]),
        table_text(together, ["Values that interact", "Points"]) if together else "",
    ]
    return printable("\n\n".join(filter(None, parts))) + "\n"
