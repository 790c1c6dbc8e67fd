import json

import numpy as np
import pandas as pd
import pytest

from explainers.errors import Refusal
from explainers.selection import stages
from explainers.selection.report import SelectionReport
from explainers.selection.stages import select_features


def make_cohort(rows=1500, noise=40):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, noise))).add_prefix("gene")
    site, grade = rng.integers(4, size=(2, rows))
    X["site"] = pd.Categorical.from_codes(site, list("abcd"))
    X["grade"] = pd.Categorical.from_codes(grade, list("1234"), ordered=True)
    X.loc[rng.random(rows) < 0.1, "grade"] = np.nan
    log_odds = 2 * X["gene7"] + 2 * np.isin(site, [1, 2]) + 0.8 * grade - 2.5
    return X, (log_odds > rng.logistic(size=rows)).to_numpy(), np.arange(rows) % 4 == 0


@pytest.fixture(scope="module")
def report():
    return select_features(*make_cohort())


def test_the_report_gives_each_stage_and_the_ranked_list(report):
    assert report.features == ("gene7", "site", "grade")
    counts = [(stage.name, stage.features) for stage in report.stages]
    assert counts == [("all", 42), ("binmask", 3), ("removal", 3), ("retrained", 3)]
    assert all(0.8 < s.interval[0] < s.auc < s.interval[1] < 0.95 for s in report.stages)
    assert report.ranking[0].name == "gene7"
    assert report.ranking[0].auc > 0.75 > report.ranking[1].auc >= report.ranking[2].auc > 0.55
    assert (report.training_rows, report.test_rows, report.notes) == (1125, 375, ())
    assert SelectionReport.model_validate_json(report.model_dump_json()) == report


def test_test_rows_do_not_influence_the_selection(monkeypatch):
    networks, train_network = [], stages.train_network

    def record_weights(*arguments):
        trained = train_network(*arguments)
        networks.append(trained.network.weights[0].tobytes())
        return trained

    monkeypatch.setattr(stages, "train_network", record_weights)
    X, y, test = make_cohort(400)
    first = select_features(X, y, test)
    y = y ^ test
    X.loc[test, "gene3"] = 1e6 * y[test]
    second = select_features(X, y, test, sample_weight=1 + 4 * test * y)
    assert len(networks) >= 6
    assert networks[:3] == networks[3:]
    assert first.features == second.features
    assert second.stages[-1].auc == pytest.approx(1 - first.stages[-1].auc)


def test_zero_weight_rows_are_ignored(report):
    X, y, test = make_cohort()
    doubled = pd.concat([X, X]), np.append(y, ~y), np.tile(test, 2)
    assert select_features(*doubled, sample_weight=np.repeat([1, 0], len(y))) == report


def test_max_features_overrides_the_auc_tolerance_with_a_note():
    steps = []
    report = select_features(
        *make_cohort(), max_features=1, progress=lambda *step: steps.append(step)
    )
    assert report.features == ("gene7",)
    assert "Removal went on to 1 feature," in report.notes[0]
    assert len(steps) > 1
    assert [done for done, _ in steps] == sorted(done for done, _ in steps)


def test_noise_gives_a_fallback_selection_with_a_note():
    X, y, test = make_cohort()
    report = select_features(X.drop(columns=["gene7", "site", "grade"]), y, test)
    assert 1 <= len(report.features) <= 8
    assert report.notes[0].startswith("No feature stood out by itself")
    assert "not clearly better than chance" in report.notes[-1]


def test_a_small_wide_cohort_ends_with_few_features():
    X, y, test = make_cohort(rows=160, noise=1000)
    report = select_features(X, y, test)
    assert "gene7" in report.features
    assert len(report.features) <= min(y[~test].sum(), (~y[~test]).sum()) // 5
    assert "another sample would choose other features" in report.notes[-1]


def test_signal_is_found_when_the_penalty_closes_every_gate(monkeypatch):
    from_data = stages.TrainingSchedule.from_data
    monkeypatch.setattr(
        stages.TrainingSchedule,
        "from_data",
        lambda data, strength=1: from_data(data, 20 * strength),
    )
    report = select_features(*make_cohort())
    assert report.notes[0].startswith("No feature stood out by itself")
    assert {"gene7", "site", "grade"} <= set(report.features)


def test_too_few_events_are_refused():
    X, y, test = make_cohort(200)
    with pytest.raises(Refusal, match=r"at least 2 test patients .* There are 0 with it"):
        select_features(X, y & ~test, test)


def test_a_wide_file_becomes_a_model_that_explains_its_own_rows(ime, tmp_path):
    X, y, _ = make_cohort(1200, noise=110)
    X.round(2).assign(relapse=y.astype(int)).to_csv(tmp_path / "wide.csv", index=False)
    X.round(2).head(2).to_csv(tmp_path / "new.csv", index=False)
    trained = ime("train", tmp_path / "wide.csv", "--name=wide", "--outcome=relapse", "--select")
    assert trained.exit_code == 0, trained.output
    card = json.loads(ime("card", "wide", "--format=json").stdout)
    assert card["features"] == ["gene7", "site", "grade"]
    assert card["measured_on"] == "held_out"
    explained = json.loads(
        ime("explain", tmp_path / "new.csv", "--model=wide", "--format=json").stdout
    )
    assert list(explained["patients"][0]["values"]) == card["features"]
