import pytest
from sqlalchemy import func, select

from dashboard.db.audit import audit_events
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, Case, CurrentAnswer, PastAnswer, Rater
from dashboard.studies import raters, rating, store
from dashboard.studies.answers import CLINIC, Answer
from dashboard.studies.clinic import ClinicCase, save_clinic_answer, set_clinic_outcome
from dashboard.studies.deletion import delete_case, delete_rater, delete_study
from dashboard.studies.files import export_file
from dashboard.studies.loading import Scope, catalogue, load_ratings
from dashboard.studies.ratings import distinct_labels
from explainers.errors import Refusal
from tests.studies.helpers import (
    STAMP,
    add_account,
    explained,
    started_rater,
    toy_cases,
    toy_design,
    toy_study,
)


def rows(database):
    with database.read() as session:
        tables = Case, Rater, Assignment, CurrentAnswer, PastAnswer
        return [session.scalar(select(func.count()).select_from(table)) for table in tables]


def answered_study(database):
    study = toy_study(database)
    for name in ("Simulated A", "Simulated B"):
        rater_id, token, assignments = started_rater(database, study, name)
        for assignment in assignments:
            answer = Answer(feature="age", verdict="disagree", comment=f"remark of {name}")
            rating.save_answer(database, rater_id, assignment, answer)
    return study, rater_id, token


def evaluate(database, account, shown, outcome=None):
    answer = Answer(feature=shown.bars[0].field, verdict="agree")
    save_clinic_answer(database, *account, ClinicCase(shown, outcome=outcome), answer)


def clinic(database, **scope):
    return load_ratings(database, store.study_named(database, CLINIC), Scope(**scope))


def test_a_draft_can_change_until_it_opens(database):
    study = toy_study(database, state=store.State.DRAFT)
    change = database, "tester", study.id, "renamed", toy_design(5), toy_cases(5)
    store.redesign_draft(*change)
    assert len(load_ratings(database, store.study_named(database, "renamed")).cases) == 5
    for is_open in (True, False):
        store.set_open(database, "tester", study.id, is_open)
        with pytest.raises(Refusal, match="frozen"):
            store.redesign_draft(*change)


@pytest.mark.parametrize("name", ["toy", " toy ", "clinic", "paper-example", "", "a\0", "x" * 101])
def test_a_taken_or_unusable_name_is_refused(database, name):
    toy_study(database)
    with pytest.raises(Refusal, match="name"):
        toy_study(database, name)
    assert rows(database)[0] == 3


def test_the_example_is_always_listed_and_cannot_change(database):
    example, size = catalogue(database)[-1]
    assert size == store.Size(cases=20, raters=1, answers=180)
    assert "Štrumbelj" in example.design.credit
    for change in (
        lambda: delete_study(database, "tester", example.id),
        lambda: store.set_open(database, "tester", example.id, True),
        lambda: raters.invite(database, "tester", example.id, ["A"]),
    ):
        with pytest.raises(Refusal, match="read-only"):
            change()


def test_the_clinic_can_be_neither_closed_nor_given_links(database):
    study = store.study_named(database, CLINIC)
    with pytest.raises(Refusal, match="through links"):
        store.set_open(database, "tester", study.id, False)
    with pytest.raises(Refusal, match="no cases of its own"):
        raters.invite(database, "tester", study.id, ["A"])


def test_a_link_works_until_it_is_revoked_or_renewed_and_answers_stay(database):
    study, rater_id, token = answered_study(database)
    assert raters.rater_id_for_token(database, token) == rater_id
    renewed = raters.renew_link(database, "tester", rater_id)
    assert [raters.rater_id_for_token(database, t) for t in (token, renewed)] == [None, rater_id]
    raters.revoke_link(database, "tester", rater_id)
    assert [raters.rater_id_for_token(database, t) for t in (renewed, "")] == [None, None]
    assert len(load_ratings(database, study).answers) == 6


def test_a_repeated_name_invites_nobody(database):
    study = toy_study(database)
    with pytest.raises(Refusal, match="“A” would be a rater twice"):
        raters.invite(database, "tester", study.id, ["A", "B", "A "])
    assert raters.list_raters(database, study.id) == []


