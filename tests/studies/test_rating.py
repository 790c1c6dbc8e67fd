from concurrent.futures import ThreadPoolExecutor

import pytest

from dashboard.studies import raters, rating
from dashboard.studies.answers import Answer
from dashboard.studies.loading import Wanted, load_ratings
from dashboard.studies.store import State, set_open
from explainers.errors import Refusal
from tests.studies.helpers import LABELS, started_rater, toy_study

AGREE = Answer(feature="nodes", verdict="agree")


def answer_all(database, rater_id, assignment):
    for feature in LABELS:
        rating.save_answer(database, rater_id, assignment, Answer(feature=feature, verdict="agree"))


def order(database, rater_id):
    steps = rating.sitting(database, rater_id).steps
    return [rating.view_case(database, rater_id, s.assignment_id).values[0][1] for s in steps]


def test_each_rater_keeps_their_own_order(database):
    study = toy_study(database, cases=10)
    first, second = (started_rater(database, study, name)[0] for name in "AB")
    before = order(database, first)
    rating.start(database, first, consents=True)
    assert order(database, first) == before != order(database, second)
    assert sorted(before) == sorted(order(database, second))


def test_starting_in_several_tabs_at_once_makes_one_order(database):
    [rater_id] = raters.invite(database, "tester", toy_study(database).id, ["A"])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: rating.start(database, rater_id, False), range(4)))
    assert len(rating.sitting(database, rater_id).steps) == 3


def test_a_rater_resumes_at_the_first_unfinished_case(database):
    study = toy_study(database)
    rater_id, _, (first, second, _) = started_rater(database, study)
    answer_all(database, rater_id, first)
    rating.save_answer(database, rater_id, second, AGREE)
    assert rating.sitting(database, rater_id).first_unfinished == 2
    assert list(rating.view_case(database, rater_id, second).answers) == ["nodes"]
    [progress] = raters.list_raters(database, study.id)
    assert (progress.answered, progress.expected) == (4, 9)


def test_two_tabs_and_retries_neither_repeat_nor_lose_an_answer(database):
    study = toy_study(database)
    rater_id, _, (first, *_) = started_rater(database, study)
    answers = [Answer(feature="age", verdict="disagree", comment=str(n)) for n in range(10)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda a: rating.save_answer(database, rater_id, first, a), answers * 2))
    history = load_ratings(database, study, wanted=Wanted.HISTORY).answers.comment.tolist()
    assert sorted(history) == list("0123456789")
    assert load_ratings(database, study).answers.comment.tolist() == history[-1:]


def test_another_raters_case_is_out_of_reach(database):
    study = toy_study(database, estimates=True)
    (intruder, *_), (_, _, theirs) = (started_rater(database, study, name) for name in "AB")
    for assignment in (theirs[0], 0, -1, 10**6, 10**30):
        for attempt in (
            lambda at: rating.view_case(database, intruder, at),
            lambda at: rating.save_answer(database, intruder, at, AGREE),
            lambda at: rating.save_estimate(database, intruder, at, "before", 0.5),
        ):
            with pytest.raises(Refusal, match=r"not one of yours|no such case"):
                attempt(assignment)


def test_only_rated_features_take_answers(database):
    rater_id, _, (first, *_) = started_rater(database, toy_study(database, features={"age": "Age"}))
    with pytest.raises(Refusal, match="no such bar"):
        rating.save_answer(database, rater_id, first, AGREE)


def test_only_an_open_study_shows_cases_and_takes_answers(database):
    study = toy_study(database, state=State.DRAFT)
    with pytest.raises(Refusal, match="not open"):
        started_rater(database, study, "Early")
    set_open(database, "tester", study.id, True)
    rater_id, _, (first, *_) = started_rater(database, study)
    set_open(database, "tester", study.id, False)
    with pytest.raises(Refusal, match="not open"):
        rating.save_answer(database, rater_id, first, AGREE)
    with pytest.raises(Refusal, match="not open"):
        rating.view_case(database, rater_id, first)


def test_decoys_need_consent(database):
    [rater_id] = raters.invite(database, "tester", toy_study(database, decoys=1).id, ["A"])
    with pytest.raises(Refusal, match="agree to take part"):
        rating.start(database, rater_id, consents=False)
    assert rating.sitting(database, rater_id).steps == []


def test_the_first_estimate_is_locked_before_the_model_shows(database):
    study = toy_study(database, estimates=True)
    rater_id, _, (first, *_) = started_rater(database, study)
    case = database, rater_id, first
    assert rating.view_case(*case).shown is None
    with pytest.raises(Refusal, match="own estimate"):
        rating.save_answer(*case, AGREE)
    for _retry in range(2):
        rating.save_estimate(*case, "before", 0.0)
    assert rating.view_case(*case).shown.prediction == 0.7
    with pytest.raises(Refusal, match="already locked"):
        rating.save_estimate(*case, "before", 0.7)
    with pytest.raises(Refusal, match="every bar first"):
        rating.save_estimate(*case, "after", 0.6)
    answer_all(*case)
    assert rating.sitting(database, rater_id).first_unfinished == 1
    rating.save_estimate(*case, "after", 0.6)
    assert rating.sitting(database, rater_id).first_unfinished == 2
    assert [each[2:] for each in load_ratings(database, study).estimates] == [(0.0, 0.6)]
