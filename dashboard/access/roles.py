"""Who is asking, and how a route or callback says whom it serves."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from flask import abort, g


class Role(StrEnum):
    STRANGER = "stranger"
    RATER = "rater"
    CLINICIAN = "clinician"
    COORDINATOR = "coordinator"


Roles = frozenset[Role]
NOBODY: Roles = frozenset()
COORDINATORS = frozenset({Role.COORDINATOR})
STAFF = COORDINATORS | {Role.CLINICIAN}
RATERS = frozenset({Role.RATER})
SIGNED_IN = STAFF | RATERS
ANYONE = frozenset(Role)

RATING_PATH = "/rate"
RATER_HEADER = "X-Rater-Id"  # the rater of the tab that sends a request


@dataclass(frozen=True)
class Visitor:
    """An account or a rater, never both, even where one browser holds the cookies of both."""

    roles: Roles
    name: str = ""
    account_id: int | None = None
    rater_id: int | None = None

    def is_among(self, roles: Roles) -> bool:
        return not self.roles.isdisjoint(roles)


def visitor() -> Visitor:
    """Whoever made the current request, as the guard found."""
    found: Visitor = g.visitor
    return found


def get_account_id() -> int:
    """The id of the account that made the current request."""
    return visitor().account_id or abort(403)


def allow[Function: Callable[..., Any]](roles: Roles) -> Callable[[Function], Function]:
    """Open a route or a callback to these roles. Without this mark it serves nobody."""

    def mark(function: Function) -> Function:
        vars(function)["allowed_roles"] = roles
        return function

    return mark


def allowed_roles(function: object) -> Roles:
    return getattr(function, "allowed_roles", NOBODY)
