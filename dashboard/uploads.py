"""Uploaded files, cached for their uploader alone, within a quota for each account."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import unquote

from flask import Flask, abort, request
from pydantic import TypeAdapter

from dashboard.access.roles import STAFF, allow, visitor
from dashboard.caches import create_cache
from dashboard.settings import Settings
from explainers.cohorts.files.limits import MOST_BYTES
from explainers.errors import Refusal

LARGEST_UPLOAD = MOST_BYTES
IDLE_MINUTES = 30
QUOTA_BYTES = 160 * 2**20  # three files of the maximum size, and the small ones that go with them
QUOTA_FILE_COUNT = 200
MAX_TOTAL_BYTES = 1024 * 2**20  # of all accounts, when the cache is this process's memory
INDEX_TIMEOUT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


@dataclass
class _IndexEntry:
    """Outlives its file, to report why that is gone. Holds no filename and no content."""

    size_bytes: int
    last_used_at: float
    is_evicted: bool = False

    @property
    def is_expired(self) -> bool:
        return time.time() - self.last_used_at >= 60 * IDLE_MINUTES


type _Index = dict[str, _IndexEntry]  # by token, least recently used first
_INDEX_ADAPTER: TypeAdapter[_Index] = TypeAdapter(_Index)


class Uploads:
    """An account above its quota loses its own least recently used files, never another's."""

    def __init__(self, settings: Settings) -> None:
        self._files = create_cache(
            settings, "upload", 60 * IDLE_MINUTES, hard_limit_bytes=MAX_TOTAL_BYTES
        )
        self._indexes = create_cache(settings, "upload-index", INDEX_TIMEOUT_SECONDS)

    def keep(self, upload: Upload, token: str | None = None) -> str:
        """A new token is random, not a hash of the file, so that it may appear in an address."""
        token = token or secrets.token_hex(12)
        value = upload.name.replace("\n", " ").encode() + b"\n" + upload.data
        with self._edit_index() as index:
            self._evict_for(index, token, len(value))
            self._files.set(_build_file_key(token), value)
            index.pop(token, None)
            index[token] = _IndexEntry(len(value), time.time())
        return token

    def get(self, token: str) -> Upload:
        """Return the file and restart its idle timeout."""
        value = self._files.get(_build_file_key(token))
        with self._edit_index() as index:
            if value is None or token not in index or index[token].is_evicted:
                cause = _describe_missing_file(index.get(token))
                raise Refusal(f"The uploaded file is no longer held: {cause}. Upload it again.")
            self._files.touch(_build_file_key(token))
            del index[token]
            index[token] = _IndexEntry(len(value), time.time())
        name, _, data = value.partition(b"\n")
        return Upload(name.decode(), data)

    def _evict_for(self, index: _Index, new_token: str, size_bytes: int) -> None:
        """Evict files of `index` until a file of `size_bytes` fits in the quota."""
        total_bytes, file_count = size_bytes, 1
        for token, entry in reversed(index.items()):
            if token == new_token or entry.is_evicted or entry.is_expired:
                continue
            if total_bytes + entry.size_bytes > QUOTA_BYTES or file_count >= QUOTA_FILE_COUNT:
                self._files.delete(_build_file_key(token))
                entry.is_evicted = True
            else:
                total_bytes += entry.size_bytes
                file_count += 1

    @contextmanager
    def _edit_index(self) -> Iterator[_Index]:
        """Yield the current account's index under its lock, and save it even after an error."""
        key = str(visitor().account_id)
        with self._indexes.lock(key):
            index = _INDEX_ADAPTER.validate_json(self._indexes.get(key) or b"{}")
            try:
                yield index
            finally:
                removed = [token for token, it in index.items() if it.is_evicted or it.is_expired]
                for token in removed[:-QUOTA_FILE_COUNT]:
                    del index[token]
                self._indexes.set(key, _INDEX_ADAPTER.dump_json(index))


def _describe_missing_file(entry: _IndexEntry | None) -> str:
    if entry is None:
        return "it was uploaded before the app last restarted, long ago, or by another account"
    if entry.is_evicted:
        return (
            f"your newer uploads replaced it, since an account can hold {QUOTA_BYTES >> 20} MB "
            f"in up to {QUOTA_FILE_COUNT} files"
        )
    if entry.is_expired:
        return f"it was not used for {IDLE_MINUTES} minutes"
    return "the server's cache dropped it, probably for lack of memory"


def _build_file_key(token: str) -> str:
    return f"{visitor().account_id}:{token}"


def install_upload_route(server: Flask, uploads: Uploads) -> None:
    @server.post("/uploads")
    @allow(STAFF)
    def receive_upload() -> dict[str, str]:
        if (request.content_length or 0) > LARGEST_UPLOAD:
            abort(413, f"The file is larger than {LARGEST_UPLOAD >> 20} MB.")
        request.max_content_length = LARGEST_UPLOAD
        # In a header, because a file's name may be a patient's, and addresses reach logs.
        name = unquote(request.headers.get("X-Filename", "upload"))[-200:]
        return {"token": uploads.keep(Upload(name, request.get_data())), "name": name}
