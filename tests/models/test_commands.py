"""`ime models`, `ime card`, `ime validate` and `ime verify`."""

import copy
import json
import subprocess
import sys

import pytest
from sklearn.metrics import roc_auc_score

from dashboard.settings import SAMPLE_DATA
from tests.models.helpers import cohort_file, differences, made_up_cohort

ROTTERDAM = SAMPLE_DATA / "rotterdam"


def test_models_lists_without_building(ime, service):
    (service.store.root / "broken").mkdir()
    result = ime("models")
    lines = {line.split()[0]: line for line in result.stdout.splitlines()[2:]}
    assert next(iter(lines)) == "rotterdam"
    assert "built on first use" in lines["rotterdam"]
    assert "synthetic" in lines["table4"].lower()
    assert service.model("small").version in lines["small"]
    assert "cannot be opened" in lines["broken"]
    assert "broken is damaged" in result.stderr
    assert service.store.names() == ["broken", "small"]


def test_delete_asks_first(ime, service):
    assert ime("models", "delete", "small", input="n\n").exit_code == 1
    assert service.is_ready("small")
    assert ime("models", "delete", "small", "--yes").exit_code == 0
    assert "no model “small”" in ime("card", "small").stderr


def test_card(ime, home_with_model):
    card = json.loads(ime("card", "rotterdam", "--format", "json").stdout)
    assert card["rows"] == 2982
    assert card["features"] == ["age", "meno", "size", "grade", "nodes", "pgr", "er"]
    assert card["prior"] == pytest.approx(0.401, abs=0.001)
    headline = card["validations"][0]
    assert card["measured_on"] == headline["kind"] == "held_out"
    text = ime("card", "rotterdam").stdout
    for name in ("auc", "brier"):
        assert card[name] == headline["scores"][name]["value"]
        assert f"{card[name]:.3f}" in text
    assert all(word in text for word in ("Royston", "GBSG2", card["model"]["version"]))


def test_validating_on_gbsg2_repeats_the_shipped_figures(ime, home_with_model, rotterdam):
    outcome = ("--outcome", "status", "--time", "rfstime", "--horizon", 1826)
    result = ime("validate", ROTTERDAM / "gbsg2.csv", *outcome, "--format", "json")
    document = json.loads(result.stdout)
    assert document["auc"] == rotterdam.card.validations[-1].scores.auc.value
    assert document["prior"] == pytest.approx(0.508, abs=0.003)  # one minus Kaplan-Meier


