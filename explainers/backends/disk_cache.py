"""A disk cache, shared between processes, of the sub-models that were fitted on demand."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from explainers.backends.archive import open_archive, write_archive
from explainers.backends.base import MEMORY_BUDGET_MB, SubmodelSet, SubmodelTrainer
from explainers.errors import Refusal

DISK_BUDGET_MB = 4 * MEMORY_BUDGET_MB


@dataclass(frozen=True)
class SubmodelDiskCache:
    """Evicts the oldest entries above DISK_BUDGET_MB. Any entry can be refitted."""

    directory: Path
    trainer: SubmodelTrainer
    ranges: bool

    def __contains__(self, key: str) -> bool:
        return (self.directory / key).is_dir()

    def load_submodels(self, key: str) -> SubmodelSet | None:
        """Return None if the entry is missing. A corrupt entry is deleted."""
        if key not in self:
            return None
        try:
            with open_archive(self.directory / key) as archive:
                return self.trainer.deserialize(archive, self.ranges)
        except Refusal:
            shutil.rmtree(self.directory / key, ignore_errors=True)
            return None

    def save_submodels(self, key: str, submodels: SubmodelSet) -> None:
        for directory in (self.directory.parent, self.directory):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._evict_entries(DISK_BUDGET_MB - submodels.megabytes)
        with tempfile.TemporaryDirectory(dir=self.directory, prefix=".") as temporary_directory:
            entry = Path(temporary_directory) / key
            write_archive(entry, *self.trainer.serialize(submodels))
            with suppress(OSError):  # another process has just saved the same entry
                entry.rename(self.directory / key)

    def _evict_entries(self, available_megabytes: float) -> None:
        with suppress(FileNotFoundError):  # another process is evicting too
            entries = sorted(self.directory.glob("[!.]*"), key=lambda path: -path.stat().st_mtime)
            for entry in entries:
                available_megabytes -= sum(file.stat().st_size for file in entry.iterdir()) / 1e6
                if available_megabytes < 0:
                    shutil.rmtree(entry, ignore_errors=True)