def test_deleting_takes_the_answers_and_history_and_nothing_else(database):
    study, rater_id, _ = answered_study(database)
    toy_study(database, "other")
    assert rows(database) == [6, 2, 6, 6, 6]
    delete_case(database, "tester", load_ratings(database, study).cases[0].id)
    assert rows(database) == [5, 2, 4, 4, 4]
    delete_rater(database, "tester", rater_id)
    assert rows(database) == [5, 1, 2, 2, 2]
    assert started_rater(database, study, "Later")[0] > rater_id
    delete_study(database, "tester", study.id)
    assert rows(database) == [3, 0, 0, 0, 0]


def test_neither_a_token_nor_anything_deleted_stays_on_disk(settings):
    def on_disk():
        return b"".join(file.read_bytes() for file in settings.home.glob("ime.sqlite*"))

    database = Database(settings)
    study, rater_id, token = answered_study(database)
    assert b"remark of Simulated B" in on_disk()
    assert token.encode() not in on_disk()
    delete_rater(database, "tester", rater_id)
    assert b"Simulated B" not in on_disk()
    delete_study(database, "tester", study.id)
    assert b"secret-" not in on_disk()
    database.close()


def test_changes_and_exports_are_audited_without_names_or_values(database):
    study, rater_id, _ = answered_study(database)
    raters.revoke_link(database, "tester", rater_id)
    store.set_open(database, "tester", study.id, False)
    export_file(database, "tester", study, "csv")
    delete_case(database, "tester", load_ratings(database, study).cases[0].id)
    delete_study(database, "tester", study.id)
    with database.read() as session:
        events = audit_events(session)[::-1]
    assert {(event.actor, event.subject) for event in events} == {("tester", "toy")}
    assert [event.action for event in events] == [
        "created study (open)",
        "invited rater 1",
        "invited rater 2",
        "revoked the link of rater 2",
        "closed study",
        "exported study (csv)",
        "deleted a case",
        "deleted study",
    ]


def test_a_clinician_reads_only_their_own_cases_and_outcomes(database):
    first, second = add_account(database, "first"), add_account(database, "second")
    evaluate(database, first, explained(1), outcome=True)
    evaluate(database, first, explained(2))
    evaluate(database, second, explained(1))
    own = clinic(database, account_id=second[0])
    assert (own.raters, [(c.label, c.outcome) for c in own.cases]) == (["second"], [("P1", None)])
    everyone = clinic(database)
    assert [(c.label, c.outcome) for c in everyone.cases] == [("P1", True), ("P2", None)]
    theirs = everyone.cases[1].id
    assert clinic(database, account_id=second[0], case_id=theirs).cases == []
    with pytest.raises(Refusal, match="no evaluation"):
        set_clinic_outcome(database, "second", theirs, True, second[0])


def test_a_class_can_be_set_later_and_is_blank_where_clinicians_differ(database):
    first, second = add_account(database, "first"), add_account(database, "second")
    evaluate(database, first, explained(), outcome=True)
    evaluate(database, second, explained())
    [case] = clinic(database).cases
    set_clinic_outcome(database, "second", case.id, False, second[0])
    assert clinic(database).cases[0].outcome is None
    set_clinic_outcome(database, "coordinator", case.id, False, None)
    assert clinic(database, account_id=first[0]).cases[0].outcome is False


def test_the_clinic_holds_several_models(database):
    account = add_account(database, "first")
    other = explained(labels={"grade": "Grade"}, model=STAMP.model_copy(update={"name": "other"}))
    evaluate(database, account, explained(prediction=0.3))
    evaluate(database, account, other)
    both = clinic(database)
    assert [(c.label, c.predicted) for c in both.cases] == [("P0", False), ("P0 (2)", True)]
    assert list(both.features) == ["nodes", "size", "age", "grade"]
    assert list(clinic(database, model="other").features) == ["grade"]
    assert len(clinic(database, model="other").answers) == 1


def test_a_clinic_case_goes_with_its_last_clinician_and_the_clinic_outlives_deletion(database):
    first, second = add_account(database, "first"), add_account(database, "second")
    for account, number in ((first, 1), (first, 2), (second, 1)):
        evaluate(database, account, explained(number))
    study = store.study_named(database, CLINIC)
    delete_rater(database, "tester", raters.list_raters(database, study.id)[0].id)
    assert rows(database) == [1] * 5
    delete_study(database, "tester", study.id)
    assert rows(database) == [0] * 5
    evaluate(database, first, explained())
    assert rows(database) == [1] * 5


def test_repeated_labels_are_numbered_without_clashing():
    assert distinct_labels(["7", "7", "7 (2)", "7"]) == ["7", "7 (3)", "7 (2)", "7 (4)"]
