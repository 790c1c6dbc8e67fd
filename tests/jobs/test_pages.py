"""Pages whose results need a job: the request computes nothing, and the result is the library's."""

import csv
import io

import pytest

from dashboard.jobs.types import Subscriber
from dashboard.pages.patient.explaining import PatientResults
from dashboard.settings import SAMPLE_DATA
from explainers.models.options import TrainingOptions
from explainers.service import Service
from tests.dash_requests import components, draw, find, words
from tests.jobs.helpers import wait_for_result
from tests.models.helpers import made_up_cohort
from tests.waiting import wait_until


@pytest.fixture
def library(settings):
    """A second Service, which shares no loaded model with the app."""
    return Service(settings.models_folder, SAMPLE_DATA)


def test_slow_learner_is_explained_in_a_worker_only(app, library):
    expected_model = library.train("tree", made_up_cohort(), TrainingOptions(learner="tree"))
    results = PatientResults(app.workspace, Subscriber("page"))
    model, record = results.load_model("tree"), expected_model.held_out()[0]
    for marginals in ("refit", "perturb"):
        [expected] = library.explain(expected_model.using(marginals), [record])
        assert (
            wait_for_result(lambda m=marginals: results.explain_record(model, record, "ime", m))
            == expected
        )
    rule = wait_for_result(lambda: results.find_tree_rule(model, record))
    assert rule == library.rule(expected_model, record)
    references = wait_for_result(lambda: results.compare_references(model, record))
    assert references == library.compare(expected_model, record)
    assert model.explainer.classifiers() is None


def test_list_of_a_slow_learner_is_computed_in_parts(app, client_as, library):
    model = library.train("knn", made_up_cohort(), TrainingOptions(learner="knn"))
    client, frame = client_as("clinician"), made_up_cohort(1100, seed=1).X
    token = client.post("/uploads", data=frame.to_csv(index=False)).json["token"]
    url = f"/results.csv?model=knn&file={token}"
    assert client.get(url).status_code == 400
    wait_until(lambda: client.get(url).status_code == 200)
    rows = csv.DictReader(io.StringIO(client.get(url).data.decode("utf-8-sig")))
    predictions = [float(row["prediction"]) for row in rows]
    assert predictions == pytest.approx(model.explainer.predict(frame), abs=1e-6)
    assert app.workspace.service.model("knn").explainer.classifiers() is None


def test_typing_into_a_sampled_forest_uses_one_worker(app, client_as, library):
    model = library.train("wide", made_up_cohort(60, features=16), TrainingOptions())
    client = client_as("clinician")
    page = draw(client, "/?model=wide&new=1").json
    source = next(props["source"] for props in components(page) if "source" in props)

    def request_result(value_count):
        edit = {"model": "wide", "version": model.version, "text": "High"}
        edits = [edit | {"field": name} for name in model.schema.names[:value_count]]
        state = {"draft_id": "a" * 16, "revision": value_count, "edits": edits}
        return client.post("/patient/result", json={"source": source, "state": state}).json

    for value_count in range(1, 15):
        request_result(value_count)
    wait_until(lambda: not request_result(15)["is_waiting"])
    assert len(app.workspace.jobs.scheduler.workers) == 1
    [expected] = library.explain(model, [model.record("", ["High"] * 15 + [None])])
    assert f"{expected.prediction:.0%}" in words(request_result(15)["main"])
    assert not request_result(16)["is_waiting"]  # the stored sub-models need no job


def test_exact_forest_starts_no_worker(app, client_as):
    assert find(draw(client_as("clinician"), "/").json, "evaluation")
    assert app.workspace.jobs.scheduler.workers == []
