"""First words for a new model's outcome, for the user to improve on."""

from explainers.cohorts.horizons import detect_time_unit
from explainers.cohorts.inference.features import label_of
from explainers.cohorts.numbers import number_text
from explainers.cohorts.outcome_values import is_censoring_header
from explainers.cohorts.schema import Endpoint
from explainers.cohorts.text import quoted, shortened, yes_or_no
from explainers.explained import Outcome


def outcome_words(endpoint: Endpoint) -> Outcome:
    name, event = label_of(endpoint.column), endpoint.event
    events = [value for value, role in endpoint.values.items() if role == "event"]
    if event and events:
        yes = " or ".join(map(_named, [event, *events]))
        no = f"Not {yes}"
    elif event and is_censoring_header(endpoint.column):
        yes, no = f"{name} = {event}", f"{name} ≠ {event}"
    elif event is None or (
        yes_or_no(event) and all(yes_or_no(o) is False for o in endpoint.others)
    ):
        yes, no = name, f"No {name if name[1:2].isupper() else name[0].lower() + name[1:]}"
    elif len(event) > 2 and any(letter.isalpha() for letter in event) and yes_or_no(event) is None:
        yes = _named(event)
        is_binary = len(endpoint.others) == 1 and "competing" not in endpoint.values.values()
        no = _named(endpoint.others[0]) if is_binary else f"Not {yes}"
    else:
        yes, no = f"{name} = {event}", f"{name} ≠ {event}"
    return Outcome(event=yes, no_event=no, phrase=f"have the outcome {quoted(yes)}{_by(endpoint)}")


def _named(value: str) -> str:
    code, _, words = value.partition(":")
    text = shortened(words if code.isdigit() and words.strip() else value)
    return text[0].upper() + text[1:]


def _by(endpoint: Endpoint) -> str:
    if endpoint.time is None or endpoint.horizon is None:
        return ""
    horizon = number_text(endpoint.horizon)
    if unit := detect_time_unit(endpoint.time):
        return f" within {horizon} {unit}"
    return f" within {horizon} (in the unit of {quoted(endpoint.time)})"
