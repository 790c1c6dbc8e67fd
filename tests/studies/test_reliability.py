"""Published values: a word is a subject, a digit a rater's category, a dot a missing rating."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.studies.reliability import coefficients, subject_terms

# The example `cac.raw4raters` of Gwet's R package irrCAC, with the results in its README.
GWET = "11.1 2232 3333 3333 2222 1234 4444 1121 2222 .555 ..11 ..3."
# Fleiss 1971, Psychological Bulletin 76:378-382. irrCAC gives results for its first 15 subjects.
FLEISS = """444444 222555 233335 555555 222444 113333 333355 113334 114444 555555
    144444 124444 222333 144444 224445 333335 111455 111112 224444 133555
    555555 244444 224555 114444 144445 222224 111155 224444 133333 555555"""


def of(subjects, categories="12345"):
    counts = np.array([[subject.count(each) for each in categories] for subject in subjects], float)
    return coefficients(subject_terms(counts).sum(axis=0))


def test_gwets_table_with_missing_ratings():
    assert of(GWET.split()) == pytest.approx((0.81818, 0.77544, 0.76117, 0.74342), abs=5e-6)


def test_fleiss_1971():
    assert of(FLEISS.split()).kappa == pytest.approx(0.4302445, abs=5e-8)
    assert of(FLEISS.split()[:15])[1:] == pytest.approx((0.4448007, 0.4139265, 0.4204384), abs=5e-8)


def test_high_agreement_can_have_a_negative_kappa():
    # A constructed table; the expected values are from irrCAC 0.4.4.
    found = of(["011", "101", "110", *["111"] * 17], "01")
    assert found == pytest.approx((0.9, 0.88950276, -0.05263158, -0.03508772), abs=1e-7)


def test_unanimity_leaves_kappa_and_alpha_undefined():
    assert of(["111"] * 20, "01") == pytest.approx((1, 1, np.nan, np.nan), nan_ok=True)


def test_one_rater_leaves_all_undefined():
    assert np.isnan(of(["1", "0", "1"], "01")).all()


@given(st.lists(st.text("123", max_size=5), min_size=1, max_size=8))
def test_alpha_is_one_less_observed_over_expected_disagreement(subjects):
    pairable = [subject for subject in subjects if len(subject) > 1]
    values = "".join(pairable)
    expected = sum(a != b for a, b in permutations(values, 2)) / max(len(values) - 1, 1)
    observed = sum(a != b and 1 / (len(s) - 1) for s in pairable for a, b in permutations(s, 2))
    alpha = 1 - observed / expected if expected else np.nan
    assert of(subjects, "123").alpha == pytest.approx(alpha, nan_ok=True)
