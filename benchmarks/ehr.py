"""How the pipeline for health records grows: `python -m benchmarks.ehr [PATIENTS ...]`.

Each size runs in a new process, on synthetic events in Parquet. Times are CPU seconds.
"""

import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from benchmarks import timing
from explainers.cohorts.ehr.codes import PRESETS
from explainers.cohorts.ehr.design import Design
from explainers.cohorts.ehr.features import derive, features_of
from explainers.cohorts.ehr.files import read_events
from explainers.cohorts.ehr.synthetic import PLANTED, synthetic_events
from explainers.cohorts.ehr.timelines import Timelines
from explainers.cohorts.records import read_records
from explainers.models.health_records import COMMON_SHARE, select_from_events
from explainers.models.options import TrainingOptions
from explainers.service import Service

DISEASE, OPTIONS = PRESETS["pancreatic"], TrainingOptions(select=True)


def write(patients: int, file: Path) -> None:
    synthetic_events(patients).write_parquet(file)


def measure(file: Path) -> dict[str, float]:
    figures = {}

    def timed(step, work):
        result, figures[f"{step}, s"] = timing.timed(work)
        return result

    def peak(step):
        figures[f"peak after {step}, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    events = timed("read", lambda: read_events(file))
    timelines = timed("sort", lambda: Timelines.of(events.frame, DISEASE.codes))
    design = Design.of(timelines, OPTIONS.holdout, 0)
    cutoffs, cases = design.cutoffs(0), design.is_case
    features = features_of(timelines, design.patients[cases], cutoffs[cases], COMMON_SHARE)
    timed("one redraw", lambda: derive(timelines, design.patients, design.cutoffs(1), features))
    training = timed("selection", lambda: select_from_events(events, DISEASE, OPTIONS))
    peak("selection")
    service = Service(file.parent / "models", file.parent)
    model = timed("forest", lambda: service.make("ehr", training))
    peak("forest")
    patient = synthetic_events(1, seed=1).write_csv().encode()
    for _ in range(2):  # the second is as a running server sees it
        reading = timed("read one patient", lambda: read_records(patient, "a.csv", model.schema))
        timed("explain one patient", lambda r=reading: service.explain(model, r.records))
    sources = {rule.code or rule.kind for rule in model.schema.events.fields.values()}
    planted = {*PLANTED, "age", "sex"}
    return figures | {
        "events": len(events.frame),
        "planted factors found, of 9": len(sources & planted),
        "other codes": len(sources - planted),
        **{f"{stage.name}, features": stage.features for stage in training.selection.stages},
        **{f"{stage.name}, AUC": stage.auc for stage in training.selection.stages},
        "forest, AUC": model.card.validations[0].scores.auc.value,
    }


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


if __name__ == "__main__":
    results = {}
    for patients in map(int, sys.argv[1:] or [10_000, 100_000]):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "events.parquet"
            in_new_process(write, patients, file)
            results[patients] = in_new_process(measure, file)
    print(tabulate(pd.DataFrame(results), "keys", floatfmt=",.3f"))
