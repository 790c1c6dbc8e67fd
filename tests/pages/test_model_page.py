import json

from explainers.models.options import TrainingOptions
from tests.dash_requests import draw, find, words
from tests.models.helpers import DEFAULTS, made_up_cohort


def page(client, url):
    return draw(client, url).json["response"]["page"]


def test_only_a_coordinator_is_offered_training_validation_and_deletion(client_as):
    for role, manages in [("clinician", False), ("coordinator", True)]:
        drawn = page(client_as(role), "/model")
        assert "Royston" in words(drawn)
        assert ("Train a model" in words(drawn)) == manages
        assert bool(find(drawn, "model-file")) == bool(find(drawn, "model-delete")) == manages


def test_the_download_is_what_the_command_prints(client_as, ime, app):
    client = client_as("clinician")
    printed = json.loads(ime("card", "rotterdam", "--format", "json").stdout)
    assert client.get("/model/card.json?model=rotterdam").json == printed
    assert client.get("/model/card.json?model=table4").status_code == 400
    assert app.workspace.service.store.names() == ["rotterdam"]


def test_a_selected_model_of_another_learner_shows_its_stages(client_as, app):
    options = TrainingOptions(learner="bayes", select=True)
    model = app.workspace.service.train("narrow", made_up_cohort(600, 12), options)
    drawn = page(client_as("clinician"), "/model?model=narrow")
    stages = words(find(drawn, "model-selection"))
    assert model.card.selection.stages
    assert all(f"{stage.auc:.3f}" in stages for stage in model.card.selection.stages)
    assert "Naive Bayes" in words(drawn)
    assert "Synthetic, for demonstration" in words(drawn)


def test_a_damaged_model_says_so_and_can_be_deleted(client_as, app):
    model = app.workspace.service.train("small", made_up_cohort(), DEFAULTS)
    (model.folder / "card.json").unlink()
    client = client_as("coordinator")
    drawn = page(client, "/model?model=small")
    assert "small is damaged: card.json cannot be read" in words(drawn)
    assert find(drawn, "model-delete")
    assert "Royston" in words(page(client, "/model"))
