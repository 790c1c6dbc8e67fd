"""Columns that would flatter a model: identifiers, and the outcome in disguise."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from explainers.cohorts.headers import is_id_header
from explainers.cohorts.inference.bands import MOST_BANDS, Numbers
from explainers.cohorts.inference.survey import Survey
from explainers.cohorts.outcomes import Flags, Outcomes
from explainers.cohorts.text import header_key, header_words, value_key

_PERSONAL = re.compile(
    r"((patient|first|last|full|given|family|middle|maiden|sur|fore)?name|initials|dob|mrn|ssn)"
    r"|(dateofbirth|birthdate|nhs(no|number)|hospital(no|number)|medicalrecord(no|number))"
    r"|((e?mail)?address|email|(tele)?phone(no|number)?|(post|zip)code|zip)"
)
_ROW_NUMBERS = re.compile(r"rownames?|row|rowid|index|unnamed\d+|obs|patient|subject")
_AFTERWARDS = re.compile(
    r"surv(ival)?(time|months|days|years)?|(os|dfs|rfs|pfs|dss|efs|dmfs|pfi|dfi|fu)(time|status)?"
    r"|vital|deaths?|dead|died|deceased|alive|mortality|follow|followup|fustat|censor(ed|ing)?"
    r"|cens|cnsr|relapsed?|recur(red|rence)?|progress(ed|ion)|outcome|[a-z]{1,2}time"
)
_AFTERWARDS_ALONE = re.compile(r"(time|status|event|stop|days|months)\d?")
_BEFOREHAND = frozenset({"prior", "previous", "history", "family", "baseline", "score", "sign"})
_TREATMENT = re.compile(r"chemo|therapy|treatment|^hormon$|^trt$|^rx$|irradiat|tamoxifen")
_NEAR_COPY = 0.95  # the AUC from which a column of a few values is taken for the outcome
_NEAR_PERFECT = 0.99  # a measurement can honestly come closer
_SURPRISING = 0.9
_PLENTY = 5_000  # patients, for a correlation
_ENOUGH = 20  # patients, before a pattern is believed
MAX_FLAG_VALUES = 3
MAX_FOLLOW_UP_FLAG_VALUES = 8  # such as a cause of death
MIN_FOLLOW_UP_ODDS_RATIO = 10  # all-cause death has 16 for a recurrence in the Rotterdam cohort
MIN_EVENT_PURITY = 0.95  # of the patients with the value, the fraction who had the event
MIN_EVENT_FREE_PURITY = 0.99
MIN_FLAG_COVERAGE = 0.2  # of the patients with that outcome, the fraction who have the value
FLAG_SIGNIFICANCE = 1e-4


class Suspicion(NamedTuple):
    reason: str  # completes a sentence about the column
    slight: bool = False  # worth a word, but not leaving the column out


class ColumnSummary(NamedTuple):
    auc: float  # of the column by itself, on the whole cohort
    unknown_fraction: float
    suspicion: Suspicion | None


def _words(header: str) -> list[str]:
    return header_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))


def is_personal(header: str) -> bool:
    """Never a feature, whatever the user asks: its values would be stored in the schema."""
    return is_id_header(header) or bool(_PERSONAL.fullmatch(header_key(header)))


def is_treatment(header: str) -> bool:
    return bool(_TREATMENT.search(header_key(header)))


def is_named_for_follow_up(header: str) -> bool:
    words = _words(header)
    named = any(map(_AFTERWARDS.fullmatch, words)) or words[:2] in (["time", "to"], ["days", "to"])
    alone = _AFTERWARDS_ALONE.fullmatch("".join(words))
    return bool((named and _BEFOREHAND.isdisjoint(words)) or alone)


def summarise_column(
    column: Survey, outcomes: Outcomes, outcome_name: str, is_truth_table: bool = False
) -> ColumnSummary:
    """In a table of yes and no (`is_truth_table`), a value may settle the outcome by design."""
    auc, is_filled_by_outcome = _strength(column, outcomes)
    doubt = _detect_leak(column, outcomes, outcome_name, auc, is_filled_by_outcome)
    if (not doubt or doubt.slight) and _follows_the_event(column, outcomes):
        reason = "has a value that all but settles the outcome, so it may have been recorded later"
        doubt = Suspicion(reason, slight=is_truth_table)
    return ColumnSummary(auc, 1 - column.patients / len(column.codes), doubt)


def _detect_leak(
    column: Survey, outcomes: Outcomes, outcome_name: str, auc: float, is_filled_by_outcome: bool
) -> Suspicion | None:
    if _is_form_status(column):
        return Suspicion("is REDCap's record of data entry")
    if _looks_like_an_id(column):
        return Suspicion("looks like an identifier or a row number")
    if outcomes.times is not None and _follows(column.numbers, outcomes.times):
        return Suspicion("tracks the follow-up time")
    if is_filled_by_outcome or auc >= (_NEAR_PERFECT if _is_measured(column) else _NEAR_COPY):
        return Suspicion("gives the outcome away")
    if "date" in _words(column.header) and _is_measured(column):
        return Suspicion("seems to hold dates")
    if is_named_for_follow_up(column.header):
        return Suspicion("seems by its name to be known only after follow-up")
    if auc >= _SURPRISING:
        akin = header_key(outcome_name) in header_key(column.header) and len(outcome_name) > 2
        return Suspicion(f"predicts the outcome by itself, with an AUC of {auc:.2f}", not akin)
    return None


def _looks_like_an_id(column: Survey) -> bool:
    words, different = _words(column.header), len(column.known)
    if different <= _ENOUGH:
        return False
    if words[-1:] == ["id"] or _ROW_NUMBERS.fullmatch("".join(words)):
        return True
    numbers = column.numbers[column.is_known]
    if column.unit or (numbers % 1 != 0).any():
        return False
    if 5 * different >= len(numbers) and _has_serial_digits(column, np.unique(numbers)):
        return True
    if different < len(numbers):
        return False
    # So many measurements in this range would have ties: the birthday problem.
    expected_ties = len(numbers) ** 2 / (2 * max(np.ptp(numbers), 1))
    named = not {"no", "nr", "num", "number", "code", "case", "record"}.isdisjoint(words)
    return named or bool((np.diff(numbers) > 0).all() or expected_ties >= min(10, different / 3))


def _has_serial_digits(column: Survey, distinct: Numbers) -> bool:
    """Whether whole numbers have a fixed width that no measurement has, and are not rounded."""
    width = len(next(iter(column.known)))
    if width < 5 or any(len(cell) != width for cell in column.known):
        return False
    if distinct[0] < 0 or (distinct % 10 == 0).mean() > 0.4:
        return False
    if width >= 7 or distinct[0] < 10 ** (width - 1):  # the latter has leading zeros
        return True
    # A count such as platelets is bell-shaped, and leaves most of its width's range unused.
    quantiles = np.linspace(distinct[0], distinct[-1], len(distinct))
    is_uniform = np.abs(distinct - quantiles).max() < 1.6 * np.ptp(distinct) / len(distinct) ** 0.5
    return bool(is_uniform and np.ptp(distinct) > 0.75 * 10**width)


def _is_measured(column: Survey) -> bool:
    return column.mostly_numbers and len(column.known) > MOST_BANDS


def _strength(column: Survey, outcomes: Outcomes) -> tuple[float, bool]:
    """The column's own AUC, and whether merely having a value tells the outcome.

    Both against the outcome at the horizon, and against the outcome column as it stands.
    """
    targets = [(outcomes.settled, outcomes.event)]
    if outcomes.times is not None:
        targets.append((outcomes.recorded, outcomes.ever))
    present = column.is_known
    return (
        max(_auc_alone(column, among & present, events) for among, events in targets),
        any(_filled_for_events_only(present[among], events[among]) for among, events in targets),
    )


def _filled_for_events_only(present: Flags, events: Flags) -> bool:
    """As the site of a relapse is, or the other way round, the date of the last clear scan."""
    if min(present.sum(), (~present).sum()) < _ENOUGH or events.all() or not events.any():
        return False
    among_events, among_others = present[events].mean(), present[~events].mean()
    return bool(
        abs(among_events - among_others) >= 2 * _NEAR_COPY - 1
        or (among_events >= 0.5 and among_others <= 0.005)
    )


def _auc_alone(column: Survey, among: Flags, events: Flags) -> float:
    """0.5 where there are too few patients to say."""
    measured = _is_measured(column)
    if measured:
        among = among & ~np.isnan(column.numbers)
    events = events[among]
    if min(events.sum(), (~events).sum()) < _ENOUGH / 2:
        return 0.5
    if measured:
        return 0.5 + abs(_auc(column.numbers[among], events) - 0.5)
    sizes, event_counts = _count_by_value(column.codes[among], events)
    if 5 * len(sizes) > len(events):  # so many levels would fit any outcome
        return 0.5
    order = np.argsort(event_counts / sizes)
    cases, controls = event_counts[order], (sizes - event_counts)[order]
    return float(cases @ (controls.cumsum() - controls / 2) / (cases.sum() * controls.sum()))


def _count_by_value(codes: NDArray[np.intp], events: Flags) -> tuple[Numbers, Numbers]:
    """Return the patients and the events of each value that occurs."""
    sizes = np.bincount(codes).astype(float)
    return sizes[sizes > 0], np.bincount(codes, events).astype(float)[sizes > 0]


def _follows_the_event(column: Survey, outcomes: Outcomes) -> bool:
    """Whether one common value implies the event, as death from the disease implies a relapse.

    With follow-up times the converse counts too: without a relapse, nobody dies of the disease.
    """
    among = outcomes.recorded & column.is_known
    events = outcomes.ever[among]
    max_value_count = MAX_FLAG_VALUES if outcomes.times is None else MAX_FOLLOW_UP_FLAG_VALUES
    if len(column.known) > max_value_count or events.all() or not events.any():
        return False
    sizes, event_counts = _count_by_value(column.codes[among], events)
    sides = [(event_counts, MIN_EVENT_PURITY)]
    if outcomes.times is not None and len(sizes) <= MAX_FLAG_VALUES:
        if len(sizes) == 2 and _has_extreme_odds_ratio(event_counts, sizes - event_counts):
            return True
        sides.append((sizes - event_counts, MIN_EVENT_FREE_PURITY))
    for counts, min_purity in sides:
        tails = bdtrc(counts - 1, sizes.astype(int), counts.sum() / sizes.sum())
        is_common = counts >= MIN_FLAG_COVERAGE * counts.sum()
        if ((counts >= min_purity * sizes) & is_common & (tails < FLAG_SIGNIFICANCE)).any():
            return True
    return False


def _has_extreme_odds_ratio(event_counts: Numbers, other_counts: Numbers) -> bool:
    """Whether two values divide a later event as few baseline findings do, and beyond chance.

    A flag for death from any cause does, although some patients die without the event.
    """
    counts = np.array([event_counts, other_counts]) + 0.5  # Haldane's correction
    log_ratio = abs(np.log(counts[0, 0] * counts[1, 1] / (counts[0, 1] * counts[1, 0])))
    lower_bound = log_ratio - 2 * np.sqrt((1 / counts).sum())
    is_common = counts[0].min() >= MIN_FLAG_COVERAGE * counts[0].sum()
    min_log_ratio = np.log(MIN_FOLLOW_UP_ODDS_RATIO)
    return bool(is_common and log_ratio >= min_log_ratio and lower_bound >= min_log_ratio / 2)


def _is_form_status(column: Survey) -> bool:
    """REDCap's own columns describe data entry, which goes on during follow-up."""
    header = column.header.casefold()
    if header.startswith("redcap_"):
        return True
    if not header.endswith(("_complete", "complete?")):
        return False
    values = set(map(value_key, column.known))
    is_coded = "2" in values and values <= {"0", "1", "2"}
    return is_coded or values <= {"incomplete", "unverified", "complete"}


def _auc(scores: Numbers, events: Flags) -> float:
    cases, others = np.sort(scores[events]), np.sort(scores[~events])
    beaten = others.searchsorted(cases, "left") + others.searchsorted(cases, "right")
    return float(beaten.mean() / (2 * len(others)))


def _ranks(numbers: Numbers) -> Numbers:
    ordered = np.sort(numbers)
    ranks: Numbers = (ordered.searchsorted(numbers) + ordered.searchsorted(numbers, "right")) / 2
    return ranks


def _follows(numbers: Numbers, times: Numbers) -> bool:
    both = np.flatnonzero(~np.isnan(numbers) & ~np.isnan(times))
    both = both[:: 1 + len(both) // _PLENTY]
    numbers, times = numbers[both], times[both]
    if len(numbers) < _ENOUGH or np.ptp(numbers) == 0 or np.ptp(times) == 0:
        return False
    # Another endpoint's time equals this one for everyone who had neither event.
    same = len(np.unique(times[numbers == times])) >= _ENOUGH and (numbers == times).mean() > 0.25
    return bool(same or np.corrcoef(_ranks(numbers), _ranks(times))[0, 1] >= 0.85)
