"""Sign-ins live in the database, so they outlast a restart and end everywhere at once."""

from datetime import timedelta
from functools import cache

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from dashboard.access.accounts import OWNER, account_name
from dashboard.access.roles import Role, Visitor
from dashboard.db.accounts import Account, SignIn, SignInAttempt
from dashboard.db.audit import audit
from dashboard.db.base import now
from dashboard.db.database import Database
from dashboard.db.tokens import new_token, token_hash
from explainers.errors import Refusal

LIFETIME = timedelta(hours=12)
MOST_ATTEMPTS = 5
ATTEMPT_MINUTES = 15
WRONG = "The name or the password is wrong."

_SIGNED_IN_ACCOUNT = (
    select(Account.id, Account.name, Account.role)
    .join(SignIn)
    .where(SignIn.token_hash == bindparam("hash"), SignIn.expires_at > bindparam("now"))
    .where(Account.active)
)


class TooManyAttempts(Refusal):
    pass


def signed_in_account(database: Database, token: str) -> Visitor | None:
    rows = database.fetch_rows(_SIGNED_IN_ACCOUNT, hash=token_hash(token), now=now())
    for id, name, role in rows:
        return Visitor(frozenset({Role(role)}), name, id)
    return None


def sign_in_with_password(database: Database, name: str, password: str) -> str:
    """The new sign-in's token."""
    account = check_password(database, name, password)
    with database.write() as session:
        latest = _locked_account(session, account.name)
        if latest is None or latest.password_hash != account.password_hash:
            raise Refusal(WRONG)  # it was changed during the check, which takes a while
        return start_sign_in(session, account)


def check_password(database: Database, name: str, password: str) -> Account:
    """A refusal does not tell whether the name exists."""
    name = account_name(name)
    with database.write() as session:
        account = _locked_account(session, name)
        _count_attempt(session, name)
    right = check_password_hash((account and account.password_hash) or _unknown_hash(), password)
    with database.write() as session:
        if account and right:
            attempts = SignInAttempt.name_hash == token_hash(name)
            session.execute(delete(SignInAttempt).where(attempts))
            return account
        audit(session, account.name if account else "unknown name", "gave a wrong password")
    raise Refusal(WRONG)


def sign_in_owner(database: Database) -> str:
    try:
        return _sign_in_owner(database)
    except IntegrityError:  # another request made the account first
        return _sign_in_owner(database)


def sign_out(database: Database, token: str, name: str) -> None:
    with database.write() as session:
        session.execute(delete(SignIn).where(SignIn.token_hash == token_hash(token)))
        audit(session, name, "signed out")


def _sign_in_owner(database: Database) -> str:
    with database.write() as session:
        owner = session.scalar(select(Account).where(Account.name == OWNER))
        if owner is None:
            owner = Account(name=OWNER, role=Role.COORDINATOR.value)
            session.add(owner)
            session.flush()
        return start_sign_in(session, owner)


def start_sign_in(session: Session, account: Account) -> str:
    token = new_token()
    session.execute(delete(SignIn).where(SignIn.expires_at < now()))
    session.add(
        SignIn(token_hash=token_hash(token), account_id=account.id, expires_at=now() + LIFETIME)
    )
    audit(session, account.name, "signed in")
    return token


def _locked_account(session: Session, name: str) -> Account | None:
    """PostgreSQL's writers do not queue unless they lock the same row."""
    known = select(Account).where(Account.name == name, Account.active).with_for_update()
    return session.scalar(known) if name.isprintable() else None


def _count_attempt(session: Session, name: str) -> None:
    """Counted before the password is checked, so that guesses sent together count too."""
    forgotten = SignInAttempt.at < now() - timedelta(minutes=ATTEMPT_MINUTES)
    session.execute(delete(SignInAttempt).where(forgotten))
    recent = select(func.count()).where(SignInAttempt.name_hash == token_hash(name))
    if session.execute(recent).scalar_one() >= MOST_ATTEMPTS:
        raise TooManyAttempts(
            f"Too many wrong passwords. Try again in {ATTEMPT_MINUTES} minutes, "
            "or ask a coordinator to set a new one."
        )
    session.add(SignInAttempt(name_hash=token_hash(name)))


@cache
def _unknown_hash() -> str:
    """Checked in place of a real one, so that an unknown name takes as long as a known one."""
    return generate_password_hash(new_token())
