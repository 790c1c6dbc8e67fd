import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import event, select

from dashboard.access import accounts, sign_ins
from dashboard.db.accounts import Account, SignIn
from dashboard.db.audit import audit_events
from dashboard.db.base import now
from explainers.errors import Refusal

PASSWORD = "correct horse"


@pytest.fixture
def token(database):
    accounts.add_account(database, "owner", "Clinician A", "clinician", PASSWORD)
    return sign_ins.sign_in_with_password(database, " CLINICIAN  a", PASSWORD)


def travel(monkeypatch, **later):
    monkeypatch.setattr(sign_ins, "now", lambda: now() + timedelta(**later))


def test_a_password_signs_in_and_neither_it_nor_the_token_is_stored(database, token):
    account = sign_ins.signed_in_account(database, token)
    assert (account.name, account.roles) == ("clinician a", {"clinician"})
    with database.read() as session:
        assert session.scalar(select(Account.password_hash)).startswith("scrypt:")
        assert session.scalar(select(SignIn.token_hash)) != token


def test_a_sign_in_lapses_after_twelve_hours(database, token, monkeypatch):
    travel(monkeypatch, hours=11)
    assert sign_ins.signed_in_account(database, token)
    travel(monkeypatch, hours=13)
    assert sign_ins.signed_in_account(database, token) is None


@pytest.mark.parametrize(
    "end",
    [
        lambda database, token: sign_ins.sign_out(database, token, "clinician a"),
        lambda database, _: accounts.set_active(database, "owner", "clinician a", False),
        lambda database, _: accounts.set_password(database, "owner", "clinician a", "another one"),
    ],
    ids=["sign-out", "disabling", "new password"],
)
def test_what_ends_a_sign_in(database, token, end):
    end(database, token)
    assert sign_ins.signed_in_account(database, token) is None


def test_guesses_sent_together_are_throttled_until_time_passes(database, token, monkeypatch):
    def guess(number):
        with pytest.raises(Refusal) as refused:
            sign_ins.sign_in_with_password(database, "clinician a", f"guess {number}")
        return refused.type

    @event.listens_for(database.engine, "commit")
    def inject_commit_latency(_):
        time.sleep(0.1)  # makes the transactions overlap

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(guess, range(8))).count(Refusal) <= sign_ins.MOST_ATTEMPTS
    with pytest.raises(sign_ins.TooManyAttempts):
        sign_ins.sign_in_with_password(database, "clinician a", PASSWORD)
    travel(monkeypatch, minutes=16)
    assert sign_ins.sign_in_with_password(database, "clinician a", PASSWORD)


def test_a_password_replaced_while_it_is_being_checked_does_not_sign_in(
    database, token, monkeypatch
):
    def replaced_meanwhile(*_):
        accounts.set_password(database, "owner", "clinician a", "another one")
        return True

    monkeypatch.setattr(sign_ins, "check_password_hash", replaced_meanwhile)
    with pytest.raises(Refusal, match="is wrong"):
        sign_ins.sign_in_with_password(database, "clinician a", PASSWORD)


def test_the_owner_has_no_password_and_a_mistyped_name_is_not_logged(database):
    sign_ins.sign_in_owner(database)
    for name in ("owner", "my secret password", "a\0b"):
        with pytest.raises(Refusal, match="name or the password is wrong"):
            sign_ins.sign_in_with_password(database, name, "")
    with database.read() as session:
        assert {event.actor for event in audit_events(session)} == {"owner", "unknown name"}


@pytest.mark.parametrize(
    ("name", "role", "password", "why"),
    [
        ("clinician A", "clinician", PASSWORD, "already an account"),
        ("Owner", "clinician", PASSWORD, "reserved"),
        (" ", "clinician", PASSWORD, "A name needs"),
        ("b", "rater", PASSWORD, "either a clinician"),
        ("b", "clinician", "short", "at least 10"),
    ],
)
def test_refused_accounts(database, token, name, role, password, why):
    with pytest.raises(Refusal, match=why):
        accounts.add_account(database, "owner", name, role, password)


def test_nobody_locks_themselves_out(database, token):
    with pytest.raises(Refusal, match="lock you out"):
        accounts.set_active(database, "clinician a", "clinician a", False)


def test_the_user_command(ime):
    assert ime("user", "add", "b", "--role", "coordinator", input=f"{PASSWORD}\n").exit_code == 0
    assert ime("user", "role", "b", "clinician").exit_code == 0
    assert ime("user", "disable", "b").exit_code == 0
    assert ime("user", "list").stdout.split()[-3:] == ["b", "clinician", "disabled"]
    missing = ime("user", "password", "nobody", input=f"{PASSWORD}\n")
    assert (missing.exit_code, "no account named" in missing.stderr) == (1, True)
