"""Secrets that stand in for a password. Only their hashes are stored."""

import base64
import hashlib
import hmac
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(32)


def derive_token(secret: str, label: str) -> str:
    """A token of the same form as `new_token`'s, which `secret` and `label` determine."""
    digest = hmac.digest(secret.encode(), label.encode(), "sha256")
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def token_hash(token: str) -> str:
    """A fast hash is enough: 256 random bits cannot be guessed."""
    return hashlib.sha256(token.encode()).hexdigest()
