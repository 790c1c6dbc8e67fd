from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError
from sqlalchemy import select

from dashboard.db.studies import Case, CurrentAnswer, PastAnswer
from dashboard.studies.answers import Answer
from dashboard.studies.clinic import ClinicCase, load_clinic_answers, save_clinic_answer
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient
from tests.studies.helpers import STAMP, add_account, explained

SHOWN = explained()


@pytest.fixture
def clinician(database):
    return add_account(database, "first")


def save(database, account, verdict="agree", feature="nodes", **more):
    answer = Answer(feature=feature, verdict=verdict, **more)
    save_clinic_answer(database, *account, ClinicCase(SHOWN), answer)


def rows(database, table):
    with database.read() as session:
        return session.scalars(select(table).order_by(*table.__table__.primary_key)).all()


def test_a_changed_answer_replaces_the_current_one_and_extends_the_history(database, clinician):
    save(database, clinician)
    save(database, clinician, "disagree", reason="too_large", comment="=1+1\0")
    current = load_clinic_answers(database, clinician[0], ClinicCase(SHOWN))["nodes"]
    assert (current.verdict, current.reason, current.comment) == ("disagree", "too_large", "=1+1")
    assert [past.verdict for past in rows(database, PastAnswer)] == ["agree", "disagree"]
    assert len(rows(database, CurrentAnswer)) == 1


def test_the_explanation_is_kept_as_shown(database, clinician):
    save(database, clinician)
    [case] = rows(database, Case)
    assert ExplainedPatient.model_validate_json(case.shown) == SHOWN


def test_a_late_retry_does_not_undo_a_newer_answer(database, clinician):
    save(database, clinician, "agree", request_id="one")
    save(database, clinician, "disagree", request_id="two")
    save(database, clinician, "agree", request_id="one")
    assert (
        load_clinic_answers(database, clinician[0], ClinicCase(SHOWN))["nodes"].verdict
        == "disagree"
    )
    assert len(rows(database, PastAnswer)) == 2


def test_simultaneous_first_answers_and_retries_are_each_kept_once(database, clinician):
    def answer(number):
        save(database, clinician, comment=str(number // 2), request_id=str(number // 2))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(answer, range(24)))
    history = rows(database, PastAnswer)
    assert sorted(int(past.comment) for past in history) == list(range(12))
    assert [current.comment for current in rows(database, CurrentAnswer)] == [history[-1].comment]


@pytest.mark.parametrize(
    "change",
    [
        {"id": "another"},
        {"values": {**SHOWN.values, "age": "other"}},
        {"model": STAMP.model_copy(update={"version": "v2"})},
        {"bars": explained(1).bars},
        {"method": "explain"},
    ],
)
def test_answers_never_carry_over_to_another_explanation(database, clinician, change):
    save(database, clinician)
    assert (
        load_clinic_answers(database, clinician[0], ClinicCase(SHOWN.model_copy(update=change)))
        == {}
    )


def test_clinicians_do_not_see_one_another(database, clinician):
    save(database, clinician)
    assert (
        load_clinic_answers(database, add_account(database, "second")[0], ClinicCase(SHOWN)) == {}
    )


def test_a_feature_without_a_bar_is_refused(database, clinician):
    with pytest.raises(Refusal, match="no such bar"):
        save(database, clinician, feature="height")
    assert rows(database, Case) == []


def test_only_a_disagreement_keeps_a_reason():
    assert Answer(feature="age", verdict="agree", reason="direction").reason is None


@pytest.mark.parametrize("bad", [{"comment": "x" * 2001}, {"request_id": "\0"}, {"reason": "?"}])
def test_malformed_answers_are_invalid(bad):
    with pytest.raises(ValidationError):
        Answer(feature="age", verdict="disagree", **bad)
