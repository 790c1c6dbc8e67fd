"""The editor of a file's `ImportMapping`, for every page that takes a file of patients.

assets/mapping-editor.js draws it. Each decision sets its `value` to the whole mapping, so a later
value includes every earlier decision. The page parses that with `parse_mapping`, reads the file
again, and draws the editor again with the new mapping and report.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import pydantic
from flask import Flask, request

from dashboard.access.roles import STAFF, allow, visitor
from dashboard.components.widgets import Widget
from dashboard.db.mappings import delete_mapping, find_mappings, save_mapping
from dashboard.uploads import LARGEST_UPLOAD
from dashboard.workspace import Workspace
from explainers.cohorts.fields import Field
from explainers.cohorts.mapping import ImportMapping, UnreadColumn
from explainers.cohorts.redcap import read_dictionary
from explainers.cohorts.report import ImportReport, hash_headers
from explainers.cohorts.resolution import is_valid_mapping, list_units, resolve_mapping
from explainers.cohorts.schema import Schema
from explainers.cohorts.scope import ScopeCriterion
from explainers.cohorts.text import quoted
from explainers.errors import Refusal

MAX_LISTED_FIELDS = 100  # of a wider schema, only those that need or have a decision are added
MAX_LISTED_VALUES = 1_000  # of one column; the next appear as these are mapped
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "gb18030": "Simplified Chinese (GB18030, GBK)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "mac_roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
}


class MappingEditor(Widget):
    """Built by `build_mapping_editor`."""


def build_mapping_editor(
    workspace: Workspace,
    id: str,
    upload_token: str,
    schema: Schema | None,
    mapping: ImportMapping,
    report: ImportReport,
    *,
    inferred_fields: Sequence[dict[str, Any]] = (),
) -> MappingEditor:
    """Build the editor for the file that `report` describes, as read with `mapping`.

    `schema` is None for a cohort that brings none. Its fields are then its own columns, and
    `inferred_fields` has `describe_inferred_field` of each one whose values are listed.
    """
    header_hash = hash_headers(report.headers)
    saved = find_mappings(workspace.database, header_hash, schema)
    return MappingEditor(
        id=id,
        value=mapping.model_dump(),
        applied=mapping.model_dump(),
        upload=upload_token,
        fields=[*map(_describe_field, _select_fields(schema, mapping, report)), *inferred_fields],
        canMatchColumns=schema is not None,
        headers=report.headers,
        headerHash=header_hash,
        matches=report.matches,
        idColumn=report.id_column,
        unread=[_describe_unread(column) for column in report.unread],
        encoding=report.encoding,
        encodings=ENCODINGS,
        sheets=report.sheets,
        sheet=report.sheet,
        saved={name: _canonicalize(item, schema).model_dump() for name, item in saved.items()},
        uploadLimit=LARGEST_UPLOAD,
    )


def parse_mapping(value: object) -> ImportMapping:
    """Return the mapping in an editor's `value`."""
    try:
        return ImportMapping.model_validate(value or {})
    except pydantic.ValidationError:
        raise Refusal("The mapping is not valid. Reload the page.") from None


def _canonicalize(mapping: ImportMapping, schema: Schema | None) -> ImportMapping:
    """A mapping saved on the command line may spell its fields and levels in other ways."""
    is_usable = schema is not None and is_valid_mapping(mapping, schema)
    return resolve_mapping(mapping, schema) if schema and is_usable else mapping


def _select_fields(
    schema: Schema | None, mapping: ImportMapping, report: ImportReport
) -> list[Field]:
    if schema is None:
        return []
    required = {*mapping.values, *mapping.units, *report.conflicts}
    required |= {column.field for column in report.unread}
    return [
        field
        for index, field in enumerate(schema.mappable_fields.values())
        if index < MAX_LISTED_FIELDS or field.name in required
    ]


def _describe_field(field: Field) -> dict[str, Any]:
    return {
        "name": field.name,
        "label": field.label,
        "levels": field.levels,
        "units": list_units(field),
        "isScope": isinstance(field, ScopeCriterion),
        # A criterion that only searches columns for keywords is listed where it found one.
        "isOptional": isinstance(field, ScopeCriterion)
        and bool(field.header_keywords and field.default),
    }


def describe_inferred_field(header: str, field: Field | None) -> dict[str, Any]:
    """Bands are inferred after the mapping, so a measurement is mapped to a number, not a band."""
    is_measured = field is None or field.typed_in
    return {
        "name": header,
        "label": field.label if field else header,
        "levels": field.levels if field and not is_measured else (),
        "units": (),
        "isScope": False,
        "takesNumbers": field is None or bool(field.scales),
    }


def _describe_unread(column: UnreadColumn) -> dict[str, Any]:
    # The row shows the value, so its cause need not repeat the field and the value.
    values = [
        {
            "text": item.text,
            "count": item.count,
            "cause": item.cause.split(quoted(item.text), 1)[-1],
        }
        for item in column.values[:MAX_LISTED_VALUES]
    ]
    return {
        "header": column.header,
        "field": column.field,
        "units": column.units,
        "values": values,
        "valueCount": len(column.values),
    }


class MappingRequest(pydantic.BaseModel):
    """The body of a request from the editor. Each route uses some of its keys."""

    name: str = ""
    mapping: ImportMapping = ImportMapping()
    header_hashes: list[Annotated[str, pydantic.Field(pattern=r"^[0-9a-f]{64}$")]] = []
    token: str = ""


def _parse_request() -> MappingRequest:
    try:
        return MappingRequest.model_validate_json(request.get_data())
    except pydantic.ValidationError:
        raise Refusal("The request is not valid. Reload the page.") from None


def install_mapping_routes(server: Flask, workspace: Workspace) -> None:
    @server.post("/mappings/save")
    @allow(STAFF)
    def save_named_mapping() -> dict[str, str]:
        body, actor = _parse_request(), visitor().name
        name = save_mapping(workspace.database, actor, body.name, body.mapping, body.header_hashes)
        return {"name": name}

    @server.post("/mappings/delete")
    @allow(STAFF)
    def delete_named_mapping() -> dict[str, str]:
        delete_mapping(workspace.database, visitor().name, _parse_request().name)
        return {}

    @server.post("/mappings/dictionary")
    @allow(STAFF)
    def parse_dictionary() -> dict[str, Any]:
        upload = workspace.uploads.get(_parse_request().token)
        variables = read_dictionary(upload.data, upload.name)
        return {name: variable.model_dump() for name, variable in variables.items()}
