"""What training and validation share: the options that name the outcome, and how they end."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from explainers.errors import Refusal, SettingError

if TYPE_CHECKING:
    from explainers.cohorts.schema import Endpoint

OPTION_BY_SETTING = {
    "column": "--outcome",
    "event": "--event",
    "values": "--event, --no-event, --competing-event or --unknown-outcome for each value",
    "time": "--time",
    "horizon": "--horizon",
    "competing_event": "--competing-event",
    "select": "--features or --select",
}


def outcome_options[Command: Callable[..., Any]](function: Command) -> Command:
    """The command passes their values to `build_endpoint`."""
    single = [
        ("--outcome", "column", "COL", str, "Needed unless the schema names it."),
        ("--time", "time", "COL", str, "The follow-up time."),
        ("--horizon", "horizon", "N", float, "In the follow-up time's unit."),
        ("--competing", "competing", "COL", str, "An event that rules the outcome out."),
    ]
    repeatable = {
        "--event": "Needed unless the outcome is 0/1 or no/yes.",
        "--no-event": "Needed if the outcome has more than two values.",
        "--competing-event": "A value of the --competing column, or else of the outcome.",
        "--unknown-outcome": "Leave out the patients with this outcome.",
    }
    for flag, meaning in reversed(repeatable.items()):
        option = click.option(flag, metavar="VALUE", multiple=True, help=f"{meaning} Repeatable.")
        function = option(function)
    for flag, name, placeholder, kind, meaning in reversed(single):
        function = click.option(flag, name, metavar=placeholder, type=kind, help=meaning)(function)
    return function


def build_endpoint(options: Mapping[str, Any], default: Endpoint | None) -> Endpoint:
    """Options that are not given are those of `default`, if it is about the same column."""
    from explainers.cohorts.schema import Endpoint

    provided = {key: options[key] for key in ("column", "time", "horizon", "competing")}
    provided = {key: value for key, value in provided.items() if value is not None}
    settings: dict[str, Any] = {}
    if default and provided.get("column", default.column) == default.column:
        settings = default.model_dump(exclude={"others", "values"} if options["event"] else None)
    if "column" not in settings | provided:
        raise SettingError("Say which column holds the outcome.", "column")
    provided |= {key: options[key][0] for key in ("event", "competing_event") if options[key]}
    endpoint = Endpoint(**settings | provided)
    if endpoint.has_competing_column and options["competing_event"][1:]:
        raise Refusal("A --competing column takes one --competing-event.")
    values_by_role = {
        "event": options["event"][1:],
        "no event": options["no_event"],
        "competing": options["competing_event"][1:],
        "unknown": options["unknown_outcome"],
    }
    roles = {value: role for role, values in values_by_role.items() for value in values}
    return endpoint.model_copy(update={"values": endpoint.values | roles})


@contextmanager
def name_options_in_errors() -> Iterator[None]:
    """The library names a setting; only a command knows its option."""
    try:
        yield
    except SettingError as error:
        raise Refusal(f"{error} Use {OPTION_BY_SETTING[error.setting]}.") from None


def fail_on_unread(rows: int, done: str) -> None:
    """The result stands, but the exit status is 0 only when all of the file was used."""
    from explainers.cohorts.text import counted

    if rows:
        raise Refusal(f"{done} without the {counted(rows, 'row')} that could not be read.")