@pytest.mark.parametrize(("age", "status"), [("46", 0), ("21", 0), ("4b", 1)])
def test_validation_fails_for_an_unread_row_but_not_an_exclusion(
    ime, home_with_model, tmp_path, age, status
):
    header, *rows = (ROTTERDAM / "cohort.csv").read_text().splitlines()[::20]
    rows = [f"{30 + index % 50}{row[2:]}" for index, row in enumerate(rows)]  # other patients
    (tmp_path / "other.csv").write_text("\n".join([header, *rows, age + rows[0][2:]]))
    result = ime("validate", tmp_path / "other.csv", "--format", "json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["unread_rows"]) == (status, status)
    assert document["rows"] == len(rows) + (age == "46")


def test_validation_says_when_it_may_mislead(ime, home_with_model):
    assert "own patients" in ime("validate", ROTTERDAM / "cohort.csv").stderr
    without_time = ime("validate", ROTTERDAM / "gbsg2.csv", "--outcome", "status")
    assert "No follow-up time was named" in " ".join(without_time.stdout.split())


def test_validation_with_other_codes_a_missing_column_and_one_outcome(ime, service, tmp_path):
    cohort, file = made_up_cohort(seed=5), tmp_path / "other.csv"
    cohort.X.drop(columns="marker2").assign(state=2 - cohort.y).to_csv(file, index=False)
    command = ("validate", file, "--model", "small", "--outcome", "state", "--format", "json")
    assert "--event" in ime(*command).stderr

    result = ime(*command, "--event", 1)
    cohort.X.loc[:, "marker2"] = None
    risks = service.model("small").explainer.predict(cohort.X)
    assert json.loads(result.stdout)["auc"] == pytest.approx(roc_auc_score(cohort.y, risks))
    assert "no column for marker2" in result.stderr

    cohort.y[:] = 0
    file.write_bytes(cohort_file(cohort, "state"))
    document = json.loads(ime(*command).stdout)
    assert (document["auc"], document["calibration_slope"], document["prior"]) == (None, None, 0)


@pytest.fixture
def saved(ime, home_with_model):
    return json.loads(ime("explain", ROTTERDAM / "examples.csv", "--format", "json").stdout)


def numbers_in(node, path=()):
    if isinstance(node, float):
        yield path
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from numbers_in(child, (*path, key))


def test_verify_fails_on_each_altered_number(saved, bundled):
    assert differences(bundled, saved) == []
    del saved["patients"][1:]
    paths = list(numbers_in(saved))
    assert len(paths) > 150
    for *within, last in paths:
        node = altered = copy.deepcopy(saved)
        for key in within:
            node = node[key]
        node[last] += 1e-8
        assert [it.saved for it in differences(bundled, altered)] == [node[last]]


@pytest.mark.parametrize(
    ("alter", "message"),
    [
        (lambda saved, first: None, "Verified"),
        (lambda saved, first: first.update(prediction=0.01), "prediction"),
        (lambda saved, first: first.update(prediction=float("nan")), "prediction"),
        (lambda saved, first: first.update(risk=0.01), "risk"),
        (lambda saved, first: first.pop("prior"), "prior"),
        (lambda saved, first: first["contributions"].pop("nodes"), "contributions › nodes"),
        (lambda saved, first: first["interactions"].pop(0), "interactions"),
        (lambda saved, first: first["values"].update(nodes="0"), "Not verified"),
        (lambda saved, first: first["values"].update(nodes="many"), "“many” is not a level"),
        (lambda saved, first: saved["model"].update(version="0" * 12), "no version"),
        (lambda saved, first: saved["model"].update(version=""), "no version"),
        (lambda saved, first: saved["patients"].clear(), "not what `ime explain"),
    ],
)
def test_verify_command(ime, saved, tmp_path, alter, message):
    alter(saved, saved["patients"][0])
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    result = ime("verify", tmp_path / "saved.json")
    assert message in result.output
    assert result.exit_code == (message != "Verified")


@pytest.mark.parametrize("text", ["", "[1]", "[" * 100_000, '{"model": 1, "model": 2}'], ids=len)
def test_verify_refuses_other_files(ime, tmp_path, text):
    (tmp_path / "saved.json").write_text(text)
    result = ime("verify", tmp_path / "saved.json")
    assert (result.exit_code, result.stderr[:6]) == (1, "Error:")


def test_explain_method_verifies_too(ime, home_with_model, bundled):
    result = ime("explain", ROTTERDAM / "examples.csv", "--format", "json", "--method", "explain")
    assert differences(bundled, json.loads(result.stdout)) == []


def test_a_built_forest_explains_without_the_slow_imports(home_with_model):
    script = (
        "import sys; from dashboard.cli.common import open_service; service = open_service();"
        "service.explain(service.model('rotterdam'), service.examples('rotterdam'));"
        "print({'sklearn', 'scipy.stats', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("command", ["models", "card rotterdam"])
def test_listing_and_describing_import_neither_pandas_nor_numba(home_with_model, command):
    words = [sys.executable, "-X", "importtime", "-m", "dashboard", *command.split()]
    shown = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "rotterdam" in shown.stdout
    assert not {"pandas", "numba"} & set(shown.stderr.split())


def test_a_change_to_one_of_two_like_patients_is_found(saved, bundled):
    first = saved["patients"][0]
    saved["patients"] += [copy.deepcopy(first) | {"id": "twin"}, first | {"id": "triplet"}]
    saved["patients"][-2]["interactions"][3]["value"] += 1e-8
    saved["patients"][-2]["interactions"][4]["value"] += 1e-12  # as on another processor
    [found] = differences(bundled, saved)
    assert (found.patient, found.place) == ("twin", "interactions › 4 › value")


def test_a_horizon_in_the_wrong_unit_is_pointed_out(ime, home_with_model):
    years_for_days = ["--outcome", "status", "--time", "rfstime", "--horizon", 5]
    result = ime("validate", ROTTERDAM / "gbsg2.csv", *years_for_days)
    assert "unit of the follow-up time" in " ".join(result.output.split())


def test_a_card_quotes_no_cell_of_a_refused_row(ime, tmp_path):
    rows = [f"{20 + number % 60},{number % 2}" for number in range(200)]
    (tmp_path / "cohort.csv").write_text("\n".join(["age,event", *rows, "Private-Name,1"]))
    trained = ime("train", tmp_path / "cohort.csv", "--name", "mine", "--outcome", "event")
    assert "Private-Name" in trained.stderr
    assert (trained.exit_code, "trained and saved, but without" in trained.stderr) == (1, True)
    card = ime("card", "mine", "--format", "json").stdout
    assert ("Left out 1 row" in card, "Private-Name" in card) == (True, False)
