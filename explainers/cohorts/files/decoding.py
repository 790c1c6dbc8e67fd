"""Decoding the bytes of a text file."""

import codecs
from typing import NamedTuple

import chardet

from explainers.cohorts.files.table import Table
from explainers.cohorts.text import quoted
from explainers.errors import Refusal


class DecodedText(NamedTuple):
    text: str
    encoding: str
    is_specified: bool

    def report_encoding(self, table: Table) -> None:
        """Set `table.encoding`, with a notice unless the encoding is Unicode."""
        is_unicode = codecs.lookup(self.encoding).name.startswith(("utf", "ascii"))
        if self.is_specified or not is_unicode:
            table.encoding = self.encoding
        if not is_unicode:
            advice = "" if self.is_specified else " If letters look wrong, choose another encoding."
            table.notices.append(
                f"The file is not Unicode, and was read as {self.encoding}.{advice}"
            )


def check_encoding(name: str) -> None:
    try:
        b"1234".decode(name, "ignore")
    except LookupError, ValueError:
        raise Refusal(
            f"{quoted(name)} is not a text encoding. Give one such as utf-8 or windows-1252."
        ) from None


def decode_text(data: bytes, encoding: str | None) -> DecodedText | None:
    """Decode `data` with `encoding`, or else the detected one. Return None for binary data."""
    name = (
        encoding
        or chardet.detect(
            data,
            max_bytes=len(data) + 1,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=False,
        )["encoding"]
    )
    if name is None:
        return None
    check_encoding(name)
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise Refusal(
            f"Line {line_number} of the file is not valid {name}. Choose another encoding."
        ) from None
    return DecodedText(text.removeprefix("\ufeff"), name, bool(encoding))
