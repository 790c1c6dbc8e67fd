"""Model files that change while a process has the model loaded."""

import errno
import os
import shutil
import weakref
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from dashboard.settings import SAMPLE_DATA
from explainers import Explainer, Forest
from explainers.errors import Unavailable
from explainers.models import cache
from explainers.models.options import TrainingOptions
from explainers.progress import ignore_progress
from explainers.service import Service
from tests.dash_requests import draw, page_request, words
from tests.explainers.backends.test_persistence import FORMAT_1, PATIENTS
from tests.models.helpers import DEFAULTS, contents, made_up_cohort
from tests.servers import ProcessServer, session_from


def truncate_file(path):
    os.truncate(path, 0)


def zero_file(path):
    with path.open("r+b") as file:
        file.write(bytes(min(path.stat().st_size, 65_536)))


DAMAGE_FUNCTIONS = [truncate_file, zero_file, Path.unlink]


def compute_results(service, model):
    return service.explain(model, model.held_out()[:5]), model.card.prior


@pytest.mark.parametrize("damage_file", DAMAGE_FUNCTIONS)
def test_a_loaded_model_is_unaffected_by_damage_to_its_files(service, damage_file):
    other_service = Service(service.store.root, SAMPLE_DATA)
    expected = compute_results(other_service, other_service.model("small"))
    model = service.model("small")
    for path in contents(model.folder):
        damage_file(path)
    assert compute_results(service, model) == expected


@pytest.mark.parametrize("damage_file", DAMAGE_FUNCTIONS)
def test_damage_to_each_file_is_unavailable_until_the_file_is_repaired(service, damage_file):
    model = service.model("small")
    expected = compute_results(service, model)
    originals = contents(service.store.root / "small")
    assert originals
    for path, original in originals.items():
        damage_file(path)
        with pytest.raises(Unavailable, match="The model small is damaged"):
            service.model("small")
        path.write_bytes(original)
        assert compute_results(service, service.model("small", model.version)) == expected


@pytest.mark.parametrize("deletes_first", [True, False])
def test_retraining_in_another_process_repairs_the_model(service, deletes_first):
    expected = compute_results(service, service.model("small"))
    zero_file(service.model("small").folder / "explainer" / "splits.bin")
    other_service = Service(service.store.root, SAMPLE_DATA)
    if deletes_first:
        other_service.delete("small")
    other_service.train("small", made_up_cohort(), DEFAULTS)
    assert compute_results(service, service.model("small")) == expected


def test_a_missing_or_unreadable_version_directory_is_unavailable(service, monkeypatch):
    model = service.model("small")
    moved = model.folder.rename(model.folder.with_name("moved"))
    with pytest.raises(Unavailable):
        service.model("small", model.version)
    moved.rename(model.folder)

    def raise_permission_error(path, **_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", raise_permission_error)
        for name, version in [("small", model.version), ("small", None), ("rotterdam", None)]:
            with pytest.raises(Unavailable, match="Permission denied"):
                service.model(name, version)
    assert service.model("small", model.version) is model


def test_damaged_classifiers_are_refitted(service):
    model = service.train("bayes", made_up_cohort(), TrainingOptions(learner="bayes"))
    expected = compute_results(service, model)
    path = model.folder / "extras" / "classifiers.npz"
    original = path.read_bytes()
    for offset in range(0, len(original), len(original) // 12):
        path.write_bytes(original[:offset] + bytes(40) + original[offset + 40 :])
        restarted = Service(service.store.root, SAMPLE_DATA)
        assert compute_results(restarted, restarted.model("bayes")) == expected


def test_explaining_does_not_need_a_writable_extras_directory(tmp_path):
    (tmp_path / "file").touch()
    explainer = Explainer.load(FORMAT_1 / "model", Forest(), extras=tmp_path / "file" / "extras")
    expected = Explainer.load(FORMAT_1 / "model", Forest()).explain(PATIENTS)
    assert_array_equal(explainer.explain(PATIENTS).contributions, expected.contributions)


def test_the_least_recently_used_model_is_freed_above_the_memory_limit(service, monkeypatch):
    size_bytes = service.model("small").size_bytes
    monkeypatch.setattr(cache, "MAX_TOTAL_BYTES", 2 * size_bytes)
    for name in ("second", "third"):
        shutil.copytree(service.store.root / "small", service.store.root / name)
    service = Service(service.store.root, SAMPLE_DATA)
    references = [weakref.ref(service.model(name)) for name in ("small", "second", "third")]
    assert [reference() is not None for reference in references] == [False, True, True]


def test_sub_models_loaded_after_caching_count_towards_the_memory_limit(service, monkeypatch):
    opened_bytes = service.train("knn", made_up_cohort(), TrainingOptions(learner="knn")).size_bytes
    monkeypatch.setattr(cache, "MAX_TOTAL_BYTES", service.model("small").size_bytes + opened_bytes)
    monkeypatch.setattr(cache, "MAX_MODEL_COUNT", 1000)
    service = Service(service.store.root, SAMPLE_DATA)
    service.model("small")
    model = service.model("knn")
    assert service._model_cache.get_cached_model(service.folder("small"))
    model.open_submodels(ignore_progress)
    assert model.size_bytes > opened_bytes
    service.model("knn")
    assert not service._model_cache.get_cached_model(service.folder("small"))


def test_a_damaged_model_answers_503(app, client_as):
    client = client_as("coordinator")
    zero_file(app.workspace.service.model("rotterdam").folder / "explainer" / "splits.bin")
    assert client.get("/model/card.json?model=rotterdam").status_code == 503
    page_text = words(draw(client, "/model").json["response"]["page"])
    assert "splits.bin has been changed" in page_text


def test_a_server_survives_truncation_and_serves_the_rebuilt_model(home_with_model, ime):
    [splits_path] = home_with_model.models_folder.glob("rotterdam/*/explainer/splits.bin")
    with ProcessServer(home_with_model.home) as server, session_from(server.link) as session:

        def get_model_page():
            url = f"{server.url}/_dash-update-component"
            return words(session.post(url, json=page_request("/model")).json()["response"]["page"])

        assert "damaged" not in get_model_page()
        truncate_file(splits_path)
        assert "ime models delete rotterdam" in get_model_page()
        assert ime("models", "delete", "rotterdam", "--yes").exit_code == 0
        assert ime("card", "rotterdam").exit_code == 0
        assert "AUC" in get_model_page()
        assert server.process.poll() is None
