import json

import numpy as np
import pandas as pd
import pytest

from tests.cohorts.helpers import simulated


@pytest.fixture
def cohort(tmp_path):
    frame = simulated(300).assign(name=[f"Secret {n}" for n in range(300)])
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    return tmp_path / "cohort.csv"


def card(ime, name):
    return json.loads(ime("card", name, "--format", "json").stdout)


def test_a_trained_model_explains_new_patients_and_keeps_no_other_column(ime, cohort, settings):
    result = ime("train", cohort, "--name", "mine", "--outcome", "relapse")
    assert result.exit_code == 0
    assert "Left out: “name” identifies the patient." in result.stderr
    assert "should take" in result.stderr
    assert card(ime, "mine")["prior"] == pytest.approx(simulated(300).relapse.mean())
    stored = [file.read_bytes() for file in settings.home.rglob("*") if file.is_file()]
    assert stored
    assert not any(b"Secret" in content for content in stored)

    cohort.write_text("Age;Grade\n35;I\n82;III")
    explained = ime("explain", cohort, "--model", "mine", "--format", "json")
    young, old = json.loads(explained.stdout)["patients"]
    assert young["prediction"] < young["prior"] < old["prediction"]


def test_a_schema_is_saved_edited_and_passed_back(ime, cohort, tmp_path):
    saved = tmp_path / "schema.toml"
    save = ("train", cohort, "--name", "mine", "--outcome", "relapse", "--save-schema", saved)
    assert ime(*save).exit_code == 0
    assert "mine" not in ime("models").stdout
    saved.write_bytes(saved.read_bytes().replace(b'label = "Age"', b'label = "Age at entry"'))
    assert "may hold your edits" in ime(*save).stderr

    result = ime("train", cohort, "--name", "mine", "--schema", saved, "--learner", "bayes")
    assert result.exit_code == 0
    assert "Age at entry" in result.stdout


def test_a_wide_cohort_needs_selection(ime, cohort):
    genes = pd.DataFrame(np.random.default_rng(3).integers(0, 2, (300, 110))).add_prefix("gene")
    genes["relapse"] = (genes.gene0 + genes.gene1 + genes.gene2 >= 2).astype(int)
    genes.to_csv(cohort, index=False)
    train = ("train", cohort, "--name", "wide", "--outcome", "relapse")
    assert "--select" in ime(*train).stderr
    assert ime(*train, "--select").exit_code == 0
    assert {"gene0", "gene1", "gene2"} <= set(card(ime, "wide")["features"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--name mine", "--outcome"),
        ("--name mine --outcome grade", "--event"),
        ("--name ../mine --outcome relapse", "A model's name"),
        ("--name rotterdam --outcome relapse", "bundled"),
        ("--name mine --outcome relapse --learner oracle", "forest"),
        ("--name mine --outcome relapse --features age,weight", "no column “weight”"),
        ("--name mine --outcome relapse --holdout 0.9 --time age --horizon 45", "at least 10"),
    ],
)
def test_a_refusal_is_plain_and_makes_no_model(ime, cohort, options, cause):
    result = ime("train", cohort, *options.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert "mine" not in ime("models").stdout


def test_a_file_is_read_through_the_mapping_options(ime, cohort):
    frame = simulated(300).astype(str).rename(columns={"grade": "Größe"})
    frame.loc[:19, "relapse"] = "verloren"
    frame.loc[20:59, "age"] = [".a", ".M", "#NULL!", "alt"] * 10
    cohort.write_bytes(frame.to_csv(index=False).encode("cp850"))
    options = ("--encoding", "cp850", "--match", "Größe=size", "--map", "age:alt=80")
    outcome = ("--outcome", "relapse", "--map", "relapse:verloren=unknown")
    result = ime("train", cohort, "--name", "mine", *outcome, *options)
    assert result.exit_code == 0
    assert "“#NULL!”" in result.stderr
    document = card(ime, "mine")
    assert (document["rows"], document["empty_cells"]) == (280, {"age": 30, "size": 0})


def test_fractions_beside_percentages_are_refused_until_the_unit_is_stated(ime, cohort):
    values = [f"{n % 60 / 100}" if n % 50 else ">70%" for n in range(300)]
    simulated(300).assign(ki67=values).to_csv(cohort, index=False)
    train = ("train", cohort, "--name", "mine", "--outcome", "relapse")
    result = ime(*train)
    assert result.exit_code == 1
    assert "mixes fractions" in result.stderr and "--unit ki67=fraction" in result.stderr
    assert ime(*train, "--unit", "ki67=fraction").exit_code == 0
