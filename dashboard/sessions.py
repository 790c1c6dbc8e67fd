"""Small, typed values that the server holds for one account while they are in use."""

from contextlib import AbstractContextManager

from pydantic import BaseModel

from dashboard.caches import ByteCache


class SessionStore:
    def __init__(self, cache: ByteCache) -> None:
        self._cache = cache

    def lock(self, key: str) -> AbstractContextManager[object]:
        return self._cache.lock(key)

    def save(self, account_id: int, key: str, value: BaseModel) -> None:
        self._cache.set(_build_key(account_id, type(value), key), value.model_dump_json().encode())

    def load[Value: BaseModel](
        self, account_id: int, key: str, value_type: type[Value]
    ) -> Value | None:
        """Return None if the value has expired. Otherwise its idle timeout starts again."""
        cache_key = _build_key(account_id, value_type, key)
        data = self._cache.get(cache_key)
        if data is None:
            return None
        self._cache.touch(cache_key)
        return value_type.model_validate_json(data)


def _build_key(account_id: int, value_type: type[BaseModel], key: str) -> str:
    return f"{account_id}:{value_type.__name__}:{key}"
