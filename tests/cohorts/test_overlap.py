"""A model's own patients in a validation cohort, found from what a stored model holds."""

import numpy as np
import pytest

from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.cohort import load_cohort
from explainers.cohorts.overlap import OwnPatientsError, flag_own_patients
from explainers.models.recipe import part
from tests.models.helpers import made_up_cohort

ROTTERDAM = load_cohort(SAMPLE_DATA / "rotterdam")


@pytest.mark.parametrize("feature_count", [2, 3, 6, 14])
def test_independent_samples_share_nobody(feature_count):
    own = made_up_cohort(400, feature_count)
    for seed, row_count in enumerate([20, 100, 400, 2000] * 5, 1):
        assert not flag_own_patients(own, made_up_cohort(row_count, feature_count, seed)).any()


def test_random_parts_of_a_real_cohort_share_nobody():
    rng = np.random.default_rng(0)
    for size in [50, 300, 1500] * 10:
        other, own = np.split(rng.permutation(len(ROTTERDAM.y)), [size])
        assert not flag_own_patients(part(ROTTERDAM, own), part(ROTTERDAM, other)).any()


@pytest.mark.parametrize("row_count", [150, 1000, 2982])
def test_a_reordered_subset_is_refused(row_count):
    rows = np.random.default_rng(1).permutation(len(ROTTERDAM.y))[:row_count]
    with pytest.raises(OwnPatientsError):
        flag_own_patients(ROTTERDAM, part(ROTTERDAM, rows))


@pytest.mark.parametrize("feature_count", [3, 6, 14])
def test_an_extended_cohort_leaves_the_new_patients(feature_count):
    whole = made_up_cohort(600, feature_count)
    is_own = flag_own_patients(part(whole, np.arange(400)), whole)
    assert list(is_own) == [True] * 400 + [False] * 200


def test_a_partial_overlap_is_left_out_where_values_identify_patients():
    whole = made_up_cohort(700, 14)
    is_own = flag_own_patients(part(whole, np.arange(400)), part(whole, np.arange(370, 700)))
    assert list(is_own) == [True] * 30 + [False] * 300


def test_a_partial_overlap_is_refused_where_they_do_not():
    with pytest.raises(OwnPatientsError):
        flag_own_patients(
            part(ROTTERDAM, np.arange(2982) % 5 > 0), part(ROTTERDAM, np.arange(2982) % 5 < 4)
        )


def test_own_patients_are_found_with_another_outcome_and_a_missing_column():
    own, other = made_up_cohort(300, 8), made_up_cohort(300, 8)
    other.y[:] = np.random.default_rng(0).permutation(other.y)
    other.X.loc[:, "marker3"] = None
    with pytest.raises(OwnPatientsError):
        flag_own_patients(own, other)
