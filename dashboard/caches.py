"""flask-caching backends for bytes: in this process, or in Redis where servers share them.

An entry expires `timeout_seconds` after it was last set or touched. Nothing is pickled, so a
cached value cannot run as code.
"""

import logging
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from cachelib.serializers import BaseSerializer
from cachetools import TTLCache
from flask_caching.backends import RedisCache
from flask_caching.backends.base import BaseCache

from dashboard.settings import Settings
from explainers.errors import Refusal, Unavailable

DEFAULT_MAX_BYTES = 500_000_000
ENTRY_OVERHEAD_BYTES = 400  # the key and the bookkeeping
SWEEP_INTERVAL_SECONDS = 60
LOCK_TIMEOUT_SECONDS = 30  # Redis then releases the lock of a server that has crashed
log = logging.getLogger(__name__)

type ByteCache = MemoryByteCache | RedisByteCache


class CacheFull(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "The server's cache is full. Space is freed as unused uploads expire: try again later."
        )


def create_cache(
    settings: Settings, name: str, timeout_seconds: int, hard_limit_bytes: int | None = None
) -> ByteCache:
    """Redis ignores `hard_limit_bytes` and follows its own maxmemory settings."""
    if settings.cache_url:
        return RedisByteCache(settings.cache_url, f"ime:{name}:", timeout_seconds)
    return MemoryByteCache(timeout_seconds, hard_limit_bytes)


class BytesSerializer(BaseSerializer):
    def dumps(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return value

    def loads(self, bvalue: bytes) -> Any:
        return bvalue


class MemoryByteCache(BaseCache):
    """Evicts the least recently used entries, or with `hard_limit_bytes` raises CacheFull.

    SimpleCache counts entries, not bytes, and retains expired patient data until it is full.
    """

    def __init__(self, timeout_seconds: int, hard_limit_bytes: int | None = None) -> None:
        super().__init__(timeout_seconds)
        self._may_evict = hard_limit_bytes is None
        self._entries_lock = threading.RLock()
        self._caller_lock = threading.Lock()
        self._entries: TTLCache[str, bytes] = TTLCache(
            hard_limit_bytes or DEFAULT_MAX_BYTES, timeout_seconds, time.time, _get_entry_size
        )
        threading.Thread(target=_run_sweeper, args=[weakref.ref(self)], daemon=True).start()

    def get(self, key: str) -> bytes | None:
        with self._entries_lock:
            return self._entries.get(key)

    def set(self, key: str, value: bytes, timeout: object = None) -> bool:
        with self._entries_lock:
            if not (self._may_evict or self._has_capacity(key, value)):
                raise CacheFull
            self._entries.pop(key, None)  # TTLCache would evict as if both values had to fit
            self._entries[key] = value
        return True

    def delete(self, key: str) -> bool:
        with self._entries_lock:
            return self._entries.pop(key, None) is not None

    def touch(self, key: str) -> None:
        with self._entries_lock:
            if (value := self.get(key)) is not None:
                self.set(key, value)

    def lock(self, key: str) -> AbstractContextManager[object]:
        return self._caller_lock

    def remove_expired(self) -> None:
        with self._entries_lock:
            self._entries.expire()

    def _has_capacity(self, key: str, value: bytes) -> bool:
        previous = self._entries.get(key)
        freed_bytes = 0 if previous is None else _get_entry_size(previous)
        required_bytes = self._entries.currsize - freed_bytes + _get_entry_size(value)
        return required_bytes <= self._entries.maxsize


def _get_entry_size(value: bytes) -> int:
    return len(value) + ENTRY_OVERHEAD_BYTES


def _run_sweeper(reference: weakref.ref[MemoryByteCache]) -> None:
    while cache := reference():
        cache.remove_expired()
        del cache  # the sleeping thread must not keep it alive
        time.sleep(SWEEP_INTERVAL_SECONDS)


@contextmanager
def _translate_redis_errors() -> Iterator[None]:
    from redis.exceptions import OutOfMemoryError, RedisError

    try:
        yield
    except RedisError as error:
        log.error("Cache failure: %s", type(error).__name__)
        if isinstance(error, OutOfMemoryError):
            raise CacheFull from None
        raise Unavailable("The server's cache could not be used. Try again shortly.") from None


class RedisByteCache(RedisCache):
    serializer = BytesSerializer()  # type: ignore[assignment]

    def __init__(self, url: str, key_prefix: str, timeout_seconds: int) -> None:
        try:
            from redis import Redis

            self._redis = Redis.from_url(url)
        except ImportError:
            raise Refusal('Redis needs its driver: pip install ".[redis]"') from None
        except ValueError:
            raise Refusal("IME_CACHE_URL should read redis://host:6379/0.") from None
        super().__init__(self._redis, default_timeout=timeout_seconds, key_prefix=key_prefix)

    def get(self, key: str) -> bytes | None:
        with _translate_redis_errors():
            value: bytes | None = super().get(key)
        return value

    def set(self, key: str, value: bytes, timeout: Any = None) -> bool:
        with _translate_redis_errors():
            return bool(super().set(key, value, timeout))

    def delete(self, key: str) -> bool:
        with _translate_redis_errors():
            return super().delete(key)

    def touch(self, key: str) -> None:
        """Restart the timeout of `key` without transferring its value."""
        with _translate_redis_errors():
            self._redis.expire(f"{self.key_prefix}{key}", self.default_timeout)

    @contextmanager
    def lock(self, key: str) -> Iterator[None]:
        """Exclude other holders of `key`, in every process that shares the cache."""
        lock = self._redis.lock(f"{self.key_prefix}lock:{key}", LOCK_TIMEOUT_SECONDS, sleep=0.005)
        with _translate_redis_errors(), lock:
            yield
