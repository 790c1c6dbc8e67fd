import json

import numpy as np
import pytest

from dashboard.figures.quality import quality_figure
from explainers.experiments.concepts import CONCEPTS
from explainers.experiments.tables import QualityResult
from explainers.experiments.trial import run_trial


def cells(ime, table, *options):
    result = ime("reproduce", table, "--format", "json", *options)
    assert result.exit_code == 0
    return {(cell["dataset"], cell["learner"]): cell for cell in json.loads(result.stdout)}


@pytest.mark.parametrize(
    ("dataset", "learner", "brier", "distance"),
    [
        ("condInd", "bayes", 0.068, 0.029),
        ("xor", "bayes", 0.252, 0.233),
        ("xor", "tree", 0.090, 0.033),
        ("cross", "bayes", 0.248, 0.353),
        ("cross", "svm", 0.011, 0.033),
        ("sphere", "knn", 0.122, 0.220),
        ("random", "tree", 0.251, 0.000),
    ],
)
def test_table_3_comes_near_the_paper(ime, dataset, learner, brier, distance):
    found = cells(ime, "table3", "--datasets", dataset, "--learners", learner)[dataset, learner]
    assert found["brier"] == pytest.approx(brier, abs=0.03)
    assert found["distance"] == pytest.approx(distance, abs=0.05)
    assert (found["paper_brier"], found["paper_distance"]) == (brier, distance)


def test_of_three_classes_the_middle_one_is_explained():
    trial, (_, test) = run_trial(CONCEPTS["group"], "knn"), CONCEPTS["group"].samples()
    printed = np.where(test.y[:, None] == 1, [1 / 3, 1 / 3, 0, 0], [-1 / 6, -1 / 6, 0, 0])
    assert trial.distance == pytest.approx(
        np.linalg.norm(trial.ime_contributions - printed, axis=1).mean()
    )
    assert trial.distance < 0.124
    assert trial.brier < 0.03


def test_the_seed_decides_the_figures(ime):
    first, again, other = (
        cells(ime, "table3", "--datasets", "cross", "--learners", "knn", "--seed", seed)
        for seed in (5, 5, 6)
    )
    assert first == again != other


def test_the_table_marks_and_counts_the_cells_that_differ(ime):
    output = ime(
        "reproduce", "table3", "--datasets", "Cross, MONK-1", "--learners", "bayes,knn"
    ).stdout
    rows = {tuple(line.split()[:2]): line.split()[2:] for line in output.splitlines()}
    assert rows["cross", "bayes"][-1] == "0.353"
    assert rows["cross", "knn"][-2:] == ["0.341", "better"]
    assert len(rows["monk1", "bayes"]) == 2  # the paper has no figures for it
    assert "1 of 2. Better: 1. Worse: 0." in output
    assert QualityResult("xor", "tree", 0.1, 0.09, 0.09, 0.033).difference == "worse"


def test_fig_1_is_a_file_that_needs_no_network(ime, tmp_path):
    path = tmp_path / "fig1.html"
    found = cells(ime, "table3", "--datasets", "cross", "--learners", "bayes", "--figure", path)
    page = path.read_text(encoding="utf-8")
    assert str(found["cross", "bayes"]["distance"]) in page
    assert '"displayModeBar": false' in page
    assert "<script src" not in page


def test_fig_1_puts_each_cell_in_its_data_sets_panel():
    given = [
        QualityResult("xor", "tree", 0.1, 0.2, 0.3, 0.4),
        QualityResult("monk1", "tree", 0.5, 0.6, None, None),
    ]
    figure = quality_figure(given)
    assert [(mark["xaxis"], mark["x"], mark["y"]) for mark in figure["data"]] == [
        ("x", [0.1, 0.3], [0.2, 0.4]),
        ("x2", [0.5, None], [0.6, None]),
    ]
    headings = [(each["xref"], each["text"]) for each in figure["layout"]["annotations"]]
    assert headings == [("x domain", "<b>xor</b>"), ("x2 domain", "<b>monk1</b>")]


def test_table_6_sets_our_times_beside_those_of_2008(ime):
    options = "--datasets", "cross", "--learners", "bayes"
    found = cells(ime, "table6", *options)["cross", "bayes"]
    assert (found["paper_one"], found["paper_all"]) == (0.08, 0.12)
    assert 0 <= found["once_fitted"] <= found["one"]
    assert "2008 hardware" in ime("reproduce", "table6", *options).stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--datasets", "xor,cube"], "no data set named 'cube'"),
        (["--datasets", ","], "at least one"),
        (["--learners", "boosting"], "'boosting' is not one of"),
        (["--seed", "-1"], "--seed"),
        (["--figure", "fig1.png"], ".html file"),
        (["--figure", "no-such-folder/fig1.html"], "folder that exists"),
    ],
)
def test_a_mistake_is_refused_before_any_work(ime, options, cause):
    result = ime("reproduce", "table3", *options)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert result.stdout == ""
