"""What has been chosen so far. It lives in the browser; the cohort stays among the uploads."""

from base64 import b64decode, b64encode
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from dashboard.workspace import Workspace
from explainers.cohorts.cohort import Cohort
from explainers.cohorts.files.table import Table
from explainers.cohorts.mapping import ImportMapping, UnreadColumn
from explainers.cohorts.packing import pack_cohort, unpack_cohort
from explainers.cohorts.preparation import Proposal, prepared_cohort, propose, read_cohort_table
from explainers.cohorts.schema import Endpoint, Schema, parse_schema
from explainers.errors import Refusal
from explainers.explained import Frozen

UNTITLED = "Untitled model"


class Draft(Frozen):
    file: str  # tokens of uploads
    schema_file: str | None = None
    mapping: ImportMapping = ImportMapping()
    endpoint: Endpoint | None = None
    features: list[str] | None = None  # None is the proposal as it stands


class Uploaded:
    """A draft's files, each read at most once in a request."""

    def __init__(self, workspace: Workspace, draft: Draft) -> None:
        self._workspace, self.draft = workspace, draft
        self.upload = workspace.uploads.get(draft.file)

    @cached_property
    def schema(self) -> Schema | None:
        token = self.draft.schema_file
        return parse_schema(self._workspace.uploads.get(token).data) if token else None

    @cached_property
    def table(self) -> Table:
        upload = self.upload
        return read_cohort_table(upload.data, upload.name, self.schema, self.draft.mapping)

    def toggle_features(self, unticked: Collection[str], ticked: Collection[str]) -> Uploaded:
        """Return the draft without the `unticked` features, and with the `ticked` suspects."""
        if not unticked and not ticked:
            return self
        proposal, unticked, ticked = self.proposal(), set(unticked), set(ticked)
        features = [name for name in proposal.schema.names if name not in unticked]
        features += [it.column for it in proposal.left_out if it.field and it.column in ticked]
        return Uploaded(self._workspace, self.draft.model_copy(update={"features": features}))

    def proposal(self) -> Proposal:
        draft, schema = self.draft, self.schema

        def proposed() -> Proposal:
            if draft.endpoint is None:
                raise Refusal("Choose the column that holds the outcome.")
            if draft.features == []:
                raise Refusal("Tick at least one feature.")
            return propose(
                self.table, draft.endpoint, UNTITLED, draft.features, schema, draft.mapping
            )

        key = ["proposal", draft.model_dump_json()]
        return self._workspace.cached(key, proposed, Proposal)

    def cohort(self) -> Cohort:
        """Kept once coded, since every change of a setting asks for it again."""
        proposal = self.proposal()

        def coded() -> tuple[str, list[str], list[UnreadColumn]]:
            cohort = prepared_cohort(self.table, proposal)
            return b64encode(pack_cohort(cohort)).decode(), cohort.notices, cohort.unread

        key, kind = (
            ["cohort", self.draft.model_dump_json()],
            tuple[str, list[str], list[UnreadColumn]],
        )
        packed, notices, unread = self._workspace.cached(key, coded, kind)
        return replace(unpack_cohort(b64decode(packed), proposal.schema, notices), unread=unread)
