"""A withdrawn answer counts nowhere, and stays in the history."""

import csv
import io
import random

import pytest

from dashboard.studies import raters, rating
from dashboard.studies.answers import CLINIC, Answer
from dashboard.studies.clinic import ClinicCase, save_clinic_answer
from dashboard.studies.exports import json_report
from dashboard.studies.files import export_file
from dashboard.studies.loading import load_ratings
from dashboard.studies.results import analyse
from dashboard.studies.store import list_studies, study_named
from explainers.errors import Refusal
from tests.studies.helpers import LABELS, add_account, explained, started_rater, toy_study

VERDICTS = ["agree", "disagree", "cannot_judge", "withdrawn"]


def read_export(database, study, kind):
    text = export_file(database, "tester", study, kind).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_exports_follow_the_last_verdict_of_each_bar(database, seed):
    rng, study = random.Random(seed), toy_study(database)
    seats = [started_rater(database, study, f"Simulated {number}") for number in range(2)]
    history, last_verdicts = [], {}
    for _ in range(40):
        rater_id, _, assignment_ids = rng.choice(seats)
        assignment_id, feature = rng.choice(assignment_ids), rng.choice(list(LABELS))
        answer = Answer(feature=feature, verdict=rng.choice(VERDICTS))
        rating.save_answer(database, rater_id, assignment_id, answer)
        history.append(answer.verdict)
        last_verdicts[assignment_id, feature] = answer.verdict
    expected = sorted(verdict for verdict in last_verdicts.values() if verdict != "withdrawn")
    assert len(expected) < len(last_verdicts)

    assert [row["verdict"] for row in read_export(database, study, "history")] == history
    assert sorted(row["verdict"] for row in read_export(database, study, "csv")) == expected
    ratings = load_ratings(database, study)
    report = json_report(ratings, analyse(ratings))
    assert report["agreements"] == expected.count("agree")
    assert report["ratings"] == len(expected) - expected.count("cannot_judge")
    assert sum(rater.answered for rater in raters.list_raters(database, study.id)) == len(expected)
    steps = [step for seat in seats for step in rating.sitting(database, seat[0]).steps]
    assert sum(step.answered for step in steps) == len(expected)
    assert list_studies(database)[0][1].answers == len(expected)


def test_a_late_retry_of_a_withdrawal_does_not_undo_a_newer_answer(database):
    study = toy_study(database)
    rater_id, _, (assignment_id, *_) = started_rater(database, study)
    for verdict, request_id in [
        ("agree", "1"),
        ("withdrawn", "2"),
        ("agree", "3"),
        ("withdrawn", "2"),
    ]:
        answer = Answer(feature="age", verdict=verdict, request_id=request_id)
        rating.save_answer(database, rater_id, assignment_id, answer)
    assert len(load_ratings(database, study).answers) == 1


def test_a_withdrawn_bar_holds_back_the_second_estimate(database):
    rater_id, _, (assignment_id, *_) = started_rater(database, toy_study(database, estimates=True))
    rating.save_estimate(database, rater_id, assignment_id, "before", 0.3)
    for feature, verdict in [*((name, "agree") for name in LABELS), ("age", "withdrawn")]:
        answer = Answer(feature=feature, verdict=verdict)
        rating.save_answer(database, rater_id, assignment_id, answer)
    with pytest.raises(Refusal, match="every bar"):
        rating.save_estimate(database, rater_id, assignment_id, "after", 0.5)


def test_a_clinic_case_without_answers_is_in_the_history_alone(database):
    account = add_account(database, "clinician")
    for number, verdict in [(0, "agree"), (1, "agree"), (1, "withdrawn")]:
        answer = Answer(feature="age", verdict=verdict)
        save_clinic_answer(database, *account, ClinicCase(explained(number)), answer)
    clinic = study_named(database, CLINIC)
    assert [case.label for case in load_ratings(database, clinic).cases] == ["P0"]
    assert b"P1" not in export_file(database, "tester", clinic, "latex")
    assert [row["case"] for row in read_export(database, clinic, "history")] == ["P0", "P1", "P1"]
