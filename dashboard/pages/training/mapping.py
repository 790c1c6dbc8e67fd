"""The mapping editor on the training page, with or without a schema."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, dcc
from dash.exceptions import PreventUpdate
from pydantic import TypeAdapter

from dashboard.access.roles import COORDINATORS, allow
from dashboard.components.layout import Child
from dashboard.components.mapping_editor import (
    MAX_LISTED_VALUES,
    build_mapping_editor,
    describe_inferred_field,
    parse_mapping,
)
from dashboard.pages.training.draft import Draft, Uploaded
from dashboard.workspace import Workspace
from explainers.cohorts.fields import Field
from explainers.cohorts.files.limits import COHORT
from explainers.cohorts.mapping import UnreadColumn, UnreadValue
from explainers.cohorts.outcomes import find_column
from explainers.cohorts.report import inspect_file, inspect_table
from explainers.errors import Refusal

_UNREAD_ADAPTER = TypeAdapter(list[UnreadColumn])


def build_unread_store(unread: list[UnreadColumn]) -> dcc.Store:
    """The step that codes the cohort passes its unread values to the editor in this store."""
    return dcc.Store(id="train-unread", data=_UNREAD_ADAPTER.dump_python(unread, mode="json"))


def _list_column_values(
    uploaded: Uploaded, header: str, unread: list[UnreadColumn]
) -> UnreadColumn:
    """Return the values of a column that were read, words first, to be merged or corrected."""
    table = uploaded.table
    listed = {value.text for column in unread if column.field == header for value in column.values}
    counts = Counter(table.columns[find_column(table, header)])
    texts = sorted(counts.keys() - {"", *listed}, key=lambda it: (it[0].isdigit(), -counts[it], it))
    values = (UnreadValue(text, counts[text], "") for text in texts[:MAX_LISTED_VALUES])
    return UnreadColumn(header, header, tuple(values))


def _build_editor(
    workspace: Workspace, uploaded: Uploaded, unread: list[UnreadColumn], inspected: str | None
) -> Child:
    draft, upload, schema = uploaded.draft, uploaded.upload, uploaded.schema
    mapping, endpoint = draft.mapping, draft.endpoint or (schema.endpoint if schema else None)
    fields: dict[str, Field] = {}
    try:
        outcome_headers = endpoint.list_headers() if endpoint else []
        report = inspect_table(uploaded.table, schema, mapping, outcome_headers=outcome_headers)
    except Refusal:
        report = inspect_file(upload.data, upload.name, COHORT, schema, mapping)
    if schema is None:
        with suppress(Refusal):  # step 3 shows it
            proposal = uploaded.proposal()
            fields = {it.column: it.field for it in proposal.left_out if it.field}
            fields |= {field.name: field for field in proposal.schema.fields}
            unread = [*unread, *proposal.ambiguous]
            unread += [_list_column_values(uploaded, inspected, unread)] if inspected else []
        names = dict.fromkeys([*(it.field for it in unread), *mapping.values, *mapping.units])
        report = replace(report, unread=unread, matches={name: name for name in names})
    inferred = [describe_inferred_field(name, fields.get(name)) for name in report.matches]
    return build_mapping_editor(
        workspace,
        "train-mapping-editor",
        draft.file,
        schema,
        mapping,
        report,
        inferred_fields=[] if schema else inferred,
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("train-mapping-slot", "children"),
        Input("train-mapping", "data"),
        Input("train-inspected", "data"),
        Input("train-unread", "data", allow_optional=True),
        State("train-files", "data"),
        State("train-draft", "data", allow_optional=True),
    )
    @allow(COORDINATORS)
    def show_editor(
        mapping: object,
        inspected: str | None,
        unread: object,
        files: dict[str, Any],
        draft: dict[str, Any] | None,
    ) -> Child:
        if mapping is None:
            raise PreventUpdate
        with suppress(Refusal):  # step 2 shows it
            uploaded = Uploaded(
                workspace, Draft(**(draft or files) | {"mapping": parse_mapping(mapping)})
            )
            columns = _UNREAD_ADAPTER.validate_python(unread or [])
            return _build_editor(workspace, uploaded, columns, inspected)
        return None
