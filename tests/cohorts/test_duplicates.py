"""Copied rows are found, and rows that are equal by chance are not."""

import itertools

import numpy as np
import pandas as pd
import pytest

from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.cohort import load_cohort
from explainers.cohorts.packing import pack_cohort, unpack_cohort
from explainers.models.options import TrainingOptions
from explainers.models.training import Training
from tests.cohorts.helpers import prepare, simulated


def make_noise(row_count=150, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(30, 85, row_count),
            "albumin": rng.normal(40, 4, row_count).round(1),
            "pulse": rng.integers(50, 110, row_count),
            "relapse": rng.integers(0, 2, row_count),
        }
    )


def repeat_rows(frame, seed=0):
    """Return the rows in random order, each one to four times, and each row's patient."""
    rng = np.random.default_rng(seed)
    patients = rng.permutation(np.repeat(frame.index, rng.integers(1, 5, len(frame))))
    return frame.loc[patients].reset_index(drop=True), patients


@pytest.mark.parametrize(
    "extra_columns",
    [
        {},
        {"id": lambda frame: frame.index + 1},
        {"drug": lambda frame: np.resize(["A", "B", "C"], len(frame))},
        {"seen": lambda frame: np.resize(pd.date_range("2020", periods=97), len(frame))},
    ],
)
def test_copies_are_grouped_whatever_else_differs(extra_columns):
    frame, patients = repeat_rows(make_noise())
    _, cohort = prepare(frame.assign(**extra_columns))
    assert list(cohort.is_copy) == list(pd.Series(patients).duplicated())
    assert list(patients[cohort.first_indices]) == list(patients)
    assert cohort.prior == pytest.approx(make_noise().relapse.mean())
    assert f"{len(frame) - 150} duplicate rows" in cohort.notices[0]


def test_copies_are_found_from_columns_that_are_not_features():
    frame, _ = repeat_rows(make_noise().assign(smoker=np.resize([0, 1, 1], 150)))
    assert prepare(frame, features=["smoker"])[1].patient_count == 150


def test_copies_of_banded_rows_are_found():
    frame = pd.read_csv(SAMPLE_DATA / "ljubljana" / "cohort.csv")
    _, cohort = prepare(pd.concat([frame] * 3), column="Class", event="recurrence-events")
    assert cohort.patient_count == len(frame.drop_duplicates())


def test_copies_stay_on_one_side_and_in_no_fit_after_packing():
    frame, patients = repeat_rows(make_noise())
    _, cohort = prepare(frame)
    training = Training.of(unpack_cohort(pack_cohort(cohort), cohort.schema), TrainingOptions())
    assert not set(patients[training.held_out]) & set(patients[~training.held_out])
    assert (len(training.fitted.y), len(training.held_out_patients.y)) == (120, 30)


@pytest.mark.parametrize("name", ["rotterdam", "ljubljana", "table4"])
def test_a_bundled_cohort_has_no_copies_even_when_banded(name):
    cohort = load_cohort(SAMPLE_DATA / name)
    assert cohort.first_indices is None
    assert prepare(cohort.X.assign(relapse=cohort.y))[1].first_indices is None


def make_honest_cohorts(seed):
    rng = np.random.default_rng(seed)
    frame = simulated(600, seed)
    yield frame
    yield frame.assign(decade=frame.age // 10, months_old=frame.age * 12, high=frame.grade == 3)
    sparse = rng.random((600, 25)) < rng.beta(0.5, 10, (600, 1))
    yield pd.DataFrame(sparse.astype(int)).add_prefix("code").assign(relapse=frame.relapse)
    truth_table = pd.DataFrame([*itertools.product([0, 1], repeat=4)] * 20, columns=[*"abcd"])
    yield truth_table.assign(relapse=truth_table.a ^ truth_table.b)
    blank = make_noise(300, seed).astype(object)
    blank.iloc[:40] = ["", "", "", 0]
    yield blank


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_are_equal_by_chance_are_not_copies(seed):
    for frame in make_honest_cohorts(seed):
        assert prepare(frame)[1].first_indices is None


def test_a_patient_number_under_any_header_groups_rows_that_differ_in_many_columns():
    first = make_noise().assign(PatNr=np.random.default_rng(1).permutation(150) + 1000)
    second = first.assign(**make_noise(seed=1)[["albumin", "pulse"]])
    frame = pd.concat([first, second], ignore_index=True)
    rng = np.random.default_rng(2)
    cohort = prepare(frame.assign(ki=rng.integers(90, size=300), hb=rng.integers(9, size=300)))[1]
    assert cohort.is_copy.tolist() == [False] * 150 + [True] * 150


def test_a_follow_up_time_that_fixes_the_outcome_is_not_a_patient_number():
    frame = make_noise(600)
    days = np.random.default_rng(1).integers(1, 300, 600) + 300 * (1 - frame.relapse)
    frame = frame.assign(days=days, weeks=days / 7, months=days / 30)
    assert not prepare(frame, time="days", horizon=300)[1].is_copy.any()
