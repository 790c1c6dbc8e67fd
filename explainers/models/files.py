"""The files of one version of a model. They are JSON, TOML and arrays: opening one runs no code.

model.json    the format, the training choices, and the other files' sizes and checksums
schema.toml   the fields and the outcome
cohort.npz    the cohort as level numbers, outcomes and weights; no ids or other columns
held_out.npy  which of its rows the model never saw
card.json     what was measured in training
explainer/    the fitted sub-models
extras/       sub-models that can be fitted again from the cohort; safe to delete
"""

import json
import zlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from explainers.explained import Frozen
from explainers.models.options import TrainingOptions
from explainers.models.store import DamagedModel, NewerModel

FORMAT = 1
MANIFEST = "model.json"
SCHEMA = "schema.toml"
COHORT = "cohort.npz"
HELD_OUT = "held_out.npy"
CARD = "card.json"
EXPLAINER = "explainer"
EXTRAS = "extras"
CLASSIFIERS = f"{EXTRAS}/classifiers.npz"


class StoredFile(Frozen):
    size: int
    crc32: int | None  # None in the explainer's folder, which has checksums of its own


class Manifest(Frozen):
    format: int = FORMAT
    title: str
    synthetic: bool
    options: TrainingOptions
    min_leaf: int | None  # a forest's
    files: dict[str, StoredFile]


class Fingerprint(NamedTuple):
    """Changes when any file of the version is written, replaced or has its mode changed."""

    manifest: Manifest
    file_stats: list[tuple[int, int, int]]  # inode, mtime and ctime


def list_files(folder: Path) -> dict[str, StoredFile]:
    return {
        path.relative_to(folder).as_posix(): StoredFile(
            size=path.stat().st_size, crc32=_crc(path) if path.parent == folder else None
        )
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def read_manifest(name: str, folder: Path) -> Manifest:
    """Also finds missing and truncated files. Every request may ask: it takes microseconds."""
    return read_fingerprint(name, folder).manifest


def read_fingerprint(name: str, directory: Path) -> Fingerprint:
    """Read the manifest and stat its files. Raises DamagedModel on a missing file or wrong size."""
    try:
        manifest = _parsed((directory / MANIFEST).read_bytes())
    except OSError, ValueError, KeyError, TypeError:
        raise DamagedModel(name, f"{MANIFEST} cannot be read") from None
    if isinstance(manifest, int):
        raise NewerModel(name, manifest)
    file_stats = []
    for file, expected in manifest.files.items():
        try:
            stat = (directory / file).stat()
        except OSError as error:
            raise DamagedModel(name, f"{file} cannot be read ({error.strerror})") from None
        if stat.st_size != expected.size:
            raise DamagedModel(name, f"{file} has been changed")
        file_stats.append((stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns))
    return Fingerprint(manifest, file_stats)


@lru_cache(maxsize=256)
def _parsed(text: bytes) -> Manifest | int:
    """Of a newer format, only its number can be read."""
    stored = json.loads(text)
    return int(stored["format"]) if stored["format"] > FORMAT else Manifest.model_validate(stored)


def read_verified_files(name: str, directory: Path, manifest: Manifest) -> dict[str, bytes]:
    """Return the contents of the files that have a checksum in `manifest`, by filename.

    Callers parse these bytes and never reopen a file, which could have changed since the check.
    """
    contents = {}
    for file, expected in manifest.files.items():
        if expected.crc32 is None:
            continue
        try:
            contents[file] = (directory / file).read_bytes()
        except OSError as error:
            raise DamagedModel(name, f"{file} cannot be read ({error.strerror})") from None
        if zlib.crc32(contents[file]) != expected.crc32:
            raise DamagedModel(name, f"{file} has been changed")
    return contents


def _crc(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
