import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import expit
from scipy.stats import binomtest

from dashboard.studies.bootstrap import wilson_interval
from dashboard.studies.exports import json_report
from dashboard.studies.loading import load_ratings
from dashboard.studies.ratings import AGREE, CANNOT_JUDGE, DISAGREE, OwnEstimate, StudyCase
from dashboard.studies.results import analyse
from dashboard.studies.store import example_study
from dashboard.studies.table5 import table5
from dashboard.studies.wording import all_sections, rate_text
from explainers.errors import Refusal
from tests.studies.helpers import explained, ratings_of

PAPER = load_ratings(None, example_study())
A, D, C, MISSING = AGREE, DISAGREE, CANNOT_JUDGE, -1


def counts(agreement):
    return agreement.agreed, agreement.ratings


def test_the_papers_table_5():
    results = analyse(PAPER)
    assert counts(results.overall) == (159, 180)
    assert " ".join(PAPER.features) == "age ER LVI nLymph invasive PgR grade stage menop"
    assert table5(PAPER).sums == [7, 2, 0, 2, 1, 1, 4, 0, 4]
    assert counts(results.predicted_rightly) == (81, 90)
    assert counts(results.predicted_wrongly) == (78, 90)
    assert (results.left_out, counts(results.without_left_out)) == (("age", "menop"), (130, 140))
    assert {each.value for each in results.between_raters.values()} == {None}


def test_the_papers_interval_is_that_of_the_exact_bootstrap_distribution():
    one_case = np.bincount(table5(PAPER).counts[:, :, AGREE].sum(axis=1)) / 20
    total = np.ones(1)
    for _ in range(20):
        total = np.convolve(total, one_case)
    exact = np.searchsorted(total.cumsum(), [0.025, 0.975]) / 180
    assert exact == pytest.approx([0.8167, 0.9389], abs=1e-4)
    assert analyse(PAPER).overall.interval == pytest.approx(exact, abs=0.008)


@given(st.integers(0, 200), st.integers(0, 200))
def test_wilsons_interval_is_scipys(agreed, more):
    trials = max(agreed + more, 1)
    expected = binomtest(agreed, trials).proportion_ci(method="wilson")
    assert wilson_interval(agreed, trials) == pytest.approx(tuple(expected), abs=1e-12)


def test_twenty_agreements_of_twenty_are_not_called_certain():
    assert analyse(PAPER).by_feature["LVI"].interval == pytest.approx((0.83887484, 1))


def simulated(rng, raters=5, cases=20, features=9):
    """Cases, bars and raters all differ in how readily they are agreed with."""
    logit = 2.6 + rng.normal(0, 0.8, (cases, 1)) + rng.normal(0, 0.8, (cases, features))
    chance = expit(logit + rng.normal(0, 0.7, (raters, 1, 1)))
    return np.where(rng.random(chance.shape) < chance, A, D)


def test_the_interval_matches_a_plain_bootstrap_of_raters_and_cases():
    rng = np.random.default_rng(0)
    verdicts = simulated(rng, 6, 15, 4)
    verdicts[rng.random(verdicts.shape) < 0.2] = MISSING
    draws = [verdicts[rng.integers(6, size=6)][:, rng.integers(15, size=15)] for _ in range(4000)]
    rates = [(draw == A).sum() / (draw >= 0).sum() for draw in draws]
    expected = np.quantile(rates, [0.025, 0.975])
    assert analyse(ratings_of(verdicts)).overall.interval == pytest.approx(expected, abs=0.01)


def test_intervals_cover_clustered_ratings_where_wilsons_does_not():
    rng = np.random.default_rng(0)
    truth = expit(rng.normal(2.6, np.sqrt(0.64 + 0.64 + 0.49), 10**6)).mean()
    found = [analyse(ratings_of(simulated(rng))).overall for _ in range(100)]
    wilsons = [wilson_interval(*counts(each)) for each in found]
    assert sum(each.interval[0] <= truth <= each.interval[1] for each in found) >= 85
    assert sum(low <= truth <= high for low, high in wilsons) <= 65


def test_cannot_judge_is_counted_apart_and_is_missing_between_raters():
    results = analyse(ratings_of([[[A, D, A]], [[C, D, MISSING]]]))
    assert (*counts(results.overall), results.overall.cannot_judge) == (2, 4, 1)
    assert results.between_raters["raw"].value == 1
    assert [counts(each) for each in results.by_rater.values()] == [(2, 3), (0, 1)]


