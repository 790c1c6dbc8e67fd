"""The one way in for every file of patients. A format is told by its content, not its name."""

import re
from collections.abc import Sequence

from explainers.cohorts.fields import Field
from explainers.cohorts.files.binary import detect_binary_kind, read_binary
from explainers.cohorts.files.decoding import decode_text
from explainers.cohorts.files.delimited import read_delimited
from explainers.cohorts.files.documents import read_json
from explainers.cohorts.files.limits import MOST_BYTES, RowLimit
from explainers.cohorts.files.table import Recognise, Table, compose_accents
from explainers.cohorts.text import quoted
from explainers.errors import Refusal

_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "compressed",
    b"{\\rtf": "a document",
}
_JSON_START = re.compile(r'\s*(?:\{|\[\s*[\[\]{"\d])')
_MARKUP_START = re.compile(r"\s*<(?:\?xml|!doctype|html|table|bundle)", re.IGNORECASE)
_NUL_PADDING = re.compile(r'(?<!\0)\0++(?![^,;|"\t\r\n])')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FENCE = "```"
_FORMATS = "Save it as CSV, Excel, ODS, Parquet, JSON, SPSS, Stata or SAS."


def read_table(
    data: bytes,
    filename: str,
    limit: RowLimit,
    recognise: Recognise = lambda cell: False,
    fields: Sequence[Field] = (),
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """`recognise` helps to find the header; `fields` select FHIR findings and variable labels.

    `encoding` overrides the detected encoding of a text file, and `sheet` selects one of a
    workbook's `Table.sheets`. Each is ignored for formats that it does not apply to.
    """
    if len(data) > MOST_BYTES:
        raise Refusal(f"{quoted(filename)} is over {MOST_BYTES >> 20} MB, the most that is read.")
    for start, kind in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise Refusal(f"{quoted(filename)} is {kind}. {_FORMATS}")
    if binary_kind := detect_binary_kind(data):
        table = read_binary(binary_kind, data, recognise, fields, limit, encoding, sheet)
    elif (decoded := decode_text(data, encoding)) and "\0" not in (
        text := _clean_text(decoded.text)
    ):
        table = _read_text(text, filename, limit, recognise, fields)
        decoded.report_encoding(table)
    else:
        raise Refusal(f"{quoted(filename)} holds binary data, not a table. {_FORMATS}")
    if len(table.rows) + len(table.refused) > limit.rows:
        raise limit.refusal()
    return table


def _clean_text(text: str) -> str:
    """Compose accents, and remove the NULs that pad a fixed-width export's cells."""
    return compose_accents(_NUL_PADDING.sub("", text) if "\0" in text else text)


def _read_text(
    text: str, filename: str, limit: RowLimit, recognise: Recognise, fields: Sequence[Field]
) -> Table:
    if _MARKUP_START.match(text):
        raise Refusal(f"{quoted(filename)} holds XML or HTML, not a table. {_FORMATS}")
    if text.startswith(_FENCE):  # copied from a chat or a wiki
        text = "\n" + text.partition("\n")[2].rstrip().removesuffix(_FENCE)
    if _JSON_START.match(text) or (filename.lower().endswith(_JSON_SUFFIXES) and "{" in text):
        return read_json(text, recognise, limit, fields)
    return read_delimited(text, recognise, limit)
