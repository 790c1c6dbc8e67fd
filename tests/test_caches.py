import sys

import pytest

from dashboard import caches
from dashboard.caches import MemoryByteCache, RedisByteCache
from explainers.errors import Unavailable


def test_the_memory_cache_releases_expired_entries(monkeypatch):
    clock = [0]
    monkeypatch.setattr(caches.time, "time", lambda: clock[0])
    cache, upload = MemoryByteCache(timeout_seconds=60), bytes(100)
    reference_count = sys.getrefcount(upload)
    cache.set("upload", upload)
    clock[0] = 59
    assert cache.get("upload") == upload
    clock[0] = 61
    cache.remove_expired()
    assert sys.getrefcount(upload) == reference_count


def test_the_memory_cache_evicts_the_oldest_entries_when_full(monkeypatch):
    monkeypatch.setattr(caches, "DEFAULT_MAX_BYTES", 35_000)
    cache = MemoryByteCache(timeout_seconds=60)
    for key in "abcdef":
        cache.set(key, bytes(10_000))
    assert [key for key in "abcdef" if cache.get(key)] == ["d", "e", "f"]


@pytest.mark.parametrize("method", ["get", "set", "delete", "touch", "lock"])
def test_an_unreachable_redis_raises_unavailable(method, tmp_path):
    cache = RedisByteCache(f"unix://{tmp_path}/missing.sock", "test:", timeout_seconds=60)
    arguments = ("key", b"value") if method == "set" else ("key",)
    with pytest.raises(Unavailable), getattr(cache, method)(*arguments):
        pass
