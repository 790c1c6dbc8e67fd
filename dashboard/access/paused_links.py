"""Telling the holder of a paused link why it does not work."""

from collections.abc import Iterable

from flask import abort
from sqlalchemy import exists, select

from dashboard.db.database import Database
from dashboard.db.studies import Rater
from dashboard.db.tokens import token_hash

LINK_PAUSED = (
    "Your link is paused, because this study was restored from a backup. Ask the study's "
    "coordinator to confirm it. The same link will then work again."
)


def abort_if_paused(database: Database, tokens: Iterable[str]) -> None:
    is_paused = exists().where(Rater.token_hash.in_(map(token_hash, tokens)), Rater.link_paused)
    with database.read() as session:
        if session.scalar(select(is_paused)):
            abort(403, LINK_PAUSED)
