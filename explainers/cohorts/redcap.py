"""REDCap's data dictionary, which says what the variables and codes of a raw export mean."""

import dataclasses
import html
import re
from collections.abc import Mapping

from explainers.cohorts.files.limits import COHORT
from explainers.cohorts.files.reader import read_table
from explainers.cohorts.files.table import Table
from explainers.cohorts.mapping import Variable
from explainers.cohorts.text import header_key, quoted, value_key
from explainers.errors import Refusal

# The header keys of the downloaded dictionary, and of the API's metadata export.
_COLUMN_KEYS = {
    "variablefieldname": "name",
    "fieldname": "name",
    "fieldtype": "type",
    "fieldlabel": "label",
    "choicescalculationsorsliderlabels": "choices",
    "selectchoicesorcalculations": "choices",
    "fieldnote": "note",
}
_FIXED_CHOICES = {"yesno": {"0": "No", "1": "Yes"}, "truefalse": {"0": "False", "1": "True"}}
_CHECKBOX_CHOICES = {"0": "Unchecked", "1": "Checked"}
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def read_dictionary(data: bytes, filename: str) -> dict[str, Variable]:
    """Return each variable of a data dictionary, by the header that it has in an export."""
    table = read_table(data, filename, COHORT, lambda cell: header_key(cell) in _COLUMN_KEYS)
    columns = {
        _COLUMN_KEYS[key]: cells
        for header, cells in zip(table.headers, table.columns, strict=True)
        if (key := header_key(header)) in _COLUMN_KEYS
    }
    if not {"name", "type", "choices"} <= columns.keys():
        raise Refusal(
            f"{quoted(filename)} is not a REDCap data dictionary, which has the columns "
            "“Variable / Field Name”, “Field Type” and “Choices, Calculations, OR Slider Labels”."
        )
    if table.refused:
        raise Refusal(f"{quoted(filename)} cannot be read. {table.refused[0]}")
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return {header: item for row in rows if row["name"] for header, item in _parse_row(row).items()}


def _parse_row(row: Mapping[str, str]) -> dict[str, Variable]:
    """A checkbox field is exported as a column for each choice, named as in "therapy___2"."""
    variable = _parse_variable(row)
    if row["type"] != "checkbox":
        return {row["name"]: variable}
    return {
        f"{row['name']}___{code.lower().replace('-', '_')}": Variable(
            label=f"{variable.label} (choice={choice})", choices=_CHECKBOX_CHOICES
        )
        for code, choice in variable.choices.items()
    }


def _parse_variable(row: Mapping[str, str]) -> Variable:
    choices = _FIXED_CHOICES.get(row["type"], {})
    if row["type"] in ("radio", "dropdown", "checkbox"):
        pairs = (choice.partition(",") for choice in re.split(r"\||\n", row["choices"]))
        choices = {code.strip(): _strip_markup(label) for code, comma, label in pairs if comma}
    label, note = _strip_markup(row.get("label", "")), _strip_markup(row.get("note", ""))
    return Variable(label=label.rstrip(":?"), note=note, choices=choices)


def _strip_markup(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", text)).split())


def apply_dictionary(table: Table, dictionary: Mapping[str, Variable]) -> Table:
    """Return `table` with each code replaced by its label."""
    if not dictionary:
        return table
    if dictionary.keys().isdisjoint(table.headers):
        notice = "The data dictionary describes none of the file's columns."
        return dataclasses.replace(table, notices=[*table.notices, notice])
    columns = list(table.columns)
    for index, header in enumerate(table.headers):
        if (variable := dictionary.get(header)) and variable.choices:
            by_key = {value_key(code): label for code, label in variable.choices.items()}
            labels = {cell: by_key.get(value_key(cell), cell) for cell in set(columns[index])}
            columns[index] = [labels[cell] for cell in columns[index]]
    return dataclasses.replace(table, columns=columns)
