"""The columns of a file of events."""

from collections.abc import Sequence

from explainers.cohorts.files.limits import RowLimit
from explainers.cohorts.text import header_key, listed, quoted
from explainers.errors import Refusal

REQUIRED = ("subject_id", "time", "code")
EVENT_LIST = RowLimit(1_000_000, "a list of events")

_COLUMNS = {header_key(name): name for name in (*REQUIRED, "numeric_value", "description")} | {
    "patientid": "subject_id"
}  # its name in early releases of MEDS


def is_event_header(header: str) -> bool:
    return len(header) < 40 and header_key(header) in _COLUMNS


def holds_events(headers: Sequence[str]) -> bool:
    return {"time", "code"} <= set(map(header_key, headers))


def event_columns(headers: Sequence[str]) -> dict[str, int]:
    """From each MEDS name to its column's position."""
    places: dict[str, int] = {}
    for place, header in enumerate(headers):
        if name := _COLUMNS.get(header_key(header)):
            if name in places:
                first = quoted(headers[places[name]])
                raise Refusal(f"Two columns hold {name}: {first} and {quoted(header)}.")
            places[name] = place
    if missing := [name for name in REQUIRED if name not in places]:
        raise Refusal(
            f"The file has no column {listed(missing, 'or')}. Events in the MEDS layout have one "
            "row each, with subject_id, time, code and, for results, numeric_value."
        )
    return places
