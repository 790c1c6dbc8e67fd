"""Directories of raw arrays and JSON, with checksums. Reading one executes no code.

docs/python.md describes the format, which every later release must be able to read.
"""

import json
import zlib
from collections.abc import Buffer, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explainers.errors import Refusal, Unavailable

FORMAT_VERSION = 1
INDEX_FILENAME = "index.json"

type Metadata = dict[str, Any]
type Arrays = Mapping[str, NDArray[Any]]  # by file stem


class CorruptArchiveError(Unavailable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The saved model is damaged: {cause}. Restore it, or train it again.")
        self.cause = cause


def write_archive(directory: Path, metadata: Metadata, arrays: Arrays) -> None:
    """Each file is replaced atomically, so a concurrent reader never sees a partial write."""
    try:
        metadata = json.loads(json.dumps(metadata, allow_nan=False, default=np.generic.item))
    except (TypeError, ValueError) as error:
        raise Refusal("To be saved, names, levels and classes must be text or numbers.") from error
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    checksums = {}
    for name, array in arrays.items():
        data = np.ascontiguousarray(array).data
        checksums[name] = zlib.crc32(data)
        _replace_file(directory / f"{name}.bin", data)
    contents = {"facts": metadata, "checksums": checksums}
    index = {"format": FORMAT_VERSION, "crc32": _compute_checksum(contents), **contents}
    _replace_file(directory / INDEX_FILENAME, json.dumps(index).encode())


class ArchiveReader:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        index = json.loads((directory / INDEX_FILENAME).read_bytes())
        if index["format"] > FORMAT_VERSION:
            raise Refusal("This model was saved by a later release. Upgrade to open it.")
        self.metadata: Metadata = index["facts"]
        self.array_checksums: dict[str, int] = index["checksums"]
        self.checksum: int = index["crc32"]
        if self.checksum != _compute_checksum({key: index[key] for key in ("facts", "checksums")}):
            raise CorruptArchiveError(f"{INDEX_FILENAME} has been changed")

    def read_array(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        # A private copy. Through a memory map, later writes to the file would bypass the checksum
        # and truncation would raise SIGBUS.
        data = np.fromfile(self.directory / f"{name}.bin", np.uint8)
        if zlib.crc32(data.data) != self.array_checksums[name]:
            raise CorruptArchiveError(f"{name}.bin has been changed")
        data.flags.writeable = False
        return data.view(dtype)


@contextmanager
def open_archive(directory: Path) -> Iterator[ArchiveReader]:
    """Convert I/O and parsing errors, including those in the block, to CorruptArchiveError."""
    if not directory.is_dir():
        raise Refusal(f"There is no directory {directory}.")
    try:
        yield ArchiveReader(directory)
    except Refusal:
        raise
    except OSError as error:
        filename = Path(error.filename or directory).name
        raise CorruptArchiveError(f"{filename} cannot be read ({error.strerror})") from error
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        raise CorruptArchiveError("its files are inconsistent") from error


def _replace_file(path: Path, data: Buffer) -> None:
    temporary_path = path.with_suffix(".draft")
    temporary_path.touch(mode=0o600)
    temporary_path.write_bytes(data)
    temporary_path.replace(path)


def _compute_checksum(contents: Metadata) -> int:
    return zlib.crc32(json.dumps(contents, sort_keys=True).encode())
