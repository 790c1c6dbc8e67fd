"""An uploaded file as one model reads it, under the user's import mapping."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from dashboard.access.roles import get_account_id
from dashboard.uploads import IDLE_MINUTES
from dashboard.workspace import Workspace
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.records import Reading, Record, read_records
from explainers.cohorts.schema import Schema
from explainers.cohorts.translation import translate_mapping
from explainers.errors import Refusal
from explainers.explained import Frozen

Query = Mapping[str, str]


class UploadMappings(Frozen):
    """One upload's mappings. They stay out of the URL, since headers may be patient data."""

    by_model: dict[str, ImportMapping]  # the latest is last


class UploadFailure(Frozen):
    message: str


@dataclass(frozen=True)
class OpenFile:
    name: str
    mapping: ImportMapping
    reading: Reading | None = None
    error: Refusal | None = None  # why there is no reading

    @property
    def headers(self) -> Sequence[str]:
        if self.reading:
            return [header for header, _ in self.reading.columns]
        return getattr(self.error, "headers", ())

    @property
    def records(self) -> list[Record]:
        return self.reading.records if self.reading else []

    @property
    def refused_count(self) -> int:
        """A patient may have several faults, and in a file typed downwards several rows."""
        return len({row.id or row.row for row in self.reading.refused}) if self.reading else 0

    @property
    def is_list(self) -> bool:
        return len(self.records) + self.refused_count > 1


def open_file(workspace: Workspace, model: str, schema: Schema, query: Query) -> OpenFile | None:
    """Return None if `query` names no upload."""
    if "file" not in query and "failed" not in query:
        return None
    name, mapping = "", ImportMapping()
    try:
        if "failed" in query:
            failure = workspace.sessions.load(get_account_id(), query["failed"], UploadFailure)
            raise Refusal(failure.message if failure else "The file was not uploaded.")
        upload = workspace.uploads.get(query["file"])
        name, mapping = upload.name, load_mapping(workspace, model, schema, query)
        key = ["reading", query["file"], mapping.model_dump_json(), schema.model_dump_json()]
        read = partial(read_records, upload.data, name, schema, mapping)
        return OpenFile(name, mapping, workspace.cached(key, read, Reading))
    except Refusal as error:
        return OpenFile(name, mapping, error=error)


def load_mapping(workspace: Workspace, model: str, schema: Schema, query: Query) -> ImportMapping:
    """Return the mapping made for `model`, or else the latest one, translated to `schema`."""
    mappings = _load_mappings(workspace, query)
    if model in mappings or not mappings:
        return mappings.get(model, ImportMapping())
    origin, mapping = mappings.popitem()
    with suppress(Refusal):  # that model may have been deleted
        return translate_mapping(mapping, workspace.service.schema(origin), schema)
    return ImportMapping()


def save_mapping(workspace: Workspace, model: str, query: Query, mapping: ImportMapping) -> str:
    """Return the new value of the query parameter `match`. The Back button finds the old one."""
    mappings = _load_mappings(workspace, query)
    mappings.pop(model, None)
    return _save_once(workspace, UploadMappings(by_model=mappings | {model: mapping}))


def save_upload_failure(workspace: Workspace, message: str) -> str:
    """Return the value of the query parameter `failed`."""
    return _save_once(workspace, UploadFailure(message=message))


def _save_once(workspace: Workspace, value: Frozen) -> str:
    token = secrets.token_hex(12)
    workspace.sessions.save(get_account_id(), token, value)
    return token


def _load_mappings(workspace: Workspace, query: Query) -> dict[str, ImportMapping]:
    if "match" not in query:
        return {}
    stored = workspace.sessions.load(get_account_id(), query["match"], UploadMappings)
    if stored is None:
        raise Refusal(
            f"The choices of how to read this file were not used for {IDLE_MINUTES} minutes, and "
            "have expired. Upload the file again."
        )
    return stored.by_model
