"""Training under a used name, and listing and restoring versions."""

import json
from pathlib import Path

import pytest

from dashboard.cli import replacing
from dashboard.db.database import Database
from dashboard.model_versions import load_usage
from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.schema import Endpoint
from explainers.models.versions import is_same_target
from explainers.service import Service
from tests.models.helpers import made_up_cohort


@pytest.fixture
def train_model(ime, tmp_path):
    cohort, path = made_up_cohort(200, 2), tmp_path / "cohort.csv"
    cohort.X.assign(relapse=cohort.y, death=cohort.y[::-1]).to_csv(path, index=False)

    def run_training(outcome, *arguments, **options):
        common = ["--name", "own", "--features", "age,marker1", "--outcome", outcome]
        return ime("train", path, *common, *arguments, **options)

    assert "replaces" not in run_training("relapse").stderr
    return run_training


def get_versions(ime):
    return json.loads(ime("models", "versions", "own", "--format", "json").stdout)


def get_current_version(ime):
    return next(it["version"] for it in get_versions(ime) if it["is_current"])


def test_another_outcome_needs_confirmation_and_can_be_undone(ime, train_model):
    first_version = get_current_version(ime)
    assert ime("study", "create", "pilot", "--model", "own", "--cases", 4).exit_code == 0
    refused = train_model("death")
    assert refused.exit_code == 1
    for expected in ("another outcome", first_version, "“relapse”", "“death”", "“pilot”"):
        assert expected in refused.stderr
    assert len(get_versions(ime)) == 1

    assert train_model("death", "--replace").exit_code == 0
    versions = {it["version"]: it for it in get_versions(ime)}
    assert "“death”" in versions[get_current_version(ime)]["target"]
    assert versions[get_current_version(ime)]["studies"] == []
    assert versions[first_version]["studies"] == ["pilot"]

    assert ime("models", "restore", "own", first_version).exit_code == 0
    assert json.loads(ime("card", "own", "--format", "json").stdout)["model"]["version"] == (
        first_version
    )
    assert all(version in ime("models", "versions", "own").stdout for version in versions)


def test_a_terminal_is_asked_only_about_another_outcome(ime, train_model, monkeypatch):
    monkeypatch.setattr(replacing, "is_interactive", lambda: True)
    retrained = train_model("relapse", "--seed", 1)
    assert (retrained.exit_code, "This replaces the model “own”." in retrained.stderr) == (0, True)
    assert train_model("death", input="n\n").exit_code == 1
    assert len(get_versions(ime)) == 2
    assert train_model("death", input="y\n").exit_code == 0
    assert len(get_versions(ime)) == 3


def test_ehr_asks_before_it_reads_the_events(ime, train_model, tmp_path):
    result = ime("ehr", tmp_path / "cohort.csv", "--codes", "liver", "--name", "own")
    assert (result.exit_code, "--replace" in result.stderr) == (1, True)
    assert "C22.0 or 155.0" in result.stderr


def test_a_damaged_version_is_listed_but_not_restored(ime, train_model, settings):
    first_version = get_current_version(ime)
    train_model("relapse", "--seed", 1)
    (settings.models_folder / "own" / first_version / "cohort.npz").write_bytes(b"")
    assert "cannot be opened" in ime("models", "versions", "own").stdout
    for version, cause in [
        (first_version, "damaged"),
        ("../own", "no version"),
        ("", "no version"),
    ]:
        assert cause in ime("models", "restore", "own", version).stderr
    assert get_current_version(ime) != first_version
    assert "no model" in ime("models", "versions", "absent").stderr


def test_usage_counts_the_clinic_cases_of_one_version(settings, stored_home):
    version = Service(settings.models_folder, SAMPLE_DATA).store.current("synthetic")
    database = Database(settings)
    usage = load_usage(database, "synthetic", version)
    assert (usage.studies, usage.clinic_case_count) == (["Simulated"], 1)
    for name, other_version in [("synthetic", "0" * 12), ("other", version)]:
        assert str(load_usage(database, name, other_version)) == "no study or evaluation"
    database.close()


@pytest.fixture
def stored_home(settings):
    (Path(__file__).parents[1] / "stored" / "0.1.0" / "home").copy(settings.home)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (Endpoint(column="Relapse"), Endpoint(column="relapse", event="yes"), True),
        (Endpoint(column="status", event="1"), Endpoint(column="status", event="2"), False),
        (
            Endpoint(column="a", time="t", horizon=5),
            Endpoint(column="a", time="t", horizon=9),
            False,
        ),
        (("C22.0", "155.0"), ("1550", "c220"), True),
        (("C22.0",), ("C25",), False),
        (("C22.0",), Endpoint(column="relapse"), False),
    ],
)
def test_targets_are_compared_by_meaning(first, second, expected):
    assert is_same_target(first, second) == expected
