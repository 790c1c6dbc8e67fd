"""The folder of models: versions side by side, each of which appears whole or not at all.

NAME/VERSION/        one model (see `files`)
NAME/current         the version in use
.work/NAME.lock      held by whoever is writing or deleting that model
.work/NAME.draft/    what they have written so far
"""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from explainers.errors import Refusal, Unavailable
from explainers.models.options import NAME, check_name
from explainers.progress import Progress, ignore_progress

VERSION = re.compile(r"[0-9a-f]{12}")
CURRENT = "current"
LOCK_POLL_SECONDS = 0.5


class UnusableModel(Unavailable):
    """A model exists but cannot be loaded. A retry succeeds once its files are repaired."""


class DamagedModel(UnusableModel):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(
            f"The model {name} is damaged: {cause}. Restore it from a backup, or delete it "
            f"(ime models delete {name}) and train it again; a bundled model rebuilds itself."
        )


class NewerModel(UnusableModel):
    def __init__(self, name: str, stored_format: int) -> None:
        super().__init__(
            f"The model {name} has format {stored_format}, from a newer release. It was left "
            "untouched: upgrade ime-dashboard to open it."
        )


class ModelStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._work = root / ".work"

    def names(self) -> list[str]:
        folders = (path for path in self.root.glob("*") if path.is_dir())
        return sorted(folder.name for folder in folders if NAME.fullmatch(folder.name))

    def has_model(self, name: str) -> bool:
        return bool(NAME.fullmatch(name)) and _is_directory(name, self.root / name)

    def current(self, name: str) -> str | None:
        """The version in use, or None where there is no model of that name."""
        if not NAME.fullmatch(name):
            return None
        with suppress(OSError, UnicodeError):
            version = (self.root / name / CURRENT).read_bytes().decode("ascii").strip()
            if self.folder(name, version):
                return version
        if self.has_model(name):
            raise DamagedModel(name, "its current version is missing")
        return None

    def versions(self, name: str) -> list[str]:
        found = (self.root / name).glob("*") if NAME.fullmatch(name) else ()
        return sorted(path.name for path in found if self.folder(name, path.name))

    def folder(self, name: str, version: str) -> Path | None:
        """None unless it exists. Names may come from an address, so none is trusted as a path."""
        if not (NAME.fullmatch(name) and VERSION.fullmatch(version)):
            return None
        folder = self.root / name / version
        return folder if _is_directory(name, folder) else None

    @contextmanager
    def writing(self, name: str, progress: Progress = ignore_progress) -> Iterator[Path]:
        """Wait to be the only writer of `name`. Yields an empty draft, which is gone afterwards."""
        check_name(name)
        self.sweep()
        with self.locked(name, progress):
            draft = self._work / f"{name}.draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(mode=0o700)
            try:
                yield draft
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def publish(self, name: str, version: str, draft: Path) -> None:
        """Make `version` current, taking its files from `draft / version` if they are there."""
        (draft / CURRENT).write_text(f"{version}\n", "ascii")
        seal(draft)
        home = self.root / name
        if not home.exists():
            draft.rename(home)
            _flush(self.root)
            return
        if (draft / version).exists():
            if (home / version).exists():  # a damaged copy
                (home / version).rename(draft / "replaced")
            (draft / version).rename(home / version)
        (draft / CURRENT).replace(home / CURRENT)
        _flush(home)

    def delete(self, name: str) -> None:
        """Every version at once: a rename removes them, whatever happens to the clearing up."""
        with self._write_without_waiting(name) as draft:
            (self.root / name).rename(draft / name)

    def set_current(self, name: str, version: str) -> None:
        with self._write_without_waiting(name) as draft:
            if self.folder(name, version) is None:
                raise Refusal(f"The model {name} has just been deleted.")
            self.publish(name, version, draft)

    def _write_without_waiting(self, name: str) -> AbstractContextManager[Path]:
        def refuse_to_wait(done: float, step: str) -> None:
            raise Refusal(f"The model {name} is being trained. Cancel that or let it end first.")

        return self.writing(name, refuse_to_wait)

    def sweep(self) -> None:
        """Remove the drafts of writers that were killed."""
        for draft in self._work.glob("*.draft"):
            with suppress(Timeout), self.lock(draft.stem).acquire(blocking=False):
                shutil.rmtree(draft, ignore_errors=True)

    def lock(self, name: str) -> FileLock:
        """The system frees it when its process ends, however that happens."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._work.mkdir(mode=0o700, exist_ok=True)
        return FileLock(self._work / f"{name}.lock", mode=0o600)

    @contextmanager
    def locked(self, name: str, progress: Progress) -> Iterator[None]:
        lock = self.lock(name)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=LOCK_POLL_SECONDS)
            except Timeout:
                progress(0, "Waiting for other work on this model")
        try:
            yield
        finally:
            lock.release()


def _is_directory(name: str, path: Path) -> bool:
    """Unlike Path.is_dir, does not report an unreadable directory of model `name` as absent."""
    try:
        return stat.S_ISDIR(path.stat().st_mode)
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise UnusableModel(f"The model {name} cannot be read: {error.strerror}.") from None


def seal(folder: Path) -> None:
    """Make everything the owner's alone, and put it on the disk before a rename announces it."""
    for path in [*folder.rglob("*"), folder]:
        path.chmod(0o700 if path.is_dir() else 0o600)
        _flush(path)


def _flush(path: Path) -> None:
    if path.is_dir() and os.name == "nt":
        return  # Windows cannot open a folder
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
