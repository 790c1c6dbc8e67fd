"""How a file was read, or would be: what a user needs to complete its mapping."""

import hashlib
import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from explainers.cohorts.coding import code_table, read_mapped_table
from explainers.cohorts.files.limits import RowLimit
from explainers.cohorts.files.table import Table
from explainers.cohorts.headers import create_matcher, select_id_column
from explainers.cohorts.mapping import ImportMapping, UnreadColumn
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import header_key
from explainers.errors import Refusal


@dataclass(frozen=True)
class ImportReport:
    headers: list[str] = field(default_factory=list)
    matches: dict[str, str] = field(default_factory=dict)  # header -> field or scope criterion
    id_column: str | None = None
    unread: list[UnreadColumn] = field(default_factory=list)
    encoding: str | None = None
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    conflicts: dict[str, list[str]] = field(default_factory=dict)  # field -> its several headers

    @property
    def ignored_headers(self) -> list[str]:
        used = {self.id_column, *self.matches}
        return [header for header in self.headers if header not in used]


def hash_headers(headers: Iterable[str]) -> str:
    """Return a digest that is equal for the same headers in any order, case and spacing."""
    keys = sorted({header_key(header) for header in headers if header})
    return hashlib.sha256(json.dumps(keys).encode()).hexdigest()


def inspect_file(
    data: bytes, filename: str, limit: RowLimit, schema: Schema | None, mapping: ImportMapping
) -> ImportReport:
    """Report on a file, as far as it can be read. Raises no `Refusal`."""
    # Without the mapping, the report still lists the sheets and headers to choose from.
    for attempt in (mapping, ImportMapping()):
        with suppress(Refusal):
            table = read_mapped_table(data, filename, limit, schema, attempt)
            return inspect_table(table, schema, mapping)
    return ImportReport()


def inspect_table(
    table: Table,
    schema: Schema | None,
    mapping: ImportMapping,
    unread: list[UnreadColumn] | None = None,
    outcome_headers: Collection[str] = (),
) -> ImportReport:
    """Report on a table. Its cells are read only if `unread` is None. Raises no `Refusal`."""
    headers, matches, id_index = table.headers, {}, None
    field_headers: dict[str, list[str]] = {}
    with suppress(Refusal):
        id_index = select_id_column(headers, mapping.id_column)
    if schema:
        with suppress(Refusal):
            matcher = create_matcher(schema, mapping)
            for index, criterion in matcher.match_scope(headers).items():
                if headers[index] not in outcome_headers:
                    matches[headers[index]] = criterion.name
            for index, match in matcher.list_candidates(headers).items():
                matches[headers[index]] = match.field.name
                field_headers.setdefault(match.field.name, []).append(headers[index])
            if unread is None:
                unread = code_table(table, schema, mapping, outcome_headers).unread
    return ImportReport(
        headers=list(filter(None, headers)),
        matches=matches,
        id_column=None if id_index is None else headers[id_index],
        unread=unread or [],
        encoding=table.encoding,
        sheets=table.sheets,
        sheet=table.sheet,
        conflicts={name: found for name, found in field_headers.items() if len(set(found)) > 1},
    )
