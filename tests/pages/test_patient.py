import io
import re
import sqlite3

import openpyxl
import pytest
from sqlalchemy import event, text

from dashboard.jobs.types import Subscriber
from dashboard.pages.patient import further
from dashboard.pages.patient.explaining import PatientResults
from dashboard.settings import SAMPLE_DATA
from tests.dash_requests import components, draw, find, words
from tests.jobs.helpers import wait_for_result

RECORD = (
    b"id,Name,age,meno,size,grade,nodes,pgr,er,outcome\n007,Private-Name,58,1,18,2,2,210,145,yes\n"
)


@pytest.fixture
def clinician(client_as):
    return client_as("clinician")


def opened(client, data=RECORD, more=""):
    token = client.post("/uploads", data=data, headers={"X-Filename": "a.csv"}).json["token"]
    return draw(client, f"/?file={token}{more}").json


def answer(client, case, verdict="agree", **changes):
    posted = {"case": case | changes, "answer": {"feature": "nodes", "verdict": verdict}}
    return client.post("/clinic/answers", json=posted)


def stored(app, query):
    with app.workspace.database.read() as session:
        return session.execute(text(query)).all()


def test_only_an_evaluation_stores_a_case_and_never_its_other_columns(app, clinician):
    page = opened(clinician)
    editor = find(page, "patient-mapping")
    assert "Name" in set(editor["headers"]) - set(editor["matches"])
    assert stored(app, "SELECT * FROM cases") == []
    assert answer(clinician, find(page, "evaluation")["case"]).json == {"saved": True}
    assert stored(app, "SELECT label, given_outcome FROM cases, assignments") == [("007", 1)]
    database_paths = list(app.workspace.settings.home.glob("ime.sqlite*"))
    assert database_paths
    for path in database_paths:
        assert b"Private-Name" not in path.read_bytes()


def test_an_answer_is_its_authors_alone(app, clinician, client_as):
    case = find(opened(clinician), "evaluation")["case"]
    colleague = client_as("clinician")
    assert answer(colleague, case).status_code == 401
    answer(clinician, case)
    assert find(opened(clinician), "evaluation")["answers"]["nodes"]["verdict"] == "agree"
    assert find(opened(colleague), "evaluation")["answers"] == {}


@pytest.mark.parametrize(
    "changes", [{"values": {"nodes": "many"}}, {"values": {}}, {"version": "../x"}, {"order": "x"}]
)
def test_an_answer_about_what_was_never_shown_is_refused(app, clinician, changes):
    assert (
        answer(clinician, find(opened(clinician), "evaluation")["case"], **changes).status_code
        == 400
    )
    assert stored(app, "SELECT * FROM answers") == []


