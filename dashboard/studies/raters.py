"""A study's raters and their private links.

The audit log knows a rater by number alone, so that deleting one leaves no name behind.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from dashboard.db.audit import audit
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, Case, CurrentAnswer, Rater, Study
from dashboard.db.tokens import derive_token, new_token, token_hash
from dashboard.studies.store import StoredStudy, clean_name, get_row
from explainers.errors import Refusal

MOST_RATERS = 500
FINGERPRINT_LENGTH = 16


@dataclass(frozen=True)
class RaterProgress:
    id: int
    name: str
    link_fingerprint: str | None  # None without a working link
    started_at: datetime | None
    answered: int
    expected: int
    last_answer_at: datetime | None
    link_paused: bool

    @property
    def has_link(self) -> bool:
        return self.link_fingerprint is not None


def get_link_fingerprint(token: str) -> str:
    """Identifies a link without revealing it."""
    return token_hash(token)[:FINGERPRINT_LENGTH]


def rater_id_for_token(database: Database, token: str) -> int | None:
    """Whose link this is, unless it has been revoked, replaced or paused."""
    with database.read() as session:
        query = select(Rater.id).filter_by(token_hash=token_hash(token), link_paused=False)
        return session.scalar(query)


def invite(
    database: Database, actor: str, study_id: int, names: Sequence[str], secret: str | None = None
) -> dict[int, str]:
    """Add all these raters or none, and return their tokens by id.

    The tokens are derived from `secret`, which is not stored. A repeated call with the same secret
    therefore returns the same tokens, and nothing else can recover them.
    """
    if not names:
        raise Refusal("Give the rater a name.")
    secret = secret or new_token()
    with database.write() as session:
        study = _study_with_links(session, study_id)
        known = {r.name: r for r in session.scalars(select(Rater).filter_by(study_id=study_id))}
        tokens: dict[int, str] = {}
        for name in (clean_name(name, "rater") for name in names):
            token = derive_token(secret, f"{study_id}:{name}")
            if name not in known:
                if len(known) >= MOST_RATERS:
                    raise Refusal(f"A study can have at most {MOST_RATERS} raters.")
                known[name] = Rater(study_id=study_id, name=name, token_hash=token_hash(token))
                session.add(known[name])
                session.flush()
                audit(session, actor, f"invited rater {known[name].id}", study.name)
            rater = known[name]
            if rater.id in tokens or rater.token_hash != token_hash(token):
                raise Refusal(
                    f"“{name}” would be a rater twice. Use another name for another person, "
                    "or renew this person's link."
                )
            tokens[rater.id] = token
        return tokens


def renew_link(database: Database, actor: str, rater_id: int) -> str:
    """A new token. The old link stops working; the rater's answers and order stay."""
    token = new_token()
    _set_link(database, actor, rater_id, token_hash(token), "renewed")
    return token


def revoke_link(database: Database, actor: str, rater_id: int) -> None:
    _set_link(database, actor, rater_id, None, "revoked")


def list_raters(database: Database, study_id: int) -> list[RaterProgress]:
    query = (
        select(Rater, func.count(CurrentAnswer.feature), func.max(CurrentAnswer.at))
        .filter_by(study_id=study_id)
        .outerjoin(Assignment, Assignment.rater_id == Rater.id)
        .outerjoin(CurrentAnswer)
        .group_by(Rater.id)
        .order_by(Rater.id)
    )
    with database.read() as session:
        bars = session.scalar(select(func.sum(Case.bars_to_rate)).filter_by(study_id=study_id))
        return [
            RaterProgress(
                r.id,
                r.name,
                r.token_hash and r.token_hash[:FINGERPRINT_LENGTH],
                r.started_at,
                answered,
                bars or 0,
                last,
                r.link_paused,
            )
            for r, answered, last in session.execute(query)
        ]


def _set_link(database: Database, actor: str, rater_id: int, hashed: str | None, verb: str) -> None:
    with database.write() as session:
        rater = get_row(session, Rater, rater_id)
        study = _study_with_links(session, rater.study_id)
        rater.token_hash, rater.link_paused = hashed, False
        audit(session, actor, f"{verb} the link of rater {rater_id}", study.name)


def _study_with_links(session: Session, study_id: int) -> StoredStudy:
    study = StoredStudy.of(get_row(session, Study, study_id, lock=True))
    if not study.design.takes_raters:
        raise Refusal(f"“{study.name}” has no cases of its own to show to a rater.")
    return study
