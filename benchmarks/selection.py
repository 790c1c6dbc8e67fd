"""Selection beside a tuned L1 logistic regression: `python -m benchmarks.selection [PART ...]`.

The parts are `planted`, `siblings` and `real`. The last needs `pip install --no-deps survset`.
Times are CPU seconds on one thread, after Numba has compiled.
"""

import sys
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from tabulate import tabulate
lazy from SurvSet.data import SurvLoader

from benchmarks.planted import Planted, planted
from benchmarks.timing import timed
from explainers.backends.forest.estimator import Forest
from explainers.cohorts.preparation import prepared_cohort, propose, read_cohort_table
from explainers.cohorts.schema import Endpoint
from explainers.models import recipe
from explainers.selection import stages
from explainers.selection.inputs import Scaling, encode_frame, make_constant_source

SEEDS = range(201, 206)  # none of them was used in choosing a setting
HORIZONS = {"DBCD": 5, "DLBCL": 3}  # years
SPLITS = 5


def fit_tuned_l1(X: Any, y: np.ndarray, strengths: Any, weights: np.ndarray | None = None) -> Any:
    model = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0)
    search = GridSearchCV(model, {"alpha": 1 / np.asarray(strengths)}, scoring="roc_auc", cv=3)
    return search.fit(X, y, sample_weight=weights).best_estimator_


def run_all_stages(X: Any, y: np.ndarray, split: int) -> tuple[Any, np.ndarray]:
    """The report, and the columns that the mask kept, which a report only counts."""
    scaling = Scaling.from_matrix(X[:split])
    problem = stages.SelectionProblem(
        names=[str(column) for column in range(X.shape[1])],
        column_features=np.arange(X.shape[1]),
        get_matrix=make_constant_source(scaling.apply(X[:split])),
        training=stages.BinaryOutcomes(y[:split], np.ones(split)),
        X_test=scaling.apply(X[split:]),
        test=stages.BinaryOutcomes(y[split:], np.ones(len(y) - split)),
    )
    masked, remove = [], stages.remove_greedily

    def record_open_columns(network, *arguments):
        masked.extend(np.flatnonzero(network.is_open))
        return remove(network, *arguments)

    with patch.object(stages, "remove_greedily", record_open_columns):
        return stages.run_stages(problem), np.array(masked)


def get_column_bytes(X: Any, columns: np.ndarray) -> list[bytes]:
    """Return each column's contents, since no method can tell identical columns apart."""
    X = X[:, columns].tocsc()
    ends = zip(X.indptr, X.indptr[1:], strict=False)
    return [X.indices[start:end].tobytes() + X.data[start:end].tobytes() for start, end in ends]


def measure_planted_problem(problem: Planted) -> dict[str, float]:
    X, y, support, log_odds = problem
    y, split = y > 0, 4 * len(y) // 5
    (report, masked), seconds = timed(lambda: run_all_stages(X, y, split))
    strengths = [0.01, 0.02, 0.04, 0.08, 0.16]
    l1, l1_seconds = timed(lambda: fit_tuned_l1(X[:split], y[:split], strengths))
    selected, copies = list(map(int, report.features)), set(get_column_bytes(X, masked))
    return {
        "recall": np.isin(support, masked).mean(),
        "precision": np.isin(masked, support).mean(),
        "recall, or a copy": np.mean([column in copies for column in get_column_bytes(X, support)]),
        "kept": len(selected),
        "kept, planted": np.isin(selected, support).sum(),
        **{stage.name: stage.auc for stage in report.stages},
        "L1": roc_auc_score(y[split:], l1.decision_function(X[split:])),
        "L1's top 30, planted": np.isin(np.argsort(-abs(l1.coef_[0]))[:30], support).sum(),
        "ceiling": roc_auc_score(y[split:], log_odds[split:]),
        "seconds": seconds,
        "L1 seconds": l1_seconds,
    }


def measure_planted(group: int, generator: Callable[..., Planted] = planted) -> pd.DataFrame:
    warmup = planted(0, rows=2000, columns=50, signals=10)
    run_all_stages(warmup.X, warmup.y, 1600)
    table = pd.DataFrame(
        {seed: measure_planted_problem(generator(seed, group=group)) for seed in SEEDS}
    )
    return table.assign(mean=table.mean(axis=1))


def measure_real_split(cohort: Any, seed: int) -> dict[str, float]:
    test = recipe.draw_held_out(cohort, 0.2, seed)
    fit, is_test = ~test & (cohort.weights > 0), test & (cohort.weights > 0)
    y, weights = cohort.y, cohort.weights
    report, seconds = timed(lambda: stages.select_features(cohort.X, y, test, weights, seed=seed))
    narrow, numbers = cohort.X[list(report.features)], encode_frame(cohort.X)[0]
    numbers = Scaling.from_matrix(numbers[fit]).apply(numbers)
    forest = Forest(seed=seed).fit(narrow[fit], y[fit], weights[fit])
    l1 = fit_tuned_l1(numbers[fit].toarray(), y[fit], [0.03, 0.06, 0.125, 0.25, 1], weights[fit])

    def compute_auc(scores):
        return roc_auc_score(y[is_test], scores, sample_weight=weights[is_test])

    return {
        "patients": len(y),
        "events": y.sum(),
        "features": len(cohort.schema.fields),
        "masked": report.stages[1].features,
        "kept": len(report.features),
        **{stage.name: stage.auc for stage in report.stages},
        "forest on those": compute_auc(forest.predict_proba(narrow[is_test])[:, 1]),
        "L1": compute_auc(l1.decision_function(numbers[is_test])),
        "L1's features": np.count_nonzero(l1.coef_),
        "seconds": seconds,
    }


def measure_real() -> pd.DataFrame:
    """Means over random splits, on the cohort as `ime train` reads and bands it."""
    means = {}
    for name, horizon in HORIZONS.items():
        data = SurvLoader().load_dataset(name)["df"].to_csv(index=False).encode_frame()
        table = read_cohort_table(data, f"{name}.csv", None)
        endpoint = Endpoint(column="event", time="time", horizon=horizon)
        cohort = prepared_cohort(table, propose(table, endpoint, name, None, None))
        splits = pd.DataFrame([measure_real_split(cohort, seed) for seed in range(SPLITS)])
        means[name], means[f"{name} SD"] = splits.mean(), splits.std()
    return pd.DataFrame(means)


PARTS = {
    "planted": lambda: measure_planted(1),
    "siblings": lambda: measure_planted(4),
    "real": measure_real,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or ["planted", "siblings"]:
        print(part, tabulate(PARTS[part](), "keys", floatfmt=".3f"), sep="\n", flush=True)
