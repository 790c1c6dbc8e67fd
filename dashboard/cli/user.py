"""`ime user`"""

import sys

import click

from dashboard.cli.common import open_database, table_text, tell

ROLE = click.Choice(["clinician", "coordinator"])


@click.group("user")
def command() -> None:
    """Manage the accounts of coordinators and clinicians."""


@command.command("add")
@click.argument("name")
@click.option("--role", type=ROLE, default="clinician", show_default=True)
def add(name: str, role: str) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from dashboard.access.accounts import add_account
    from dashboard.db.audit import COMMAND_LINE

    add_account(open_database(), COMMAND_LINE, name, role, _password())
    tell(f"Added the {role} {name}.")


@command.command("list")
def list_() -> None:
    """List the accounts."""
    from dashboard.access.accounts import list_accounts

    rows = [
        (account.name, account.role, "active" if account.active else "disabled")
        for account in list_accounts(open_database(allow_read_only=True))
    ]
    if rows:
        click.echo(table_text(rows, ["Name", "Role", "State"]))
    else:
        tell("There are no accounts yet. Add one with: ime user add NAME")


@command.command("password")
@click.argument("name")
def password(name: str) -> None:
    """Set a new password, which signs the account out everywhere."""
    from dashboard.access.accounts import set_password
    from dashboard.db.audit import COMMAND_LINE

    set_password(open_database(), COMMAND_LINE, name, _password())
    tell(f"Set a new password for {name}.")


@command.command("role")
@click.argument("name")
@click.argument("role", type=ROLE)
def role(name: str, role: str) -> None:
    """Change an account's role."""
    from dashboard.access.accounts import set_role
    from dashboard.db.audit import COMMAND_LINE

    set_role(open_database(), COMMAND_LINE, name, role)
    tell(f"{name} is now a {role}.")


@command.command("disable")
@click.argument("name")
def disable(name: str) -> None:
    """Sign an account out and keep it out. Its evaluations stay."""
    _set_active(name, False)


@command.command("enable")
@click.argument("name")
def enable(name: str) -> None:
    """Let a disabled account sign in again."""
    _set_active(name, True)


def _set_active(name: str, active: bool) -> None:
    from dashboard.access.accounts import set_active
    from dashboard.db.audit import COMMAND_LINE

    set_active(open_database(), COMMAND_LINE, name, active)
    tell(f"{name} is now {'active' if active else 'disabled'}.")


def _password() -> str:
    """Never an option, since other users of the machine can read a command line."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    typed: str = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return typed
