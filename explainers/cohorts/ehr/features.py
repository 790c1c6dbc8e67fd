"""The features of each code, from a patient's entries up to and including the cutoff day.

The paper names them but gives no formulas; these are ours. Times are in years.

    e   there is an entry            v   the latest numeric result
    fd  time since the first entry   ve  there is a result
    ld  time since the last entry    s   least-squares slope of the results, by the year
    p   first entry to last          se  there are results on two or more days
    f   entries for each year of the patient's history, counted as at least one year
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from explainers.cohorts.ehr.rules import CODE_KINDS, RESULT_KINDS, Feature
from explainers.cohorts.ehr.timelines import DAYS_IN_YEAR, Days, Places, Timelines

type Matrix = sparse.csr_array[np.float32, tuple[int, int]]
Array = NDArray[Any]

E, FD, LD, P, F, V, VE, S, SE = range(len(CODE_KINDS))


def features_of(
    timelines: Timelines, patients: Places, cutoffs: Days, share: float
) -> list[Feature]:
    """Age, sex and the features of each code that this share of the patients has by the cutoff."""
    everything = [Feature(kind=kind, code=code) for code in timelines.codes for kind in ("e", "ve")]
    seen = derive(timelines, patients, cutoffs, everything)
    counts = np.bincount(seen.indices, minlength=len(everything)).reshape(-1, 2)
    least = max(1, math.ceil(share * len(patients) - 1e-9))
    return [
        Feature(kind="age"),
        Feature(kind="sex"),
        *(
            Feature(kind=kind, code=code)
            for code, (with_entry, with_result) in zip(timelines.codes, counts, strict=True)
            if with_entry >= least
            for kind in CODE_KINDS
            if with_result or kind not in RESULT_KINDS
        ),
    ]


def derive(
    timelines: Timelines, patients: Places, cutoffs: Days, features: Sequence[Feature]
) -> Matrix:
    """A row for each patient. A cell is stored, even as 0, exactly when the feature exists.

    Sex is 1 for male. An unknown age, or a sex that is absent or contradicted, is stored as NaN.
    """
    place = {code: place for place, code in enumerate(timelines.codes)}
    column_of = np.full((len(place), len(CODE_KINDS)), -1, np.int32)
    age = (cutoffs - timelines.birth[patients]) / DAYS_IN_YEAR
    female = timelines.female_since[patients] <= cutoffs
    male = timelines.male_since[patients] <= cutoffs
    personal = {
        "age": np.where(age >= 0, age, np.nan),
        "sex": np.where(male != female, male, np.nan),
    }
    always = [column for column, feature in enumerate(features) if feature.kind in personal]
    for column, feature in enumerate(features):
        if feature.kind in CODE_KINDS and feature.code in place:
            column_of[place[feature.code], CODE_KINDS.index(feature.kind)] = column
    arrays = _derive(
        (timelines.starts[patients], timelines.starts[patients + 1]),
        (timelines.code, timelines.day, timelines.value),
        cutoffs,
        np.maximum((cutoffs - timelines.first[patients]) / DAYS_IN_YEAR, 1),
        column_of,
        np.array(always, np.int32),
        np.array([personal[features[at].kind] for at in always]).reshape(
            len(always), len(patients)
        ),
    )
    return sparse.csr_array(arrays, shape=(len(patients), len(features)))


def with_gaps(X: Matrix) -> NDArray[np.float32]:
    """Dense, with NaN where a feature does not exist."""
    dense = np.full(X.shape, np.nan, np.float32)
    cells = X.tocoo()
    dense[cells.row, cells.col] = cells.data
    return dense


@njit(cache=True, nogil=True)
def _derive(
    spans: tuple[Array, Array],
    entries: tuple[Array, Array, Array],
    cutoffs: Array,
    history: Array,
    column_of: Array,
    personal_columns: Array,
    personal: Array,
) -> tuple[Array, Array, Array]:
    code, day, value = entries
    wanted = (column_of >= 0).sum(axis=1)
    room = personal.size + _most_cells(spans, code, wanted)
    data, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    starts, summary = np.zeros(len(cutoffs) + 1, np.int64), np.empty(column_of.shape[1])
    filled = 0
    for row, cutoff in enumerate(cutoffs):
        for place, column in enumerate(personal_columns):
            data[filled], columns[filled] = personal[place, row], column
            filled += 1
        end, stop = spans[0][row], spans[1][row]
        while end < stop:
            first = visible = end
            while end < stop and code[end] == code[first]:
                visible += day[end] <= cutoff
                end += 1
            if visible > first and wanted[code[first]]:
                _summarise(day, value, first, visible, cutoff, history[row], summary)
                for kind, number in enumerate(summary):
                    if column_of[code[first], kind] >= 0 and not math.isnan(number):
                        data[filled], columns[filled] = number, column_of[code[first], kind]
                        filled += 1
        starts[row + 1] = filled
    return data[:filled], columns[:filled], starts


@njit(cache=True, nogil=True)
def _most_cells(spans: tuple[Array, Array], code: Array, wanted: Array) -> int:
    cells = 0
    for row, start in enumerate(spans[0]):
        for entry in range(start, spans[1][row]):
            if entry == start or code[entry] != code[entry - 1]:
                cells += wanted[code[entry]]
    return cells


@njit(cache=True, nogil=True)
def _summarise(
    day: Array, value: Array, start: int, end: int, cutoff: float, history: float, summary: Array
) -> None:
    """Of one code's entries from `start` to before `end`; NaN for a feature that does not exist."""
    summary[E] = 1
    summary[FD] = (cutoff - day[start]) / DAYS_IN_YEAR
    summary[LD] = (cutoff - day[end - 1]) / DAYS_IN_YEAR
    summary[P] = (day[end - 1] - day[start]) / DAYS_IN_YEAR
    summary[F] = (end - start) / history
    summary[V] = summary[VE] = summary[S] = summary[SE] = np.nan
    count = sum_t = sum_tt = sum_v = sum_tv = 0.0
    for entry in range(start, end):
        if not math.isnan(value[entry]):
            # Whole days keep the sums of times exact, so one day alone gives a spread of just 0.
            t, v = float(day[entry] - day[start]), np.float64(value[entry])
            count, sum_t, sum_tt = count + 1, sum_t + t, sum_tt + t * t
            sum_v, sum_tv = sum_v + v, sum_tv + t * v
            summary[V], summary[VE] = v, 1
    spread = count * sum_tt - sum_t * sum_t
    if spread > 0:
        summary[S], summary[SE] = DAYS_IN_YEAR * (count * sum_tv - sum_t * sum_v) / spread, 1
