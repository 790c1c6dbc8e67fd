"""An empty file for a model's patients, to fill in and upload."""

from collections.abc import Sequence

from explainers.cohorts.fields import Field
from explainers.cohorts.records import Record
from explainers.cohorts.schema import Schema
from explainers.spreadsheets import csv_file


def template_file(schema: Schema, examples: Sequence[Record] = ()) -> bytes:
    """CSV: the id and a column for each field, and a row for each example."""
    rows = [
        [record.id, *(record.entered.get(name) or record.values[name] for name in schema.names)]
        for record in examples
    ]
    return csv_file([["id", *map(_header, schema.fields)], *rows])


def _header(field: Field) -> str:
    """A unit is named only where the form shows it too, so that both read a number alike."""
    if field.typed_in and field.unit and not field.name.rstrip(")]").endswith(field.unit):
        return f"{field.name} ({field.unit})"
    return field.name
