"""Assigning each value of an outcome column its meaning, without guessing."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.schema import Endpoint, OutcomeRole
from explainers.cohorts.text import (
    header_key,
    header_words,
    listed,
    means_unknown,
    quoted,
    value_key,
    yes_or_no,
)
from explainers.errors import Refusal, SettingError

MAX_OUTCOME_VALUES = 20
_CENSORING_WORD = re.compile(r".*cnsr.*|.*[cz]ens(?:or|ur|ier).*|[cz]ens(?!us).*|.*cens")
_EVENT_FREE_WORD = re.compile(r"alive|living|survived|survivor|.*free")
_ROLE_BY_KEY: dict[str, OutcomeRole] = {header_key(role): role for role in get_args(OutcomeRole)}


def count_values(cells: Sequence[str]) -> dict[str, int]:
    """A column's values, commonest first, with their counts. "None" is a value here."""
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).most_common():
        if not means_unknown(cell) or value_key(cell) == "none":
            counts[names.setdefault(value_key(cell), cell)] += count
    return dict(counts.most_common())


def is_censoring_header(header: str, has_time: bool = False) -> bool:
    """Whether a 1 may mean the absence of the event, as in CDISC's CNSR."""
    words = header_words(header)
    is_event_free = has_time and any(map(_EVENT_FREE_WORD.fullmatch, words))
    return is_event_free or any(map(_CENSORING_WORD.fullmatch, words))


def detect_event(header: str, values: Sequence[str], has_time: bool = False) -> str | None:
    """The value that means yes, in a column of 0/1, false/true or no/yes."""
    if is_censoring_header(header, has_time) or any(yes_or_no(value) is None for value in values):
        return None
    return next((value for value in values if yes_or_no(value)), "1")


def match_values(values: Sequence[str], text: str) -> list[str]:
    """Return the `values` that the user's `text` names."""
    key, answer = value_key(text), yes_or_no(text)
    answers = [value for value in values if yes_or_no(value) is not None]
    if answer is not None and answers:
        return [value for value in answers if yes_or_no(value) == answer]
    exact = [value for value in values if value_key(value) == key]
    # cBioPortal writes "1:Recurred"; either half names it.
    halves = [value for value in values if key in value_key(value).split(":", 1)]
    return exact or (halves if len(halves) == 1 else [])


def select_event_values(
    header: str, values: Sequence[str], event: str | None, setting: str, has_time: bool = False
) -> list[str]:
    """Return the `values` that mean the event. `setting` is the parameter that gave `event`."""
    if event is None and (event := detect_event(header, values, has_time)) is None:
        cause = (
            "Under this header, 1 may mean that the event did not happen. "
            if is_censoring_header(header, has_time)
            else ""
        )
        raise SettingError(
            f"{_describe_values(header, values)} {cause}Say which value is the "
            f"{setting.replace('_', ' ')}: a guess could invert the risk.",
            setting,
        )
    matches = match_values(values, event)
    # A cohort in which nobody had the event is still a column of yes and no.
    if not matches and any(yes_or_no(value) is None for value in [*values, event]):
        raise SettingError(
            f"{_describe_values(header, values)} None of them is {quoted(event)}.", setting
        )
    return matches


def assign_roles(values: Sequence[str], endpoint: Endpoint) -> dict[str, OutcomeRole]:
    """Return the role of each of the outcome column's `values`, or raise if one is in doubt."""
    declared: dict[str, OutcomeRole] = dict.fromkeys(endpoint.others, "no event")
    if endpoint.competing_event and not endpoint.has_competing_column:
        declared[endpoint.competing_event] = "competing"
    roles = _match_roles(values, declared | endpoint.values)
    if not endpoint.others:
        _check_all_match(values, endpoint)
    remaining = [value for value in values if value not in roles]
    if endpoint.event is not None and endpoint.others:  # a schema's event may be absent from a file
        roles |= dict.fromkeys(match_values(values, endpoint.event), "event")
    elif endpoint.event is not None or "event" not in endpoint.values.values():
        candidates = remaining if endpoint.event is None else values
        events = select_event_values(
            endpoint.column, candidates, endpoint.event, "event", bool(endpoint.time)
        )
        for value in events:
            roles.setdefault(value, "event")
    remaining = [value for value in values if value not in roles]
    if not endpoint.others:
        roles |= dict.fromkeys(infer_no_event_values(roles, remaining), "no event")
    if unassigned := [value for value in remaining if value not in roles]:
        raise SettingError(
            f"{_describe_values(endpoint.column, values)} Say what "
            f"{listed(map(quoted, unassigned))} {'mean' if unassigned[1:] else 'means'}: event, "
            "no event, competing or unknown. With a follow-up time, a patient lost to follow-up "
            "had no event until then; without one, the outcome is unknown.",
            "values",
        )
    return {value: roles[value] for value in values}


def infer_no_event_values(roles: Mapping[str, OutcomeRole], remaining: Sequence[str]) -> list[str]:
    """Return the `remaining` values that can only be the event's opposite."""
    if len(remaining) == 1 and "no event" not in roles.values():
        return list(remaining)
    answers = {yes_or_no(value) for value, role in roles.items() if role == "event"} - {None}
    # Among the codes 0, 1 and 2, the event 1 makes 0 its opposite. The event 2 does not.
    return [value for value in remaining if answers and yes_or_no(value) not in {None, *answers}]


def extract_outcome_roles(
    endpoint: Endpoint, mapping: ImportMapping
) -> tuple[Endpoint, ImportMapping]:
    """Move a mapping's decisions on the outcome column into `endpoint`."""
    names = [name for name in mapping.values if header_key(name) == header_key(endpoint.column)]
    roles = dict(endpoint.values)
    for text, target in (pair for name in names for pair in mapping.values[name].items()):
        if (role := _ROLE_BY_KEY.get(header_key(target or "unknown"))) is None:
            raise Refusal(
                f"The outcome's value {quoted(text)} can be mapped to event, no event, competing "
                f"or unknown, not to {quoted(target or '')}."
            )
        roles[text] = role
    values = {name: targets for name, targets in mapping.values.items() if name not in names}
    return endpoint.model_copy(update={"values": roles}), mapping.model_copy(
        update={"values": values}
    )


def _match_roles(
    values: Sequence[str], declared: Mapping[str, OutcomeRole]
) -> dict[str, OutcomeRole]:
    return {value: role for text, role in declared.items() for value in match_values(values, text)}


def _check_all_match(values: Sequence[str], endpoint: Endpoint) -> None:
    """A mistyped value must not leave the real one to be taken as "no event"."""
    settings = dict.fromkeys(endpoint.values, "values")
    if endpoint.competing_event and not endpoint.has_competing_column:
        settings[endpoint.competing_event] = "competing_event"
    for text, setting in settings.items():
        if not match_values(values, text):
            message = f"{_describe_values(endpoint.column, values)} None of them is {quoted(text)}."
            raise SettingError(message, setting)


def _describe_values(header: str, values: Sequence[str]) -> str:
    return f"The column {quoted(header)} holds {listed(map(quoted, values)) or 'no values'}."
