"""Each account's upload quota, in memory and on Redis."""

import os
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest
from flask import Flask, g

from dashboard import uploads as uploads_module
from dashboard.caches import CacheFull
from dashboard.uploads import Upload, Uploads
from explainers.errors import Refusal

REDIS_URL = os.environ.get("IME_TEST_REDIS_URL")
LARGE_FILE = Upload("large.csv", bytes(3_000))
SMALL_FILE = Upload("small.csv", b"age\n52\n")
SERVER = Flask(__name__)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(uploads_module, "QUOTA_BYTES", 10_000)
    monkeypatch.setattr(uploads_module, "MAX_TOTAL_BYTES", 25_000)


@pytest.fixture(params=["memory", "redis"] if REDIS_URL else ["memory"])
def cache_settings(request, settings):
    return replace(settings, cache_url=REDIS_URL if request.param == "redis" else None)


@pytest.fixture
def uploads(cache_settings):
    return Uploads(cache_settings)


@contextmanager
def use_account(account_id=None):
    """A random `account_id` keeps runs apart on a shared Redis."""
    with SERVER.test_request_context():
        g.visitor = SimpleNamespace(account_id=account_id or secrets.randbits(60))
        yield g.visitor.account_id


def is_stored(uploads, token):
    try:
        return bool(uploads.get(token))
    except Refusal:
        return False


def test_an_account_evicts_only_its_own_least_recently_used_files(uploads):
    with use_account() as first_account:
        first_token = uploads.keep(LARGE_FILE)
    with use_account():
        in_use, *tokens = [uploads.keep(LARGE_FILE) for _ in range(2)]
        for _ in range(20):
            assert uploads.get(in_use) == LARGE_FILE
            tokens.append(uploads.keep(LARGE_FILE))
        assert [is_stored(uploads, token) for token in tokens] == [False] * 19 + [True] * 2
        with pytest.raises(Refusal, match="your newer uploads replaced it"):
            uploads.get(tokens[0])
        with pytest.raises(Refusal, match="another account"):
            uploads.get(first_token)
    with use_account(first_account):
        assert uploads.get(first_token) == LARGE_FILE


def test_a_small_file_that_still_fits_is_not_evicted(uploads):
    with use_account():
        token = uploads.keep(SMALL_FILE)
        for _ in range(5):
            uploads.keep(LARGE_FILE)
        assert uploads.get(token) == SMALL_FILE


def test_overwriting_a_token_counts_once(uploads):
    with use_account():
        token = uploads.keep(LARGE_FILE)
        for _ in range(5):
            uploads.keep(LARGE_FILE, "draft")
        uploads.keep(SMALL_FILE, "draft")
        assert (uploads.get(token), uploads.get("draft")) == (LARGE_FILE, SMALL_FILE)


def test_the_file_count_is_limited(uploads, monkeypatch):
    monkeypatch.setattr(uploads_module, "QUOTA_FILE_COUNT", 4)
    with use_account():
        tokens = [uploads.keep(SMALL_FILE) for _ in range(12)]
        assert [is_stored(uploads, token) for token in tokens] == [False] * 8 + [True] * 4


def test_concurrent_uploads_stay_within_the_quota(uploads, cache_settings):
    servers = [uploads, Uploads(cache_settings) if cache_settings.cache_url else uploads]
    account_id = secrets.randbits(60)

    def upload_file(index):
        with use_account(account_id):
            return servers[index % 2].keep(LARGE_FILE)

    with ThreadPoolExecutor(6) as pool:
        tokens = list(pool.map(upload_file, range(24)))
    with use_account(account_id):
        assert sum(is_stored(uploads, token) for token in tokens) == 3


def test_a_file_that_the_cache_lost_is_not_reported_as_expired(uploads):
    with use_account() as account_id:
        token = uploads.keep(SMALL_FILE)
        uploads._files.delete(f"{account_id}:{token}")
        with pytest.raises(Refusal, match="cache dropped it"):
            uploads.get(token)


def test_a_full_server_refuses_uploads_until_idle_files_expire(settings, monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "time", lambda: clock[0])
    uploads, tokens = Uploads(settings), {}
    for account_id in range(1, 8):
        with use_account(account_id):
            tokens[account_id] = uploads.keep(LARGE_FILE)
    with use_account(8), pytest.raises(CacheFull):
        uploads.keep(LARGE_FILE)
    for account_id, token in tokens.items():
        with use_account(account_id):
            assert uploads.get(token) == LARGE_FILE

    for minutes in (29, 58):
        clock[0] = 60 * minutes
        with use_account(1):
            assert uploads.get(tokens[1]) == LARGE_FILE
    with use_account(2), pytest.raises(Refusal, match="not used for 30 minutes"):
        uploads.get(tokens[2])
    with use_account(8):
        assert uploads.get(uploads.keep(LARGE_FILE)) == LARGE_FILE


def test_a_restart_is_not_reported_as_a_timeout(settings):
    with use_account():
        token = Uploads(settings).keep(SMALL_FILE)
        with pytest.raises(Refusal, match="restarted") as error:
            Uploads(settings).get(token)
    assert "minutes" not in str(error.value)
