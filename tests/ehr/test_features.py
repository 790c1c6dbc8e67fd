import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from explainers.cohorts.ehr.centring import Centring
from explainers.cohorts.ehr.features import derive, features_of, with_gaps
from explainers.cohorts.ehr.rules import CODE_KINDS, Feature
from tests.ehr.helpers import CASE, timelines

CODES = ("A", "B")
FEATURES = [
    Feature(kind="age"),
    Feature(kind="sex"),
    *(Feature(kind=kind, code=code) for code in CODES for kind in CODE_KINDS),
]
PATIENTS = np.arange(3)
START = [(patient, 0, "VISIT", None) for patient in PATIENTS]
patients, results = st.integers(0, 2), st.none() | st.integers(-50, 50).map(float)
days = st.sampled_from([0, 1, 200, 201, 700, 1500])
histories = st.lists(st.tuples(patients, days, st.sampled_from(CODES), results), max_size=25)
cutoff_days = st.lists(days, min_size=3, max_size=3).map(lambda cutoffs: np.array(cutoffs, float))


def table(events, cutoffs):
    return with_gaps(derive(timelines(events), PATIENTS, cutoffs, FEATURES))


def plainly(entries, cutoff):
    """One code's nine features from its (day, result) pairs; history starts on day 0."""
    if not entries:
        return [np.nan] * 9
    days = [day for day, _ in entries]
    results = sorted(entry for entry in entries if entry[1] is not None)
    times = np.array([cutoff - min(days), cutoff - max(days), max(days) - min(days)]) / 365.25
    latest = [results[-1][1], 1] if results else [np.nan] * 2
    trend = [np.nan] * 2
    if len({day for day, _ in results}) > 1:
        trend = [365.25 * np.polyfit(*zip(*results, strict=True), 1)[0], 1]
    return [1, *times, len(entries) / max(cutoff / 365.25, 1), *latest, *trend]


@settings(max_examples=50)
@given(histories, cutoff_days)
def test_features_match_their_plain_definitions(events, cutoffs):
    expected = [
        [
            number
            for code in CODES
            for number in plainly(
                [(d, v) for who, d, c, v in events if (who, c) == (patient, code) and d <= cutoff],
                cutoff,
            )
        ]
        for patient, cutoff in enumerate(cutoffs)
    ]
    assert_allclose(table(START + events, cutoffs)[:, 2:], expected, rtol=1e-5, atol=1e-5)


@settings(max_examples=50)
@given(
    histories,
    cutoff_days,
    st.lists(
        st.tuples(
            patients,
            st.floats(1, 900) | st.just(1),
            st.sampled_from([*CODES, "0 new", CASE, "MEDS_DEATH", "MEDS_BIRTH", "GENDER//M"]),
            results,
        ),
        min_size=1,
    ),
    st.randoms(),
)
def test_nothing_after_a_cutoff_reaches_a_feature(events, cutoffs, later, random):
    past = [*START, (0, -9000, "MEDS_BIRTH", None), (1, None, "GENDER//F", None)]
    past += [event for event in events if event[1] <= cutoffs[event[0]]]
    whole = past + [(who, cutoffs[who] + after, *rest) for who, after, *rest in later]
    random.shuffle(whole)
    assert_array_equal(table(whole, cutoffs), table(past, cutoffs))
    kept = [features_of(timelines(each), PATIENTS, cutoffs, 0.01) for each in (whole, past)]
    assert kept[0] == kept[1]


def test_age_is_at_the_cutoff_and_an_absent_or_contradicted_sex_is_unknown():
    facts = [(0, -14610, "MEDS_BIRTH", None), (0, None, "Gender/Male", None)]
    facts += [(1, None, "GENDER//F", None), (1, None, "GENDER//M", None)]
    personal = table(START + facts, np.array([1461.0, 0, 0]))[:, :2]
    assert_array_equal(personal, [[44, 1], [np.nan, np.nan], [np.nan, np.nan]])


def test_the_latest_result_of_a_day_goes_by_the_clock():
    events = [(0, 5.75, "A", 3.0), (0, 5.25, "A", 9.0)]
    row = dict(zip(FEATURES, table(START + events, np.full(3, 5.0))[0], strict=True))
    assert row[Feature(kind="v", code="A")] == 3
    assert np.isnan(row[Feature(kind="s", code="A")])


def test_a_code_is_kept_from_one_in_a_hundred_patients():
    events = [(patient, 0, "VISIT", None) for patient in range(300)]
    events += [(patient, 0, "three", 1.0) for patient in range(3)]
    events += [(patient, day, "two", None) for patient in range(2) for day in range(9)]
    kept = features_of(timelines(events), np.arange(300), np.full(300, 10.0), 0.01)
    kinds = {code: [f.kind for f in kept if f.code == code] for code in ("VISIT", "three", "two")}
    assert kinds == {"VISIT": ["e", "fd", "ld", "p", "f"], "three": list(CODE_KINDS), "two": []}


def test_results_are_centred_where_present_and_one_typing_error_is_tamed():
    events = [(patient, 0, "A", 90.0 + patient % 21) for patient in range(200)]
    events += [(200, 0, "A", 99999.0), (201, 0, "B", None)]
    features = [Feature(kind="v", code="A"), Feature(kind="e", code="A")]
    X = derive(timelines(events), np.arange(202), np.zeros(202), features)
    centred = Centring.of(X, features).apply(X, np.arange(2)).toarray()
    assert centred[:, 0].sum() == pytest.approx(0, abs=1e-2)
    assert abs(centred[:, 0]).max() < 11
    assert centred[centred[:, 1] != 1].tolist() == [[0, 0]]
