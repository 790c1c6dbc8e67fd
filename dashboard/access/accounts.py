"""Creating and changing accounts."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session
from werkzeug.security import generate_password_hash

from dashboard.access.roles import STAFF, Role
from dashboard.db.accounts import Account, SignIn, SignInAttempt
from dashboard.db.audit import COMMAND_LINE, audit
from dashboard.db.database import Database
from dashboard.db.tokens import token_hash
from explainers.errors import Refusal

OWNER = "owner"
SHORTEST_PASSWORD = 10
LONGEST_NAME = 80


def account_name(typed: str) -> str:
    """Names ignore case and stray spaces, so that nobody is locked out by a capital letter."""
    return " ".join(typed.split()).casefold()


def list_accounts(database: Database) -> Sequence[Account]:
    with database.read() as session:
        return session.scalars(select(Account).order_by(Account.name)).all()


def has_coordinator_with_password(database: Database) -> bool:
    return any(
        account.active and account.role == Role.COORDINATOR and account.password_hash
        for account in list_accounts(database)
    )


def add_account(database: Database, actor: str, name: str, role: str, password: str) -> None:
    name = account_name(name)
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A name needs 1 to {LONGEST_NAME} ordinary characters.")
    if name in (OWNER, COMMAND_LINE):
        raise Refusal(f"The name “{name}” is reserved. Choose another.")
    account = Account(name=name, role=_staff_role(role), password_hash=_hash(password))
    try:
        with database.write() as session:
            session.add(account)
            audit(session, actor, f"added a {role} account", name)
    except IntegrityError:
        raise Refusal(f"There is already an account named “{name}”.") from None


def set_password(database: Database, actor: str, name: str, password: str) -> None:
    """Also ends the account's sign-ins, and lifts a lock after wrong passwords."""
    password_hash = _hash(password)
    with database.write() as session:
        account = _find(session, name)
        account.password_hash = password_hash
        _end_sign_ins(session, account)
        attempts = SignInAttempt.name_hash == token_hash(account.name)
        session.execute(delete(SignInAttempt).where(attempts))
        audit(session, actor, "set a password", account.name)


def set_role(database: Database, actor: str, name: str, role: str) -> None:
    with database.write() as session:
        account = _find(session, name)
        _refuse_own(actor, account)
        account.role = _staff_role(role)
        audit(session, actor, f"made an account a {role}", account.name)


def set_active(database: Database, actor: str, name: str, active: bool) -> None:
    """Accounts are disabled rather than deleted, since evaluations say who made them."""
    with database.write() as session:
        account = _find(session, name)
        _refuse_own(actor, account)
        account.active = active
        if not active:
            _end_sign_ins(session, account)
        audit(session, actor, f"{'enabled' if active else 'disabled'} an account", account.name)


def _find(session: Session, name: str) -> Account:
    name = account_name(name)
    if name == OWNER:
        raise Refusal("The owner signs in by the link that `ime serve` prints, and is not changed.")
    account = session.scalar(select(Account).where(Account.name == name))
    if account is None:
        raise Refusal(f"There is no account named “{name}”.")
    return account


def _refuse_own(actor: str, account: Account) -> None:
    if actor == account.name:
        raise Refusal("That would lock you out. Ask another coordinator to do it.")


def _end_sign_ins(session: Session, account: Account) -> None:
    session.execute(delete(SignIn).where(SignIn.account_id == account.id))


def _staff_role(role: str) -> str:
    if role not in STAFF:
        raise Refusal("An account is either a clinician's or a coordinator's.")
    return str(role)


def _hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise Refusal(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return generate_password_hash(password)
