"""`ime validate` and `ime train` report no figure that flatters."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.horizons import check_horizon
from explainers.cohorts.overlap import OwnPatientsError
from explainers.cohorts.schema import Endpoint
from explainers.errors import SettingError
from explainers.models.model import Model
from explainers.models.recipe import part
from tests.cohorts.helpers import ROTTERDAM
from tests.cohorts.test_duplicates import make_noise
from tests.models.helpers import cohort_file, made_up_cohort

STORED = Path(__file__).parents[1] / "stored" / "0.1.0" / "home" / "models" / "synthetic"


def test_copied_noise_counts_once_and_predicts_nothing(ime, tmp_path):
    cards = []
    for repeats in (1, 3):
        pd.concat([make_noise()] * repeats).to_csv(tmp_path / "cohort.csv", index=False)
        result = ime("train", tmp_path / "cohort.csv", "--name", "noise", "--outcome", "relapse")
        cards.append(json.loads(ime("card", "noise", "--format", "json").stdout))
    assert "300 duplicate rows" in result.stderr
    assert (cards[1]["rows"], cards[1]["copied_rows"]) == (450, 300)
    for key in ("patients", "prior", "held_out_rows"):
        assert cards[1][key] == cards[0][key]
    assert cards[1]["validations"][1]["scores"]["auc"]["low"] < 0.5


def test_an_extended_file_is_measured_on_its_new_patients(service):
    model, new = service.model("small"), made_up_cohort(150, seed=8)
    lines = cohort_file(made_up_cohort()).splitlines() + cohort_file(new).splitlines()[1:]
    validation = service.validate(model, b"\n".join([lines[0], *sorted(lines[1:])]), "more.csv")
    expected = roc_auc_score(new.y, model.explainer.predict(new.X))
    assert (validation.rows, validation.scores.auc.value) == (150, pytest.approx(expected))
    assert "Left out 300 rows" in validation.notices[0]


def test_a_model_of_the_first_format_knows_its_patients(service):
    model = Model("synthetic", STORED / (STORED / "current").read_text().strip())
    reordered = part(model.cohort, np.arange(len(model.cohort.y))[::-1])
    with pytest.raises(OwnPatientsError):
        service.validate(model, cohort_file(reordered), "own.csv", Endpoint(column="relapse"))


@pytest.mark.parametrize(
    ("header", "horizon", "longest_time", "is_accepted"),
    [
        ("rtime", 1826, 7000, True),
        ("rtime", 1096, 7000, False),
        ("RFS_MONTHS", 60, 350, True),
        ("RFS_MONTHS", 36, 350, False),
        ("RFS_MONTHS", 1826, 3500, False),
        ("followUpYears", 5, 20, True),
        ("futime", 60, 200, True),
        ("futime", 60, 2600, False),
        ("futime", 5, 120, False),
    ],
)
def test_only_the_models_horizon_is_accepted(header, horizon, longest_time, is_accepted):
    endpoint = Endpoint(column="status", time=header, horizon=horizon)
    if is_accepted:
        check_horizon(ROTTERDAM, endpoint, ["1"], lambda: longest_time)
    else:
        with pytest.raises(SettingError, match=r"is not the model's.*60 months"):
            check_horizon(ROTTERDAM, endpoint, ["1"], lambda: longest_time)


def test_the_command_names_its_option(ime, home_with_model):
    outcome = ("--outcome", "status", "--time", "rfstime", "--horizon", 730)
    result = ime("validate", SAMPLE_DATA / "rotterdam" / "gbsg2.csv", *outcome)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "1826 days" in result.stderr and "--horizon" in result.stderr


def test_a_third_value_is_assigned_by_option(ime, service, tmp_path):
    cohort, file = made_up_cohort(seed=5), tmp_path / "other.csv"
    state = np.where(np.arange(300) < 40, "Lost", np.where(cohort.y, "Relapsed", "Well"))
    cohort.X.assign(state=state).to_csv(file, index=False)
    command = ("validate", file, "--model", "small", "--outcome", "state", "--event", "Relapsed")
    assert "--unknown-outcome" in ime(*command).stderr
    document = json.loads(ime(*command, "--unknown-outcome", "Lost", "--format", "json").stdout)
    assert (document["rows"], document["prior"]) == (260, pytest.approx(cohort.y[40:].mean()))
