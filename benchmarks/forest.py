"""The forest beside scikit-learn's refits, in CPU time: `python -m benchmarks.forest [PART ...]`.

The parts are refits, ranges and wide, which run by default, and learners, sampling and coverage.
LightGBM and shap are measured too if they are installed.

synthetic-cohort.csv is simulated. It has the shape of the paper's oncology data: 949 rows, and
13 features whose levels are numbered from 0.
"""

import pickle
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate
lazy import shapiq
lazy from lightgbm import LGBMClassifier
lazy from shap import TreeExplainer
lazy from sklearn.datasets import load_breast_cancer
lazy from sklearn.ensemble import RandomForestClassifier

from benchmarks.timing import timed
from explainers import Explainer, Forest
from explainers.backends.forest.trainer import ForestTrainer
from explainers.backends.training_data import TrainingData
from explainers.ime.coalitions import count_subsets, enumerate_subsets, find_masks
from explainers.learners import LEARNERS, make_learner
from explainers.progress import ignore_progress

COHORT = pd.read_csv(Path(__file__).with_name("synthetic-cohort.csv"))
FEATURES, OUTCOME = COHORT.drop(columns="recurrence"), COHORT["recurrence"]
X, Y, PATIENTS = FEATURES[:849], OUTCOME[:849], FEATURES[849:]
SUBSETS = 2**13 - 1
Measurements = Iterator[tuple[str, float, float | None]]  # label, our value, the peer's value


def time_one_patient(explainer: Explainer, patients: Any, clock: Any = time.process_time) -> float:
    """The median over different patients, each with its interactions of pairs."""
    rows = [patients[index : index + 1] for index in range(21)]
    return np.median(
        [timed(lambda r=row: explainer.explain(r)[0].terms(2), clock)[1] for row in rows]
    )


def measure_directory_megabytes(directory: str) -> float:
    return sum(file.stat().st_size for file in Path(directory).iterdir()) / 1e6


def measure_refit_costs(forest: Any, sample: int = 40) -> np.ndarray:
    """Fit, one patient and megabytes, scaled up from a random sample of the subsets."""
    costs = []
    for subset in np.random.default_rng(0).integers(1, SUBSETS + 1, sample):
        columns = [feature for feature in range(13) if subset >> feature & 1]
        rows, patient = X.to_numpy()[:, columns], PATIENTS.to_numpy()[:1, columns]
        _, fit = timed(lambda f=forest, r=rows: f.fit(r, Y))
        _, predict = timed(lambda f=forest, p=patient: f.predict_proba(p))
        costs.append((fit, predict, len(pickle.dumps(forest)) / 1e6))
    return np.mean(costs, axis=0) * SUBSETS


def time_fit_wall_clock(threads: int) -> float:
    return timed(lambda: Explainer(Forest(), n_jobs=threads).fit(X, Y), time.perf_counter)[1]


def measure_refits() -> Measurements:
    """8,191 forests of 100 trees with leaves of 10, on 849 rows, without ranges."""

    peer = RandomForestClassifier(100, min_samples_leaf=10, random_state=0)
    peer_fit, peer_patient, peer_megabytes = measure_refit_costs(peer)
    explainer, fit = timed(lambda: Explainer(Forest(), n_jobs=1).fit(X, Y))
    patient = time_one_patient(explainer, PATIENTS)
    _, hundred_seconds = timed(lambda: explainer.explain(PATIENTS))
    with tempfile.TemporaryDirectory() as directory:
        explainer.save(directory)
        megabytes = measure_directory_megabytes(directory)
    speedups = [time_fit_wall_clock(threads=1) / time_fit_wall_clock(threads=2) for _ in range(5)]
    yield "Fit, s", fit, peer_fit
    yield "One patient, ms", 1e3 * patient, 1e3 * peer_patient
    yield "100 patients, ms each", 1e3 * hundred_seconds / 100, None
    yield "Memory, MB", megabytes, peer_megabytes
    yield "Fit on two threads, times faster by the clock", np.median(speedups), None
    if find_spec("lightgbm"):
        bagged = {"subsample": 0.632, "subsample_freq": 1, "feature_fraction_bynode": 0.3}
        lightgbm_model = LGBMClassifier(
            boosting_type="rf", num_leaves=255, min_child_samples=10, n_jobs=1, verbose=-1, **bagged
        )
        lightgbm_fit, lightgbm_patient, _ = measure_refit_costs(lightgbm_model)
        yield "Fit beside LightGBM, s", fit, lightgbm_fit
        yield "One patient beside LightGBM, ms", 1e3 * patient, 1e3 * lightgbm_patient
    if find_spec("shap"):
        pairs = TreeExplainer(peer.fit(X, Y)).shap_interaction_values
        values = [
            timed(lambda index=index: pairs(PATIENTS[index : index + 1]))[1] for index in range(21)
        ]
        yield "One patient beside TreeSHAP with pairs, ms", 1e3 * patient, 1e3 * np.median(values)


