"""Processor time of what a user waits for around each bundled model.

Run it once beforehand, to compile the kernels.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from tabulate import tabulate

from benchmarks.timing import timed
from dashboard.settings import SAMPLE_DATA
from explainers.service import Service


def usual(work: Callable[[], object], repeats: int) -> float:
    return median(timed(work)[1] for _ in range(repeats))


def measure(folder: Path, name: str) -> dict[str, object]:
    _, building = timed(lambda: Service(folder, SAMPLE_DATA).model(name))
    service = Service(folder, SAMPLE_DATA)
    model, opening = timed(lambda: service.model(name))
    patient, file = model.held_out()[0], (SAMPLE_DATA / name / "cohort.csv").read_bytes()
    return {
        "Model": name,
        "Build, with its card": building,
        "Open": opening,
        "One patient": usual(lambda: service.explain(model, [patient]), 9),
        "Reference groups": usual(lambda: service.compare(model, patient), 3),
        "Validate": usual(lambda: service.validate(model, file, "cohort.csv"), 1),
        "MB on disk": round(sum(path.stat().st_size for path in model.folder.rglob("*")) / 1e6),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        names = [entry.name for entry in Service(Path(scratch), SAMPLE_DATA).models()]
        print(tabulate([measure(Path(scratch), name) for name in names], "keys", floatfmt=".4f"))
