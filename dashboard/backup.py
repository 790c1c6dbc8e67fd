"""A home in one file: a zip of the database, as SQLite, and of every model's folder."""

import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from dashboard.carry_over import CarriedChanges, carry_over_changes
from dashboard.db.accounts import Account, SignIn
from dashboard.db.audit import COMMAND_LINE, audit, audit_read
from dashboard.db.base import now
from dashboard.db.database import Database, plain_failures
from dashboard.db.revisions import refuse_if_newer, stored_revision, upgrade
from dashboard.db.snapshot import replace_rows, snapshot_connection, write_snapshot
from dashboard.db.studies import Case
from dashboard.settings import SAMPLE_DATA, Settings
from explainers.errors import Refusal
from explainers.models.bundled import find_bundles
from explainers.models.store import CURRENT, ModelStore, UnusableModel, seal
lazy from explainers.models.model import is_intact

DATABASE = "database.sqlite"
MODELS = "models"
REMADE_ON_DEMAND = "extras"


def write_backup(settings: Settings, database: Database, path: Path) -> None:
    """Safe while servers run. The file appears whole or not at all."""
    with TemporaryDirectory(dir=path.parent, prefix=".backup-") as scratch:
        snapshot, draft = Path(scratch, DATABASE), Path(scratch, "draft.zip")
        with plain_failures():
            write_snapshot(database.engine, snapshot)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(snapshot, DATABASE)
            _add_models(archive, ModelStore(settings.models_folder))
        seal(Path(scratch))
        draft.replace(path)
    audit_read(database, COMMAND_LINE, "made a backup")


@dataclass(frozen=True)
class RestoreResult:
    previous_backup: Path | None  # of the home just before, if it was in use
    changes: CarriedChanges
    skipped_versions: list[str]  # each as "NAME VERSION: cause"


def restore_backup(
    settings: Settings, database: Database, path: Path, replace: bool
) -> RestoreResult:
    """The home's revocations and deletions stay in force; see `carry_over_changes`."""
    with TemporaryDirectory(dir=settings.home, prefix=".restore-") as scratch:
        unpacked = _unpack(path, Path(scratch))
        previous_backup = None
        if _is_in_use(settings, database):
            if not replace:
                raise Refusal(
                    f"{settings.home} already holds data, and was left as it is. Restore into an "
                    "empty IME_HOME, or add --replace."
                )
            previous_backup = settings.home / f"before-restore-{now():%Y%m%d-%H%M%S-%f}.zip"
            write_backup(settings, database, previous_backup)
        # One write transaction, so that no revocation can slip in between reading and replacing.
        with snapshot_connection(unpacked / DATABASE) as source, database.write() as session:
            with Session(source) as backup_session:
                changes = carry_over_changes(session, backup_session)
                backup_session.flush()
            skipped_versions = _restore_models(
                ModelStore(unpacked / MODELS), ModelStore(settings.models_folder), changes
            )
            session.expunge_all()
            replace_rows(source, session.connection())
            session.execute(delete(SignIn))  # some may have been ended since
            audit(session, COMMAND_LINE, "restored a backup")
    database.truncate_write_ahead_log()
    return RestoreResult(previous_backup, changes, skipped_versions)


def _add_models(archive: zipfile.ZipFile, store: ModelStore) -> None:
    for name in store.names():
        # The pointer is read first, so the version it names is among those copied.
        if (pointer := store.root / name / CURRENT).exists():
            archive.write(pointer, f"{MODELS}/{name}/{CURRENT}")
        for version in store.versions(name):
            for file in sorted((store.root / name / version).rglob("*")):
                inside = file.relative_to(store.root)
                if file.is_file() and inside.parts[2] != REMADE_ON_DEMAND:
                    archive.write(file, Path(MODELS, inside))


def _unpack(path: Path, folder: Path) -> Path:
    """Also brings the copy to today's format, so that nothing is replaced if that fails."""
    not_a_backup = Refusal(f"{path} is damaged, or is not a backup made by `ime backup`.")
    try:
        if path.suffix == ".sqlite":  # the copy that a migration takes
            shutil.copyfile(path, folder / DATABASE)
        else:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder)
    except zipfile.BadZipFile, zlib.error, EOFError:
        raise not_a_backup from None
    with plain_failures(), snapshot_connection(folder / DATABASE) as connection:
        if (revision := stored_revision(connection)) is None:
            raise not_a_backup
        refuse_if_newer(revision)
        upgrade(connection)
    return folder


def _is_in_use(settings: Settings, database: Database) -> bool:
    with database.read() as session:
        has_rows = any(session.scalar(select(table.id).limit(1)) for table in (Account, Case))
    return has_rows or bool(ModelStore(settings.models_folder).names())


def _restore_models(backed_up: ModelStore, store: ModelStore, changes: CarriedChanges) -> list[str]:
    """Models that only the home has are kept. Returns the versions that were skipped."""
    # Deleting a bundled model only asks for a rebuild.
    deleted_names = changes.deleted_models - find_bundles(SAMPLE_DATA).keys()
    skipped_versions = []
    for name in backed_up.names():
        try:
            current = backed_up.current(name)
        except UnusableModel:  # it was damaged when the backup was made
            current = None
        for version in sorted(backed_up.versions(name), key=lambda version: version == current):
            source, is_in_home = backed_up.root / name / version, bool(store.folder(name, version))
            if name in deleted_names and not is_in_home:
                skipped_versions.append(f"{name} {version}: it was deleted after the backup")
            elif is_in_home and not is_intact(name, source):
                skipped_versions.append(f"{name} {version}: the backup's copy is damaged")
            else:
                with store.writing(name) as draft:
                    shutil.move(source, draft / version)
                    store.publish(name, version, draft)
    return skipped_versions