def measure_ranges() -> Measurements:
    """With ranges, as the dashboard's models are: 7 features on 2,982 rows, and the 13 on 849."""
    rows = COHORT.sample(2982, replace=True, random_state=0)
    narrow = rows[["age", "menop", "stage", "LVI", "nLymph", "PgR", "maxNode"]], rows["recurrence"]
    for cohort, outcomes in (narrow, (X, Y)):
        name = f"{cohort.shape[1]} features"
        explainer, fit = timed(
            lambda c=cohort, o=outcomes: Explainer(Forest(), ranges=True).fit(c, o)
        )
        with tempfile.TemporaryDirectory() as directory:
            explainer.save(directory)
            explainer, load = timed(lambda f=directory: Explainer.load(f, Forest()))
            yield f"{name}: fit, s", fit, None
            yield f"{name}: size, MB", measure_directory_megabytes(directory), None
            yield f"{name}: load, ms", 1e3 * load, None
            yield f"{name}: one patient, ms", 1e3 * time_one_patient(explainer, PATIENTS), None
            wall_seconds = time_one_patient(explainer, PATIENTS, time.perf_counter)
            yield f"{name}: one patient by the clock, ms", 1e3 * wall_seconds, None
            group = explainer.against(cohort)
            yield f"{name}: against the cohort, ms", 1e3 * time_one_patient(group, PATIENTS), None
            count = 10_000 if cohort.shape[1] == 7 else 512
            batch = cohort.sample(count, replace=count > len(cohort), random_state=0)
            _, seconds = timed(lambda e=explainer, m=batch: e.explain(m))
            yield f"{name}: {count:,} patients, s", seconds, None


def measure_wide() -> Measurements:
    """Sampled IME on scikit-learn's breast cancer table, which has 30 features."""

    rows, outcomes = load_breast_cancer(return_X_y=True)
    explainer, fit = timed(lambda: Explainer(Forest()).fit(rows, outcomes))
    yield "Fit, s", fit, None
    yield "One patient, ms", 1e3 * time_one_patient(explainer, rows), None


def measure_learners() -> Measurements:
    """The scikit-learn learners on the 13 features, scaled up from about 260 of the subsets."""
    bands = FEATURES.apply(lambda column: pd.Categorical(column, ordered=True))
    for name in [name for name in LEARNERS if name != "forest"]:
        explainer = Explainer(make_learner(name), budget=168, n_jobs=1)
        _, fit = timed(lambda e=explainer: e.fit(bands[:849], Y))
        scale = SUBSETS / explainer.subsets
        yield f"{name}: fit, s", scale * fit, None
        yield f"{name}: one patient, s", scale * time_one_patient(explainer, bands[849:]), None


