"""Each patient's outcome from a table's outcome, follow-up and competing-event columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from explainers.cohorts.censoring import censoring_weights
from explainers.cohorts.files.table import Table
from explainers.cohorts.numbers import decimal_marks, number_text, parse_quantity, plain_numbers
from explainers.cohorts.outcome_values import (
    MAX_OUTCOME_VALUES,
    assign_roles,
    count_values,
    detect_event,
    match_values,
    select_event_values,
)
from explainers.cohorts.scales import two_readings
from explainers.cohorts.schema import Endpoint, OutcomeRole
from explainers.cohorts.text import (
    counted,
    header_key,
    listed,
    means_unknown,
    quoted,
    value_key,
)
from explainers.errors import Refusal, SettingError

Flags = NDArray[np.bool_]

MIN_DIRECTION_ROWS = 30  # with each value, before their follow-up times are compared
CENSORING_QUANTILE = 0.8  # of the times without the event, which the median with it must exceed


@dataclass
class Outcomes:
    recorded: Flags  # has an outcome, and a follow-up time if one is needed
    event: Flags  # had the event, within the horizon if there is one
    settled: Flags  # recorded, and not lost to follow-up before the horizon
    ever: Flags  # had the event at any time
    times: NDArray[np.float64] | None = None
    horizon: float = np.inf

    def select_rows(self, rows: Flags) -> Outcomes:
        flags = (self.recorded, self.event, self.settled, self.ever)
        recorded, event, settled, ever = (each[rows] for each in flags)
        times = None if self.times is None else self.times[rows]
        return Outcomes(recorded, event, settled, ever, times, self.horizon)

    def weights(self, among: Flags) -> NDArray[np.float64]:
        """Of the patients `among`, who must all be recorded; 0 where the status is unknown."""
        if self.times is None:
            return np.ones(int(among.sum()))
        return censoring_weights(self.times[among], self.settled[among], self.horizon)


def find_column(table: Table, name: str) -> int:
    places = [place for place, header in enumerate(table.headers) if header == name] or [
        place
        for place, header in enumerate(table.headers)
        if header_key(header) == header_key(name) != ""
    ]
    if len(places) > 1:
        raise Refusal(f"The file has {len(places)} columns named {quoted(name)}. Keep one.")
    if not places:
        near = get_close_matches(name, table.headers, n=1)
        advice = (
            f"Did you mean {quoted(near[0])}?"
            if near
            else f"Its columns are {listed(map(quoted, filter(None, table.headers)), most=30)}."
        )
        raise Refusal(f"The file has no column {quoted(name)}. {advice}")
    return places[0]


def read_outcomes(table: Table, endpoint: Endpoint) -> Outcomes:
    cells = table.columns[find_column(table, endpoint.column)]
    roles = _read_roles(cells, endpoint)
    recorded, event, competing = _flag_values(
        cells,
        [value for value, role in roles.items() if role != "unknown"],
        [value for value, role in roles.items() if role == "event"],
        [value for value, role in roles.items() if role == "competing"],
    )
    horizon = endpoint.horizon
    if (endpoint.time is None) != (horizon is None):
        raise SettingError(
            "A follow-up time and a horizon go together: give both or neither.",
            "horizon" if horizon is None else "time",
        )
    if header := endpoint.competing:
        cells = table.columns[find_column(table, header)]
        if endpoint.has_competing_column or endpoint.competing_event is None:
            values = select_event_values(
                header, list(count_values(cells)), endpoint.competing_event, "competing_event"
            )
            competing |= _flag_values(cells, values)[0]
    if endpoint.time is None or horizon is None:
        return Outcomes(recorded, event, recorded, event)
    if not 0 < horizon < np.inf:
        raise Refusal("The horizon must be a number above 0, in the follow-up time's unit.")
    times = _times(table, endpoint.time)
    recorded &= ~np.isnan(times)
    is_event_inferred = endpoint.event is None and "event" not in endpoint.values.values()
    if is_event_inferred and _looks_inverted(times[recorded], event[recorded]):
        raise SettingError(
            f"The patients with a yes or 1 in the column {quoted(endpoint.column)} were followed "
            "for longer than the others, so it may mean that the event did not happen. Say which "
            "value is the event: a guess could invert the risk.",
            "event",
        )
    settled = recorded & (event | competing | (times >= horizon))
    within = recorded & event & (times <= horizon)
    return Outcomes(recorded, within, settled, event, times, horizon)


def _looks_inverted(times: NDArray[np.float64], event: Flags) -> bool:
    """Detect a censoring flag under any header: an event ends follow-up, so it comes earlier."""
    if min(event.sum(), (~event).sum()) < MIN_DIRECTION_ROWS:
        return False
    return bool(np.median(times[event]) > np.quantile(times[~event], CENSORING_QUANTILE))


def spelled_out(table: Table, endpoint: Endpoint) -> Endpoint:
    """With the columns and values as the file has them, for a schema to keep."""
    changes: dict[str, object] = {
        key: table.headers[find_column(table, name)]
        for key in ("column", "time", "competing")
        if (name := getattr(endpoint, key))
    }
    roles = _read_roles(table.columns[find_column(table, endpoint.column)], endpoint)
    events = [value for value, role in roles.items() if role == "event"]
    if events and (endpoint.values or not detect_event(endpoint.column, list(roles))):
        changes["event"] = events[0]
        changes["others"] = endpoint.others or tuple(
            value
            for value, role in roles.items()
            if role == "no event"
            or (role == "competing" and match_values([value], endpoint.competing_event or ""))
        )
        changes["values"] = {
            value: role
            for value, role in endpoint.values.items()
            if role != "no event" or endpoint.others
            if not match_values(events[:1], value)
        }
    return endpoint.model_copy(update=changes)


def follow_up_notices(outcomes: Outcomes, among: Flags) -> list[str]:
    """Refuses a horizon that nobody reached, since weights can say nothing of it."""
    if outcomes.times is None:
        return []
    longest = outcomes.times[among].max()
    lost = int((~outcomes.settled[among]).sum())
    if lost and longest < outcomes.horizon:
        raise Refusal(
            f"Nobody was followed up to the horizon of {number_text(outcomes.horizon)}: the "
            f"longest follow-up is {number_text(longest)}. Give the horizon in the same unit."
        )
    notice = (
        f"Follow-up ended before the horizon, without an event, for {counted(lost, 'patient')}. "
        "Their outcome is unknown, so those followed for longer are weighted to stand for them."
    )
    notices = [notice] if lost else []
    if _looks_inverted(outcomes.times[among], outcomes.ever[among]):
        notices.append(
            "The patients with the event were followed for longer than the others, as those "
            "without it usually are. Check that the right value is chosen as the event."
        )
    return notices


def _read_roles(cells: Sequence[str], endpoint: Endpoint) -> dict[str, OutcomeRole]:
    values = list(count_values(cells))
    if len(values) > MAX_OUTCOME_VALUES:
        raise SettingError(
            f"The column {quoted(endpoint.column)} has {len(values):,} different values. "
            "An outcome has a few, such as yes and no.",
            "column",
        )
    # A cell such as "-" is unknown unless the user says what it means.
    keys = set(map(value_key, endpoint.values)) - set(map(value_key, values))
    values += sorted(cell for cell in set(cells) if value_key(cell) in keys) if keys else []
    return assign_roles(values, endpoint)


def _flag_values(cells: Sequence[str], *value_lists: Sequence[str]) -> list[Flags]:
    """For each list, flag the cells that spell one of its values."""
    indices = {cell: index for index, cell in enumerate(set(cells))}
    codes = np.fromiter(map(indices.__getitem__, cells), np.intp, len(cells))
    keys = list(map(value_key, indices))
    return [np.isin(keys, list(map(value_key, values)))[codes] for values in value_lists]


def _times(table: Table, name: str) -> NDArray[np.float64]:
    cells = table.columns[find_column(table, name)]
    distinct = dict.fromkeys(cells)
    decimals = decimal_marks(distinct, table.decimals)
    numbers = zip(distinct, plain_numbers(distinct, decimals), strict=True)
    times = {cell: number for cell, number in numbers if number >= 0}
    units = {""} if times else set()
    for cell in [cell for cell in distinct if cell not in times]:
        quantity = parse_quantity(cell, decimals)
        if quantity and quantity.exact is not None and quantity.exact >= 0:
            times[cell] = quantity.exact
            units.add(quantity.unit.removesuffix("s"))
            fault = "is not in the same unit as the other rows." if len(units) > 1 else ""
        elif quantity and len(quantity.readings) > 1:
            fault = two_readings(quantity)
        else:
            times[cell] = np.nan
            fault = "" if means_unknown(cell) else "is not a length of time, such as 412."
        if fault:
            row = table.rows[cells.index(cell)]
            raise Refusal(f"Row {row}, column {quoted(name)}: {quoted(cell)} {fault}")
    return np.fromiter(map(times.__getitem__, cells), np.float64, len(cells))
