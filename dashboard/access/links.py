"""Addresses that people are given."""

from flask import has_request_context, request

from dashboard.db.tokens import token_hash
from dashboard.settings import DEFAULT_PORT, Settings

LAST_ADDRESS = "address.txt"


def base_url(settings: Settings) -> str:
    """Where the app is reached: a command knows that from the last `ime serve`."""
    if settings.public_url:
        return settings.public_url
    if has_request_context():
        return request.host_url.rstrip("/")
    remembered = settings.home / LAST_ADDRESS
    return remembered.read_text() if remembered.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"


def remember_address(settings: Settings, address: str) -> None:
    path = settings.home / LAST_ADDRESS
    path.touch(mode=0o600)
    path.write_text(address)


def owner_link(base: str, token: str) -> str:
    return f"{base}/sign-in?token={token}"


def single_use_token(owner_token: str) -> str:
    """For the browser that `ime serve` opens: other users can read a program's command line."""
    return token_hash(owner_token)


def rater_link(base: str, token: str) -> str:
    return f"{base}/invitation?token={token}"
