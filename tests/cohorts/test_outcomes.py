"""Outcomes, and the weights for short follow-up."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from explainers.cohorts.censoring import censoring_weights
from explainers.cohorts.cohort import read_cohort
from explainers.cohorts.schema import parse_schema
from explainers.errors import Refusal, SettingError
from tests.cohorts.helpers import prepare, simulated

LOST, EVENT, COMPETING = range(3)
HORIZON = 6


def aalen_johansen(times, kinds):
    free, risk = 1.0, 0.0
    for time in range(HORIZON + 1):
        if at_risk := (times >= time).sum():
            risk += free * ((times == time) & (kinds == EVENT)).sum() / at_risk
            free *= 1 - ((times == time) & (kinds != LOST)).sum() / at_risk
    return risk


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2)), max_size=40))
def test_the_weighted_event_rate_is_the_aalen_johansen_estimate(patients):
    times, kinds = np.array([*patients, (9, LOST)]).T
    weights = censoring_weights(times.astype(float), (kinds != LOST) | (times >= HORIZON), HORIZON)
    rate = np.average((kinds == EVENT) & (times <= HORIZON), weights=weights)
    assert rate == pytest.approx(aalen_johansen(times, kinds), abs=1e-12)
    assert weights.sum() == pytest.approx(len(times))


def followed_up():
    return simulated().assign(months=np.random.default_rng(1).integers(1, 100, 400))


def test_the_prior_is_scipys_kaplan_meier_estimate():
    frame = followed_up()
    _, cohort = prepare(frame, time="months", horizon=60)
    survival = stats.ecdf(stats.CensoredData.right_censored(frame.months, frame.relapse == 0)).sf
    assert cohort.prior == pytest.approx(1 - survival.evaluate(60))
    assert list(cohort.weights == 0) == list((frame.relapse == 0) & (frame.months < 60))
    assert list(cohort.y) == list((frame.relapse == 1) & (frame.months <= 60))


def test_an_unused_follow_up_time_is_pointed_out():
    assert "If “months” is one" in " ".join(prepare(followed_up())[1].notices)


def test_a_competing_event_in_the_outcomes_own_column_is_a_known_no():
    frame = followed_up().assign(relapse=np.arange(400) % 3)
    follow_up = {"event": "1", "time": "months", "horizon": 60}
    _, cohort = prepare(frame, competing="relapse", competing_event="2", **follow_up)
    died = frame.relapse == 2
    assert (cohort.weights[died] > 0).all() and not cohort.y[died].any()
    assert list(prepare(frame, competing_event="2", **follow_up)[1].weights) == list(cohort.weights)


@pytest.mark.parametrize(
    ("no", "yes", "event"),
    [
        ("No", "YES", None),
        ("false", "True", None),
        ("0.0", "1.0", "yes"),
        ("2", "1", "1"),
        ("1", "0", "0"),
        ("None", "Local", "local"),
        ("0:Not Recurred", "1:Recurred", "Recurred"),
        ("0:Not Recurred", "1:Recurred", "1"),
    ],
)
def test_the_event_is_the_value_meant(no, yes, event):
    frame = simulated()
    _, cohort = prepare(frame.assign(relapse=np.where(frame.relapse, yes, no)), event=event)
    assert list(cohort.y) == list(frame.relapse)


def test_a_row_without_an_outcome_is_left_out_and_named():
    frame = simulated().astype(object)
    frame.loc[3, "relapse"] = "?"
    _, cohort = prepare(frame)
    assert len(cohort.y) == 399
    assert "Left out 1 row with no outcome: row 5." in cohort.notices


@pytest.mark.parametrize(
    ("change", "endpoint", "cause"),
    [
        ({"relapse": lambda f: f.relapse + 1}, {}, "a guess could invert"),
        ({"relapse": lambda f: f.relapse + 1}, {"event": "3"}, "None of them is “3”"),
        ({"relapse": 0}, {}, "only one class"),
        ({}, {"column": "relaps"}, "Did you mean “relapse”"),
        ({}, {"column": "age"}, "An outcome has a few"),
        ({}, {"time": "months"}, "go together"),
        ({}, {"time": "months", "horizon": 0}, "above 0"),
        ({}, {"time": "months", "horizon": 1826}, "only one class|Nobody was followed"),
        ({"months": lambda f: -f.months}, {"time": "months", "horizon": 60}, "Row 2, column"),
        ({"id": pd.Series(range(400)) // 2}, {}, "“id” repeats “0”, “1”"),
    ],
)
def test_refusals(change, endpoint, cause):
    with pytest.raises(Refusal, match=cause):
        prepare(followed_up().assign(**change), **endpoint)


@pytest.mark.parametrize("header", ["CNSR", "censored", "OS_censor", "Zensiert", "event_free"])
def test_a_censoring_flag_needs_its_event_named(header):
    frame = followed_up()
    flagged = frame.drop(columns="relapse").assign(**{header: 1 - frame.relapse})
    follow_up = {"column": header, "time": "months", "horizon": 60}
    with pytest.raises(SettingError, match="1 may mean") as error:
        prepare(flagged, **follow_up)
    assert error.value.setting == "event"
    _, cohort = prepare(flagged, event="0", **follow_up)
    assert list(cohort.y) == list((frame.relapse == 1) & (frame.months <= 60))


STATUSES = np.resize(["Local", "Well", "Distant", "Well", "Died", "Lost", "Well"], 400)
ROLES = {"Distant": "event", "Well": "no event", "Died": "competing", "Lost": "unknown"}


@pytest.mark.parametrize("values", [["Local", "Well", "Lost"], ["1", "0", "Lost"], ["1", "0", "9"]])
def test_a_third_value_is_never_taken_as_no_event(values):
    frame = simulated().assign(relapse=np.resize(values, 400))
    with pytest.raises(SettingError, match=f"“{values[2]}” means?:"):
        prepare(frame, event=values[0])
    _, cohort = prepare(frame, event=values[0], values={values[2]: "unknown"})
    assert list(cohort.y) == [1, 0] * 133 + [1]


def test_each_value_has_its_role_and_the_schema_keeps_them():
    frame = followed_up().assign(relapse=STATUSES)
    _, cohort = prepare(frame, event="Local", values=ROLES, time="months", horizon=60)
    kept = frame[frame.relapse != "Lost"]
    assert list(cohort.y) == list(kept.relapse.isin(["Local", "Distant"]) & (kept.months <= 60))
    assert list(cohort.weights == 0) == list((kept.relapse == "Well") & (kept.months < 60))
    assert cohort.schema.outcome.event == "Local or Distant"
    again = read_cohort(frame.to_csv().encode(), "again.csv", parse_schema(cohort.schema.to_toml()))
    assert list(again.weights) == list(cohort.weights)


def test_a_mistyped_value_is_refused():
    frame = simulated().assign(relapse=STATUSES)
    with pytest.raises(SettingError, match="None of them is “Lsot”"):
        prepare(frame, event="Local", values={"Lsot": "unknown"})


def test_a_censoring_flag_under_any_header_is_detected_by_its_follow_up_times():
    frame = simulated()
    months = np.random.default_rng(0).integers(1, 60, len(frame)) + 40 * (1 - frame.relapse)
    frame = frame.assign(months=months, Rezidivfrei=1 - frame.relapse).drop(columns="relapse")
    endpoint = {"column": "Rezidivfrei", "time": "months", "horizon": 60}
    with pytest.raises(SettingError, match="followed for longer"):
        prepare(frame, **endpoint)
    assert prepare(frame, **endpoint, event="0")[1].y.tolist() == (1 - frame.Rezidivfrei).tolist()
    assert "Check that the right value" in prepare(frame, **endpoint, event="1")[1].notices[-1]
