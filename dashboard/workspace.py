"""Everything that a page may use, made once for an app and passed in."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from dashboard.caches import create_cache
from dashboard.db.database import Database
from dashboard.jobs.runner import JobRunner
from dashboard.sessions import SessionStore
from dashboard.settings import SAMPLE_DATA, Settings
from dashboard.uploads import IDLE_MINUTES, Uploads
from explainers.service import Service

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.service = Service(settings.models_folder, SAMPLE_DATA)
        self.jobs = JobRunner(self.database, self.service)
        self.uploads = Uploads(settings)
        self.sessions = SessionStore(create_cache(settings, "session", 60 * IDLE_MINUTES))
        self._results = create_cache(settings, "result", 60 * IDLE_MINUTES)

    def cached[Result](
        self, key_parts: Sequence[str], compute: Callable[[], Result], kind: type[Result]
    ) -> Result:
        """`key_parts` must hold all that the result depends on. It is kept as JSON.

        flask-caching's own `memoize` keys on `repr`, which two patients' tables can share.
        """
        key = hashlib.sha256(json.dumps(list(key_parts)).encode()).hexdigest()
        adapter: TypeAdapter[Result] = _adapter(kind)
        held = self._results.get(key)
        if held is not None:
            return adapter.validate_json(held)
        result = compute()
        self._results.set(key, adapter.dump_json(result, exclude_defaults=True))
        return result

    def close(self) -> None:
        self.jobs.close()
        self.database.close()
