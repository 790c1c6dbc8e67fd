"""Import mappings saved under a name. None holds a patient's row or id."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Mapped, Session, mapped_column

from dashboard.db.audit import audit
from dashboard.db.base import Base, now
from dashboard.db.database import Database
from explainers.cohorts.headers import is_id_header
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.resolution import is_valid_mapping
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import listed, quoted
from explainers.errors import Refusal

MAX_NAME_CHARACTERS = 80


class SavedMapping(Base):
    __tablename__ = "saved_mappings"

    name: Mapped[str] = mapped_column(primary_key=True)
    # Space-separated `hash_headers` digests. A file has two if its encoding or sheet was changed.
    header_hashes: Mapped[str]
    document: Mapped[str]  # an ImportMapping, as JSON
    saved_by: Mapped[str]
    saved_at: Mapped[datetime] = mapped_column(default=now)

    def parse_mapping(self) -> ImportMapping:
        return ImportMapping.model_validate_json(self.document)

    def has_headers(self, header_hashes: Collection[str]) -> bool:
        return not set(self.header_hashes.split()).isdisjoint(header_hashes)


def save_mapping(
    database: Database,
    actor: str,
    name: str,
    mapping: ImportMapping,
    header_hashes: Collection[str],
) -> str:
    """Save `mapping`, replacing one of that name for the same headers. Return the tidied name."""
    name = check_mapping_name(name)
    if mapping == ImportMapping():
        raise Refusal("The mapping is empty, so there is nothing to save.")
    try:
        with database.write() as session:
            existing = session.get(SavedMapping, name)
            if existing and not existing.has_headers(header_hashes):
                raise Refusal(
                    f"The mapping {quoted(name)} is for a file with other headers. "
                    "Choose another name, or delete that mapping first."
                )
            saved = SavedMapping(
                name=name,
                header_hashes=" ".join(sorted(set(header_hashes))),
                document=_remove_ids(mapping).model_dump_json(exclude_defaults=True),
                saved_by=actor,
                saved_at=now(),
            )
            session.merge(saved)
            audit(session, actor, "saved mapping", name)
    except IntegrityError:
        raise Refusal(f"Another mapping was just saved as {quoted(name)}.") from None
    return name


def check_mapping_name(name: str) -> str:
    """Return `name` with single spaces, or refuse it."""
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable()):
        raise Refusal(f"A mapping's name needs 1 to {MAX_NAME_CHARACTERS} printable characters.")
    return name


def _remove_ids(mapping: ImportMapping) -> ImportMapping:
    """Drop the mapped values of a field that was matched to the id column by mistake."""
    id_fields = {
        name
        for header, name in mapping.matches.items()
        if header == mapping.id_column or is_id_header(header)
    }
    values = {name: levels for name, levels in mapping.values.items() if name not in id_fields}
    return mapping.model_copy(update={"values": values})


def list_mappings(database: Database) -> Sequence[SavedMapping]:
    with database.read() as session:
        return session.scalars(select(SavedMapping).order_by(SavedMapping.name)).all()


def find_mappings(
    database: Database, header_hash: str, schema: Schema | None
) -> dict[str, ImportMapping]:
    """Return, by name, the mappings saved for these headers that `schema` can use."""
    query = select(SavedMapping).where(SavedMapping.header_hashes.contains(header_hash))
    with database.read() as session:
        rows = session.scalars(query.order_by(SavedMapping.name))
        mappings = {saved.name: saved.parse_mapping() for saved in rows}
    return {
        name: mapping
        for name, mapping in mappings.items()
        if schema is None or is_valid_mapping(mapping, schema)
    }


def load_mapping(database: Database, name: str) -> ImportMapping:
    with database.read() as session:
        return _get_saved_mapping(session, name).parse_mapping()


def delete_mapping(database: Database, actor: str, name: str) -> None:
    with database.write() as session:
        saved = _get_saved_mapping(session, name)
        session.delete(saved)
        audit(session, actor, "deleted mapping", saved.name)


def _get_saved_mapping(session: Session, name: str) -> SavedMapping:
    if saved := session.get(SavedMapping, check_mapping_name(name)):
        return saved
    names = session.scalars(select(SavedMapping.name).order_by(SavedMapping.name)).all()
    others = f" The saved mappings are {listed(map(quoted, names))}." if names else ""
    raise Refusal(f"There is no saved mapping {quoted(name)}.{others}")
