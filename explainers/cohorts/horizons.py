"""Checking that a validation's horizon is the model's, whatever unit each file counts in."""

import math
import re
from collections.abc import Callable, Sequence

from explainers.cohorts.numbers import number_text
from explainers.cohorts.schema import Endpoint, Schema
from explainers.cohorts.text import header_key, header_words, quoted
from explainers.errors import SettingError

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
MAX_FOLLOW_UP_DAYS = 40 * 365.25
RELATIVE_TOLERANCE = 0.015  # five years may be written as 1,800 or 1,826 days
_UNIT_PATTERNS = {
    "days": r"days?",
    "weeks": r"weeks?|wks?",
    "months": r"months?|mos|mths?",
    "years": r"years?|yrs?",
}
_DURATION = re.compile(r"within (\d+(?:\.\d+)?) (day|week|month|year)s?\b")


def detect_time_unit(text: str) -> str | None:
    """Return the key of `DAYS_PER_UNIT` that a header or a cell names, if it names just one."""
    words = header_words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[^\W\d])", " ", text))
    units = [
        unit
        for unit, pattern in _UNIT_PATTERNS.items()
        if any(re.fullmatch(pattern, word) for word in words)
    ]
    return units[0] if len(units) == 1 else None


def get_horizon_days(schema: Schema) -> float | None:
    """Return the model's horizon in days, or None if it has none or its unit is not stated."""
    endpoint = schema.endpoint
    if not endpoint or not endpoint.time or not endpoint.horizon:
        return None
    if unit := detect_time_unit(endpoint.time):
        return endpoint.horizon * DAYS_PER_UNIT[unit]
    duration = _DURATION.search(schema.outcome.phrase)
    return float(duration[1]) * DAYS_PER_UNIT[f"{duration[2]}s"] if duration else None


def check_horizon(
    schema: Schema,
    endpoint: Endpoint,
    time_cells: Sequence[str],
    get_longest_time: Callable[[], float],
) -> list[str]:
    """Raise unless `endpoint.horizon` is the model's. Return notices on what was assumed."""
    trained, horizon, header = schema.endpoint, endpoint.horizon, endpoint.time
    if horizon is None or header is None:
        return []
    if not trained or not trained.time or not trained.horizon:
        return [
            "The model was trained without a horizon. Its risks apply to this one only if its "
            "own cohort's outcome was recorded over the same time."
        ]
    file_unit = detect_time_unit(header) or detect_time_unit(next(filter(None, time_cells), ""))
    model_days = get_horizon_days(schema)
    is_same_number = math.isclose(horizon, trained.horizon, rel_tol=RELATIVE_TOLERANCE)
    if is_same_number and not (file_unit and model_days):
        return []
    if model_days:
        possible_days = [model_days]
    elif header_key(header) == header_key(trained.time):
        possible_days = []
    else:
        possible_days = [trained.horizon * days for days in DAYS_PER_UNIT.values()]
    for unit in [file_unit] if file_unit else DAYS_PER_UNIT:
        days = DAYS_PER_UNIT[unit]
        is_equivalent = any(
            math.isclose(horizon * days, expected, rel_tol=RELATIVE_TOLERANCE)
            for expected in possible_days
        )
        # A horizon of 60 is not 60 months in a column whose times run into the thousands.
        if is_equivalent and (file_unit or get_longest_time() * days <= MAX_FOLLOW_UP_DAYS):
            if file_unit and model_days:
                return []
            return [
                f"Read the horizon as {number_text(horizon)} {unit}, taken to be the model's "
                f"{number_text(trained.horizon)} in the unit of {quoted(trained.time)}."
            ]
    raise SettingError(
        f"The horizon of {number_text(horizon)} is not the model's, which predicts whether "
        f"{schema.outcome.people} {schema.outcome.phrase}. In the unit of the follow-up time "
        f"{quoted(header)}, give {_format_horizon(trained.horizon, model_days, file_unit)}.",
        "horizon",
    )


def convert_horizon(model_days: float, unit: str) -> float:
    return round(model_days / DAYS_PER_UNIT[unit], 0 if unit == "days" else 2)


def _format_horizon(horizon: float, model_days: float | None, file_unit: str | None) -> str:
    if model_days is None:
        return f"the equivalent of {number_text(horizon)}"
    units = [file_unit] if file_unit else ["days", "months", "years"]
    return " or ".join(f"{number_text(convert_horizon(model_days, unit))} {unit}" for unit in units)
