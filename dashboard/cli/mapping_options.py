"""The options that say how to read a file, shared by `ime explain`, `validate` and `train`."""

import dataclasses
import functools
import re
import shlex
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dashboard.cli.common import EXISTING_FILE, file_bytes, open_database, tell
from dashboard.settings import Settings
from explainers.errors import Refusal

if TYPE_CHECKING:
    from explainers.cohorts.files.limits import RowLimit
    from explainers.cohorts.files.table import Table
    from explainers.cohorts.mapping import ImportMapping, UnreadColumn
    from explainers.cohorts.report import ImportReport
    from explainers.cohorts.schema import Schema

MAX_ADVISED_COLUMNS = 10
MAX_ADVISED_VALUES = 6
# The "=" of a bound, as in ">=70", separates nothing.
_VALUE_PATTERN = re.compile(r"([^:]+):(.*)(?<![<>])=(.*)", re.DOTALL)
_OPTIONS = (
    click.option(
        "--match",
        "matches",
        multiple=True,
        metavar="HEADER=FIELD",
        help="Read a column as this field. With nothing after = it is ignored.",
    ),
    click.option(
        "--map",
        "values",
        multiple=True,
        metavar="FIELD:VALUE=LEVEL",
        help="Read a value as this level. With nothing after = it is unknown.",
    ),
    click.option(
        "--unit", "units", multiple=True, metavar="FIELD=UNIT", help="The unit of a field's column."
    ),
    click.option("--id-column", metavar="HEADER", help="The patients' ids; '' for none."),
    click.option("--encoding", metavar="NAME", help="Of a text file, such as cp1252."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--dictionary", type=EXISTING_FILE, help="A REDCap export's data dictionary."),
    click.option("--mapping", "saved_name", metavar="NAME", help="Start from a saved mapping."),
    click.option("--save-mapping", "new_name", metavar="NAME", help="Save these choices."),
)


@dataclasses.dataclass(frozen=True)
class MappingOptions:
    matches: Sequence[str]
    values: Sequence[str]
    units: Sequence[str]
    id_column: str | None
    encoding: str | None
    sheet: str | None
    dictionary: Path | None
    saved_name: str | None
    new_name: str | None

    def build_mapping(self) -> ImportMapping:
        """Return the saved mapping, if one is named, overridden by the other options."""
        from explainers.cohorts.mapping import ImportMapping
        from explainers.cohorts.redcap import read_dictionary

        path = self.dictionary
        matches = _parse_pairs("--match", "HEADER=FIELD", self.matches)
        mapping = ImportMapping(
            matches={header: name or None for header, name in matches.items()},
            id_column=self.id_column,
            values=_parse_values(self.values),
            units=_parse_pairs("--unit", "FIELD=UNIT", self.units),
            encoding=self.encoding,
            sheet=self.sheet,
            dictionary=read_dictionary(file_bytes(path), path.name) if path else {},
        )
        if self.saved_name is None:
            return mapping
        from dashboard.db.mappings import load_mapping

        return load_mapping(open_database(), self.saved_name).merge(mapping)

    @contextmanager
    def apply_to_file(
        self, data: bytes, filename: str, limit: RowLimit, schema: Schema | None
    ) -> Iterator[ImportMapping]:
        """Yield the mapping for a block that reads this file.

        A refusal that a mapping can settle gains the options that would. If the block succeeds,
        the mapping is saved where `--save-mapping` asks for that.
        """
        from explainers.cohorts.headers import UnclearHeaders
        from explainers.cohorts.mapping import ImportMapping, UnreadValuesError
        from explainers.cohorts.report import hash_headers, inspect_file

        mapping = self.build_mapping()
        if self.new_name is not None:
            from dashboard.db.mappings import check_mapping_name

            check_mapping_name(self.new_name)  # before the block, which may take minutes
        try:
            yield mapping
        except (UnclearHeaders, UnreadValuesError) as refusal:
            report = inspect_file(data, filename, limit, schema, mapping)
            if isinstance(refusal, UnreadValuesError):
                advice = describe_unread(refusal.unread)
            else:
                advice = _describe_headers(report)
            lines = [str(refusal), *advice, *self.offer_saved(report, schema)]
            raise Refusal("\n".join(lines)) from None
        if self.new_name is not None:
            from dashboard.db.audit import COMMAND_LINE
            from dashboard.db.mappings import save_mapping

            attempts = (mapping, ImportMapping())
            reports = (inspect_file(data, filename, limit, schema, item) for item in attempts)
            hashes = {hash_headers(report.headers) for report in reports if report.headers}
            name = save_mapping(open_database(), COMMAND_LINE, self.new_name, mapping, hashes)
            tell(f"Saved the mapping. Use it with --mapping {shlex.quote(name)}")

    def print_offers(self, table: Table, schema: Schema | None) -> None:
        from explainers.cohorts.report import ImportReport

        for line in self.offer_saved(ImportReport(table.headers), schema):
            tell(line)

    def offer_saved(self, report: ImportReport, schema: Schema | None) -> list[str]:
        """Return a line for each saved mapping that fits the file, unless one is in use."""
        if self.saved_name is not None or self.new_name is not None or not _may_have_saved():
            return []
        from dashboard.db.mappings import find_mappings
        from explainers.cohorts.report import hash_headers

        with suppress(Refusal, OSError):  # reading a file does not depend on the database
            names = find_mappings(open_database(), hash_headers(report.headers), schema)
            return [
                f"A saved mapping fits these headers: --mapping {shlex.quote(n)}" for n in names
            ]
        return []


def mapping_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which receives them as `mapping_options: MappingOptions`."""

    @functools.wraps(function)
    def run_command(**arguments: Any) -> None:
        names = (field.name for field in dataclasses.fields(MappingOptions))
        options = MappingOptions(**{name: arguments.pop(name) for name in names})
        function(mapping_options=options, **arguments)

    for add_option in reversed(_OPTIONS):
        add_option(run_command)
    return run_command


def describe_unread(columns: Sequence[UnreadColumn]) -> list[str]:
    """Return a line for each column: its unread values, and the option that would read them."""
    from explainers.cohorts.text import counted, listed, quoted, shortened

    lines = []
    for column in columns[:MAX_ADVISED_COLUMNS]:
        values = (f"{quoted(item.text)} ({counted(item.count, 'row')})" for item in column.values)
        example = shlex.quote(f"{column.field}:{shortened(column.values[0].text)}=LEVEL")
        advice = f"give each a level, or unknown, with --map {example}"
        if column.units:
            options = (f"--unit {shlex.quote(f'{column.field}={unit}')}" for unit in column.units)
            advice = f"state the unit with {listed(options, 'or')}; or {advice}"
        if column.is_scope:
            option = f"--match {shlex.quote(f'{column.header}=')}"
            advice += f"; or, if the column is not about “{column.field}”, ignore it with {option}"
        unread = listed(values, most=MAX_ADVISED_VALUES)
        lines.append(f"To read {unread} in the column {quoted(column.header)}, {advice}")
    return lines


def _may_have_saved() -> bool:
    """Whether a mapping may be saved. Asking SQLite directly spares the import of SQLAlchemy."""
    settings = Settings.from_environment()
    if settings.database_url:
        return True
    uri = f"{settings.sqlite_path.as_uri()}?mode=rw"  # which creates no file
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as connection:
        return connection.execute("SELECT 1 FROM saved_mappings").fetchone() is not None
    return False


def _describe_headers(report: ImportReport) -> list[str]:
    from explainers.cohorts.text import listed

    lines = [
        "Choose the column with "
        + listed((f"--match {shlex.quote(f'{header}={name}')}" for header in headers), "or")
        for name, headers in report.conflicts.items()
    ]
    if not lines:
        lines.append("Name a field's column with --match HEADER=FIELD")
    if len(report.sheets) > 1:
        lines.append(
            f"Choose a sheet with --sheet: {listed(map(shlex.quote, report.sheets), 'or')}"
        )
    if report.encoding:
        lines.append(f"The file was read as {report.encoding}; --encoding changes that.")
    return lines


def _parse_pairs(option: str, pattern: str, texts: Sequence[str]) -> dict[str, str]:
    if malformed := [text for text in texts if "=" not in text]:
        raise Refusal(f"{option} needs {pattern}, and {malformed[0]} has no =.")
    return {key.strip(): value.strip() for key, _, value in (t.rpartition("=") for t in texts)}


def _parse_values(texts: Sequence[str]) -> dict[str, dict[str, str | None]]:
    values: dict[str, dict[str, str | None]] = {}
    for text in texts:
        if not (match := _VALUE_PATTERN.fullmatch(text)):
            raise Refusal(f"--map needs FIELD:VALUE=LEVEL, such as meno:1=Pre, not {text}")
        name, cell, level = (part.strip() for part in match.groups())
        if values.setdefault(name, {}).setdefault(cell, level or None) != (level or None):
            raise Refusal(f"--map gives {name}:{cell} two levels.")
    return values