def measure_sampling() -> Measurements:
    """RMS error against exact IME with 1,024 subsets in all, over 20 patients and 3 seeds."""
    training, masks, patients = (
        TrainingData.from_table(X, Y),
        enumerate_subsets(13, 13),
        PATIENTS[:20],
    )
    peers = {"KernelSHAP": {}, "SVARM": {}, "LeverageSHAP": {}, "OddSHAP": {}}
    peers |= {"PolySHAP": {"max_order": 3}, "RegressionMSR": {"index": "SV"}}
    peers |= {"ProxySHAP": {"index": "SV", "max_order": 1}}
    errors = {
        name: []
        for name in ["ours", *peers]
        if name == "ours" or hasattr(shapiq.approximator, name)
    }
    for seed in range(3):
        exact = Explainer(Forest(), seed=seed).fit(X, Y).explain(patients)
        sampled = Explainer(Forest(), budget=1024 - count_subsets(13, 2), seed=seed).fit(X, Y)
        errors["ours"].extend(sampled.explain(patients).contributions - exact.contributions)
        submodels = ForestTrainer(training, 100, 10, seed, n_jobs=-1).fit(
            masks, False, ignore_progress
        )
        differences = (
            submodels.predict(patients.to_numpy(float), slice(None), target=1)[0] - exact.prior
        )
        differences[:, 0] = 0
        for name, row in product(list(errors)[1:], range(len(patients))):
            approximator_class = getattr(shapiq.approximator, name)
            pairing = {"pairing_trick": True} if name in ("KernelSHAP", "PolySHAP") else {}
            peer = approximator_class(n=13, random_state=100 * seed + row, **pairing, **peers[name])
            values = peer.approximate(
                1024, lambda coalitions, g=differences[row]: g[find_masks(coalitions > 0, masks)]
            )
            errors[name].append(
                [values[(index,)] for index in range(13)] - exact.contributions[row]
            )

    rms = {name: np.sqrt(np.mean(np.square(values))) for name, values in errors.items()}
    for name in list(errors)[1:]:
        yield f"Beside shapiq {version('shapiq')}'s {name}", rms["ours"], rms[name]


def measure_coverage() -> Measurements:
    """How often a 90% range covers the mean over other cohorts, in 100 of 849 simulated rows."""

    def simulate(seed: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(seed)
        x = rng.integers(0, [4, 3, 2, 2, 5, 2, 3], (count, 7))
        odds = np.exp(0.6 * x[:, 0] + 0.3 * x[:, 1] * x[:, 2] + 0.4 * x[:, 3] - 0.1 * x[:, 4] - 2)
        return x, rng.random(count) < odds / (1 + odds)

    patients, ranges_by_name = simulate(999, 40)[0], defaultdict(list)
    for seed in range(100, 200):
        batch = (
            Explainer(Forest(), ranges=True, seed=seed).fit(*simulate(seed, 849)).explain(patients)
        )
        ranges_by_name["Risk"].append(batch.prediction_ranges)
        ranges_by_name["Contributions"].append(batch.ranges)
        ranges_by_name["Alone"].append(batch.alone_ranges)
        terms = [term for row in batch for term in sorted(row.terms())]
        for name, order in (("Pairs", 2), ("Triples", 3)):
            ranges_by_name[name].append(
                [term.range for term in terms if len(term.features) == order]
            )
    for name, bounds in ranges_by_name.items():
        low, high = np.moveaxis(np.array(bounds), -1, 0)
        centres = (low + high) / 2
        others = (centres.sum(axis=0) - centres) / (len(centres) - 1)
        yield name, np.mean((low <= others) & (others <= high)), None


if __name__ == "__main__":
    parts = {
        "refits": measure_refits,
        "ranges": measure_ranges,
        "wide": measure_wide,
        "learners": measure_learners,
        "sampling": measure_sampling,
        "coverage": measure_coverage,
    }
    warmup = Explainer(Forest(4)).fit(X.iloc[:, :5], Y)
    warmup.explain(X[:1])
    warmup.explain(X)
    warmup.against(X).explain(X[:1])
    for name in sys.argv[1:] or ["refits", "ranges", "wide"]:
        results = [(label, ours, peer, peer and peer / ours) for label, ours, peer in parts[name]()]
        print(f"\n{parts[name].__doc__}")
        print(tabulate(results, ["", "Ours", "Peer", "Times better"], floatfmt=",.4g"), flush=True)
