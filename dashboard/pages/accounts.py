"""Accounts: a coordinator manages them all, and everyone changes their own password."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, set_props

from dashboard.access import accounts, sign_ins
from dashboard.access.accounts import OWNER, SHORTEST_PASSWORD
from dashboard.access.roles import COORDINATORS, STAFF, Role, allow, visitor
from dashboard.components.choices import dropdown
from dashboard.components.layout import alert, card, empty_state, page_body
from dashboard.components.light_table import Cell, LightTable, Part, button, styled
from dashboard.components.page import Page, Visit
from dashboard.db.accounts import Account
from dashboard.db.database import Database
from dashboard.workspace import Workspace
from explainers.errors import Refusal

ROLES = {role.value: role.title() for role in sorted(STAFF)}
LEAD = (
    "Clinicians use the patient page and see their own evaluations. Coordinators also manage "
    "models, studies and accounts. Raters need no account: each has a private link."
)


def accounts_layout(workspace: Workspace, visit: Visit) -> html.Div:
    everyone = accounts.list_accounts(workspace.database)
    headers = ["Name", "Role", "State", "Change"]
    table = LightTable(
        "Accounts",
        headers,
        map(_row, everyone),
        id="accounts-table",
        kind="with-actions",
        limit=None,
    )
    add = [
        dmc.TextInput(id="accounts-name", label="Name", autoComplete="off"),
        dropdown("accounts-role", ROLES, Role.CLINICIAN, "Role", label="Role"),
        _password_input("accounts-password", "Password"),
        dmc.Button("Add account", id="accounts-add"),
    ]
    reset = [
        dmc.Select(
            id="accounts-reset-name",
            label="Account",
            data=_with_passwords(everyone),
            searchable=True,
            nothingFoundMessage="No such account",
        ),
        _password_input("accounts-reset-password", "New password"),
        dmc.Button("Set password", id="accounts-reset", variant="default"),
    ]
    return page_body(
        "Accounts",
        card("Add an account", html.Div(add, className="account-form"), _message("add")),
        card("Everyone with an account", _message("change"), table),
        card(
            "Replace a forgotten password",
            html.Div(reset, className="account-form"),
            _message("reset"),
        ),
        lead=LEAD,
    )


def _message(of: str) -> html.Div:
    return html.Div(id=f"accounts-{of}-message", className="account-message")


def password_layout(workspace: Workspace, visit: Visit) -> html.Div:
    if visitor().name == OWNER:
        why = "You signed in by the link that the app printed when it started."
        return page_body("Change password", empty_state("The owner has no password", why))
    fields = [
        _password_input("password-old", "Current password", new=False),
        _password_input("password-new", "New password"),
        _password_input("password-again", "New password again"),
        html.Div(id="password-message"),
        dmc.Button("Change password", id="password-change"),
    ]
    return page_body(
        "Change password",
        card(None, dmc.Stack(fields, maw=380)),
        lead="Changing it signs you out everywhere.",
    )


def _password_input(id: str, label: str, new: bool = True) -> dmc.TextInput:
    return dmc.TextInput(
        id=id,
        label=label,
        placeholder=f"At least {SHORTEST_PASSWORD} characters" if new else None,
        inputProps={"type": "password"},
        autoComplete="new-password" if new else "current-password",
    )


def _with_passwords(everyone: Sequence[Account]) -> list[str]:
    return [account.name for account in everyone if account.password_hash]


def _row(account: Account) -> list[Cell]:
    def change(text: str, to: str, question: str | None = None) -> Part:
        return button(text, account.name, {"name": account.name, "to": to}, question)

    state = "Active" if account.active else styled("Disabled", "state")
    if account.name == OWNER:
        state = "Signs in by the printed link"
    row: list[Cell] = [account.name, account.role.title(), state]
    if account.name in (OWNER, visitor().name):
        return [*row, styled("You" * (account.name == visitor().name), "note")]
    if account.role == Role.COORDINATOR:
        role = change("Make clinician", Role.CLINICIAN)
    else:
        question = f"Let {account.name} see and delete every evaluation, study and model?"
        role = change("Make coordinator", Role.COORDINATOR, question)
    access = change("Disable", "disable") if account.active else change("Enable", "enable")
    return [*row, [role, access]]


def register(app: Dash, workspace: Workspace) -> None:
    _register_managing(app, workspace.database)
    _register_own_password(app, workspace.database)


def _register_managing(app: Dash, database: Database) -> None:
    def done(words: str, *emptied: str) -> html.Div:
        everyone = accounts.list_accounts(database)
        set_props("accounts-table", {"rows": list(map(_row, everyone))})
        set_props("accounts-reset-name", {"data": _with_passwords(everyone)})
        for box in emptied:
            set_props(box, {"value": ""})
        return alert(words, "info")

    @app.callback(
        Output("accounts-add-message", "children"),
        Input("accounts-add", "n_clicks"),
        State("accounts-name", "value"),
        State("accounts-role", "value"),
        State("accounts-password", "value"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def add(_: int, typed: str | None, role: str, password: str | None) -> html.Div:
        name = accounts.account_name(typed or "")
        try:
            accounts.add_account(database, visitor().name, name, role, password or "")
        except Refusal as refusal:
            return alert(str(refusal))
        words = f"Added {name}. Give them the password in person; they can then change it."
        return done(words, "accounts-name", "accounts-password")

    @app.callback(
        Output("accounts-change-message", "children"),
        Input("accounts-table", "action"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def change(action: dict[str, str]) -> html.Div:
        name, to = action["name"], action["to"]
        try:
            if to in ("enable", "disable"):
                accounts.set_active(database, visitor().name, name, to == "enable")
                return done(f"{name} is {to}d.")
            accounts.set_role(database, visitor().name, name, to)
            return done(f"{name} is now a {to}.")
        except Refusal as refusal:
            return alert(str(refusal))

    @app.callback(
        Output("accounts-reset-message", "children"),
        Input("accounts-reset", "n_clicks"),
        State("accounts-reset-name", "value"),
        State("accounts-reset-password", "value"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def reset(_: int, name: str | None, password: str | None) -> html.Div:
        if not name:
            return alert("Choose the account.")
        try:
            accounts.set_password(database, visitor().name, name, password or "")
        except Refusal as refusal:
            return alert(str(refusal))
        words = f"Set a new password for {name}, who is now signed out."
        return done(words, "accounts-reset-password")


def _register_own_password(app: Dash, database: Database) -> None:
    @app.callback(
        Output("password-message", "children"),
        Input("password-change", "n_clicks"),
        State("password-old", "value"),
        State("password-new", "value"),
        State("password-again", "value"),
        prevent_initial_call=True,
    )
    @allow(STAFF)
    def change_password(_: int, old: str | None, new: str | None, again: str | None) -> html.Div:
        if new != again:
            return alert("The two new passwords differ.")
        try:
            sign_ins.check_password(database, visitor().name, old or "")
            accounts.set_password(database, visitor().name, visitor().name, new or "")
        except Refusal as refusal:
            return alert(str(refusal))
        return alert(["Changed. ", html.A("Sign in again", href="/sign-in")], "info")


PAGES = [
    Page("/accounts", "Accounts", COORDINATORS, accounts_layout),
    Page("/password", "Change password", STAFF, password_layout),
]
