"""What each role gets from the pages and routes of studies and evaluations."""

import json
from dataclasses import replace

import pytest

from dashboard.studies import raters, rating
from dashboard.studies.answers import Answer
from dashboard.studies.clinic import ClinicCase, save_clinic_answer
from dashboard.studies.files import EXPORTS
from dashboard.studies.loading import load_ratings
from dashboard.studies.store import State, create_study, set_open, study_named
from tests.dash_requests import draw, find, open_rater_link
from tests.studies.helpers import explained, started_rater, toy_cases, toy_design, toy_study

AGREE = {"feature": "age", "verdict": "agree", "reason": None, "comment": "", "request_id": "1"}


@pytest.fixture
def database(app):
    return app.workspace.database


@pytest.fixture
def rater_client(client_as):
    return lambda token: open_rater_link(client_as(None), token)


def content(client, url):
    """A page as its browser gets it, less the random key that every drawing has."""
    page = draw(client, url).json["response"]["page"]["children"]
    return json.dumps(page["props"]["children"], ensure_ascii=False)


def test_a_raters_page_is_the_same_whatever_the_outcome_decoy_flag_and_others_answers(
    database, rater_client
):
    [case] = toy_cases(1)
    pages = []
    for hidden in (case, replace(case, label="other", outcome=False, decoy=True)):
        design = toy_design(1, decoys=1)
        study = create_study(
            database, "tester", f"study {len(pages)}", design, [hidden], State.OPEN
        )
        if hidden.decoy:
            other, _, [theirs] = started_rater(database, study, "Other")
            rating.save_answer(database, other, theirs, Answer(**AGREE))
        _, token, [assignment] = started_rater(database, study)
        client = rater_client(token)
        seen = [content(client, f"/rate?case={which}") for which in ("instructions", 1, "end")]
        pages.append(" ".join(seen).replace(study.name, "").replace(f'"case": {assignment}', ""))
    assert pages[0] == pages[1]
    assert "Positive nodes" in pages[0]


def test_the_model_reaches_the_browser_only_after_the_estimate(database, rater_client):
    _, token, (first, *_) = started_rater(database, toy_study(database, estimates=True))
    client = rater_client(token)
    assert find(draw(client, "/rate").json, "risk") is None
    assert "70" not in content(client, "/rate")
    estimate = {"case": first, "answer": {"moment": "before", "percent": 30}}
    assert client.post("/rate/estimates", json=estimate).json == {"saved": True}
    assert "70%" in content(client, "/rate")


def test_the_debrief_waits_for_the_end(database, rater_client):
    study = toy_study(database, cases=1, decoys=1, features={"age": "Age"}, debrief="The debrief")
    _, token, assignments = started_rater(database, study)
    client = rater_client(token)
    assert len(assignments) == 2
    for assignment in assignments:
        assert "The debrief" not in content(client, "/rate?case=end")
        client.post("/rate/answers", json={"case": assignment, "answer": AGREE})
    assert "The debrief" in content(client, "/rate")
    late = rater_client(started_rater(database, study, "Late")[1])
    set_open(database, "tester", study.id, False)
    assert "The debrief" in content(late, "/rate")


def test_an_answer_is_confirmed_only_when_it_is_kept(database, rater_client):
    study = toy_study(database)
    rater_id, token, (first, *_) = started_rater(database, study)
    theirs = started_rater(database, study, "Other")[2][0]
    client = rater_client(token)
    for case, answer in [
        (theirs, AGREE),
        (10**40, AGREE),
        ("1", AGREE),
        (first, {**AGREE, "verdict": "perhaps"}),
        (first, {**AGREE, "feature": "\0"}),
        (first, {**AGREE, "comment": "\ud800"}),
        (first, None),
    ]:
        body = json.dumps({"case": case, "answer": answer})
        assert client.post("/rate/answers", data=body).status_code == 400
    raters.revoke_link(database, "tester", rater_id)
    assert client.post("/rate/answers", json={"case": first, "answer": AGREE}).status_code == 403
    assert len(load_ratings(database, study).answers) == 0


def test_only_coordinators_reach_a_study(database, client_as, rater_client):
    study = toy_study(database, state=State.DRAFT)
    [token] = raters.invite(database, "tester", study.id, ["A"]).values()
    base = f"/studies/{study.id}"
    parts = ("?tab=cases", "?tab=raters", "?tab=results", "/design", "/preview?case=1", "/report")
    coordinator, others = client_as("coordinator"), (client_as("clinician"), rater_client(token))
    for url in ("/studies", "/studies/new", *(base + part for part in parts)):
        assert "alert error" not in content(coordinator, url)
        assert [draw(client, url).status_code for client in others] == [403, 403]
    for kind in EXPORTS:
        found = [c.get(f"{base}/export/{kind}").status_code for c in (coordinator, *others)]
        assert found == [200, 403, 403]


@pytest.mark.parametrize("url", ["/studies/99", f"/studies/{10**30}", f"/evaluations/{10**30}"])
def test_an_id_of_nothing_is_a_plain_message(client_as, url):
    assert "may have been deleted" in content(client_as("coordinator"), url)


def test_a_clinician_sees_and_exports_only_their_own_evaluations(database, client_as):
    clients = {name: client_as("clinician", name) for name in ("first", "second")}
    for number, (name, client) in enumerate(clients.items()):
        answer = Answer(feature="age", verdict="disagree", comment=f"said by {name}")
        shown = explained(number, id=f"patient of {name}")
        save_clinic_answer(database, client.account_id, name, ClinicCase(shown), answer)
    own, theirs = (c.id for c in load_ratings(database, study_named(database, "clinic")).cases)

    def everything(client):
        pages = [content(client, f"/evaluations{end}") for end in ("", f"/{own}", f"/{theirs}")]
        files = [client.get(f"/evaluations/export/{k}").text for k in EXPORTS if k != "xlsx"]
        return pages + files

    assert sum("patient of first" in text for text in everything(clients["first"])) == 6
    assert not any("second" in text for text in everything(clients["first"]))
    assert sum("patient of second" in text for text in everything(client_as("coordinator"))) == 6


def test_a_studys_case_is_no_evaluation(database, client_as):
    study = toy_study(database)
    started_rater(database, study)
    case = load_ratings(database, study).cases[0]
    assert "no evaluation" in content(client_as("clinician"), f"/evaluations/{case.id}")
