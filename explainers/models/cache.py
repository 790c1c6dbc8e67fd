"""Loaded models, shared between threads and reloaded when their files change."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from explainers.backends.base import MEMORY_BUDGET_MB
from explainers.models import files
from explainers.models.model import Model

MAX_MODEL_COUNT = 8
MAX_TOTAL_BYTES = 2 * MEMORY_BUDGET_MB * 1_000_000


class _CacheEntry(NamedTuple):
    model: Model
    fingerprint: files.Fingerprint


class ModelCache:
    """Evicts the least recently used models above MAX_MODEL_COUNT or MAX_TOTAL_BYTES."""

    def __init__(self, load_model: Callable[[str, Path], Model] = Model) -> None:
        self._load_model = load_model
        self._entries: LRUCache[Path, _CacheEntry] = LRUCache(MAX_TOTAL_BYTES, _get_entry_size)
        self._entries_lock = Lock()
        self._load_locks: dict[Path, Lock] = {}

    def get_model(self, name: str, directory: Path) -> Model:
        """Return the model in `directory`. Concurrent callers share one load."""
        with self._load_locks.setdefault(directory, Lock()):
            # Read before loading, so that a write during the load invalidates the entry.
            fingerprint = files.read_fingerprint(name, directory)
            with self._entries_lock:
                if directory in self._entries:
                    if self._entries[directory].fingerprint == fingerprint:
                        return self._store_entry(directory, self._entries[directory])
                    del self._entries[directory]
            model = self._load_model(name, directory)
            with self._entries_lock:
                return self._store_entry(directory, _CacheEntry(model, fingerprint))

    def get_cached_model(self, directory: Path) -> Model | None:
        """Return the cached model, if any, without checking its files."""
        with self._entries_lock:
            entry = self._entries.get(directory)
        return entry.model if entry else None

    def evict_versions(self, name: str) -> None:
        with self._entries_lock:
            for directory in [path for path in self._entries if path.parent.name == name]:
                del self._entries[directory]

    def _store_entry(self, directory: Path, entry: _CacheEntry) -> Model:
        """Measure every entry again, since a model grows when it fits sub-models."""
        self._entries.pop(directory, None)
        entries = [self._entries.popitem() for _ in range(len(self._entries))]  # oldest first
        self._entries.update([*entries, (directory, entry)])
        return entry.model


def _get_entry_size(entry: _CacheEntry) -> int:
    """Clamped, so that at most MAX_MODEL_COUNT entries fit and any single entry does."""
    return min(max(entry.model.size_bytes, MAX_TOTAL_BYTES // MAX_MODEL_COUNT), MAX_TOTAL_BYTES)