def test_between_raters_takes_each_bar_as_a_subject():
    verdicts = np.full((3, 5, 4), A)
    verdicts[0, 0, 0] = verdicts[1, 0, 1] = verdicts[2, 3, 0] = D
    found = [each.value for each in analyse(ratings_of(verdicts)).between_raters.values()]
    assert found == pytest.approx([0.9, 0.88950276, -0.05263158, -0.03508772], abs=1e-7)


def test_decoys_count_only_in_the_comparison():
    cases = [StudyCase(str(n), True, True, decoy=n > 1) for n in range(4)]
    ratings = ratings_of([[[A, A], [A, D], [D, D], [A, D]]] * 2, cases)
    results = analyse(ratings)
    assert counts(results.overall) == counts(results.predicted_rightly) == (6, 8)
    assert counts(results.decoys.agreement) == (2, 8)
    assert results.decoys.real_minus_decoy == (0.5, (0, 1))
    assert (results.cases, table5(ratings).sums) == (2, [0, 2])
    assert table5(ratings, rater=0).cells() == [["✓", "✓"], ["✓", "×"]]


def test_one_dissent_on_one_decoy_does_not_prove_that_raters_notice_decoys():
    cases = [StudyCase(str(n), True, True, decoy=n == 10) for n in range(11)]
    verdicts = np.full((1, 11, 7), A)
    verdicts[0, 0, 0] = verdicts[0, 10, 0] = D
    gap, (low, high) = analyse(ratings_of(verdicts, cases)).decoys.real_minus_decoy
    real, decoy = (binomtest(n - 1, n).proportion_ci(method="wilson") for n in (70, 7))
    assert low < 0 < gap
    assert gap - low == pytest.approx(np.hypot(69 / 70 - real.low, decoy.high - 6 / 7))
    assert high - gap == pytest.approx(np.hypot(real.high - 69 / 70, 6 / 7 - decoy.low))


def test_the_shift_in_own_estimates():
    cases = [
        StudyCase("1", True, True, explained(prediction=0.8)),
        StudyCase("2", None, False, explained(prediction=0.2)),
        StudyCase("3", True, True, explained(), decoy=True),
        StudyCase("4", True, True, explained()),
    ]
    given = [(0, 0.5, 0.7), (1, 0.5, 0.4), (2, 0.0, 1.0), (3, 0.1, None)]
    estimates = [OwnEstimate(0, *each) for each in given]
    shift = analyse(ratings_of([[[A]] * 4], cases, estimates)).estimates
    assert shift.pairs == 2
    assert [statistic.value for statistic in list(vars(shift).values())[1:]] == pytest.approx(
        [0.05, 0.15, 0.15, 0.25, 0.09, -0.16, 0.04]
    )


def test_a_pooled_cell_counts_its_raters():
    verdicts = [[[A, D, C, A, MISSING]], [[A, A, C, C, MISSING]], [[A, A, MISSING, D, MISSING]]]
    assert table5(ratings_of(verdicts)).cells() == [["✓3", "×1/3", "?", "×1/2", ""]]


def test_leaving_out_an_unrated_feature_is_refused():
    with pytest.raises(Refusal, match="“height” is not rated"):
        analyse(PAPER, ["height"])


def test_a_lone_disagreement_is_not_rounded_away():
    assert [rate_text(rate) for rate in (0.99999, 1, None)] == [">99.9%", "100.0%", "undefined"]


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(arrays(int, array_shapes(min_dims=3, max_dims=3, max_side=3), elements=st.integers(-1, 2)))
def test_any_answers_give_a_report_whose_parts_add_up(verdicts):
    ratings = ratings_of(verdicts)
    results = analyse(ratings)
    report = json.loads(json.dumps(json_report(ratings, results), allow_nan=False))
    assert report["agreements"] == (verdicts == A).sum()
    assert sum(report["disagreements_by_feature"].values()) == (verdicts == D).sum()
    assert sum(each["ratings"] for each in report["by_rater"].values()) == report["ratings"]
    if report["ratings"]:
        assert 0 <= report["interval"][0] <= report["rate"] <= report["interval"][1] <= 1
    assert "nan" not in str(all_sections(ratings, results))