def test_a_full_disk_is_never_called_saved(app, clinician):
    case = find(opened(clinician), "evaluation")["case"]
    engine = app.workspace.database.engine

    def allow_no_growth(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite then fails as on a full disk

    event.listen(engine, "connect", allow_no_growth)
    engine.dispose()
    refused = answer(clinician, case)
    assert (refused.status_code, "disk is full" in refused.text) == (503, True)
    assert stored(app, "SELECT * FROM cases") == []
    event.remove(engine, "connect", allow_no_growth)
    engine.dispose()
    assert answer(clinician, case).status_code == 200


def test_a_locked_database_is_never_called_saved(app, clinician):
    case = find(opened(clinician), "evaluation")["case"]
    holder = sqlite3.connect(app.workspace.settings.home / "ime.sqlite")
    holder.execute("BEGIN IMMEDIATE")
    refused = answer(clinician, case)
    holder.close()
    assert (refused.status_code, "locked" in refused.text) == (503, True)
    assert answer(clinician, case).status_code == 200


def test_a_file_for_another_model_offers_it_and_shows_no_prior_as_a_risk(clinician):
    page = opened(
        clinician, b"histType,invasive,nLymph,famHist,LVI,maxNode,posRatio\n1,0,2,0,1,2,3\n"
    )
    assert find(page, "risk") is None
    assert "This file fits another model" in words(page["response"]["page"]["children"])


def test_the_excel_download_lists_results_and_refusals_as_text(clinician):
    data = b"id,age,nodes\n=1+1,50,0\n2,500,0\n3,60,12\n"
    token = clinician.post("/uploads", data=data).json["token"]
    workbook = clinician.get(f"/results.xlsx?model=rotterdam&file={token}").data
    results, refused = openpyxl.load_workbook(io.BytesIO(workbook))
    header, first, third = (
        dict(zip(next(results.values), row, strict=True)) for row in results.values
    )
    assert (first["id"], results["A2"].data_type, first["grade"]) == ("=1+1", "s", "no column")
    assert first["prediction"] < first["prior"] < third["prediction"]
    assert list(refused.values)[1][:3] == ("2", 3, "age")
    assert "nodes_contribution" in header


def test_two_models_side_by_side(app, ime):
    cohort = SAMPLE_DATA / "rotterdam" / "cohort.csv"
    schema = SAMPLE_DATA / "rotterdam" / "schema.toml"
    ime("train", cohort, "--name", "other", "--schema", schema, "--learner", "logistic")
    service = app.workspace.service
    model, other = service.model("rotterdam"), service.model("other")
    [record] = service.examples("rotterdam")[:1]
    [shown], [expected] = service.explain(model, [record]), service.explain(other, [record])
    results = PatientResults(app.workspace, Subscriber("page"))
    looking = further.Looking(results, model, record, shown, ())
    halves, _ = wait_for_result(lambda: further.view(looking, "beside", "other"))
    drawn = halves.children[1].children[2].figure["data"][0]["x"]
    assert sorted(drawn) == pytest.approx(sorted(100 * bar.contribution for bar in expected.bars))
    perturbed = service.explain(other.using("perturb"), [record])[0]
    assert perturbed.prediction == pytest.approx(expected.prediction)


def request_result(client, source, restore_from=None, **state):
    state = {"draft_id": "a" * 16} | state
    body = {
        "source": source,
        "state": state,
        "page_load_id": "a" * 16,
        "restore_from": restore_from,
    }
    return client.post("/patient/result", json=body)


def open_example(client):
    return next(
        props["source"] for props in components(draw(client, "/").json) if "source" in props
    )


def test_a_draft_is_its_newest_revision_and_its_authors_alone(clinician, client_as):
    source = open_example(clinician)
    for revision in (2, 1):
        request_result(clinician, source, revision=revision, id=f"revision {revision}")
    assert request_result(clinician, source, "a" * 16).json["form"]["id"] == "revision 2"

    colleague = client_as("clinician")
    assert request_result(colleague, source, "a" * 16).status_code == 401
    theirs = request_result(colleague, open_example(colleague), "a" * 16).json
    assert theirs["form"]["id"] == "Example 1"
    assert "no longer held" in words(theirs["notices"])


def test_two_values_that_raise_the_risk_together_are_not_said_to_lower_it(clinician):
    source = open_example(clinician) | {"texts": {"age": "52", "meno": "Post"}}
    result = request_result(clinician, source).json
    [row] = find(result, "interactions")["rows"]
    prior, risk = re.search(r"from (\d+)% to (\d+)%", words(result["main"])).groups()
    assert int(risk) > int(prior)
    assert "together they raise" in row["reading"]


def test_a_repeated_id_in_one_file_is_two_patients(clinician):
    token = clinician.post("/uploads", data=RECORD + RECORD.splitlines()[1]).json["token"]
    first, second = (
        find(draw(clinician, f"/?file={token}&row={n}").json, "evaluation") for n in (2, 3)
    )
    answer(clinician, first["case"])
    assert first["case"]["record_key"] != second["case"]["record_key"]
    assert find(draw(clinician, f"/?file={token}&row=3").json, "evaluation")["answers"] == {}


def test_an_answer_is_retried_while_a_model_file_is_unreadable(app, clinician):
    case = find(opened(clinician), "evaluation")["case"]
    manifest = app.workspace.service.folder("rotterdam") / "model.json"
    moved = manifest.rename(manifest.with_suffix(".moved"))
    assert answer(clinician, case).status_code == 503
    moved.rename(manifest)
    assert answer(clinician, case).json == {"saved": True}
