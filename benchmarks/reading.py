"""CPU time to read patients and to prepare a cohort, beside pandas reading the same cells as text.

pandas only splits the cells; the reader also checks, bands and codes each of them.
"""

import io
import os
from collections.abc import Callable
from functools import partial

import pandas as pd

from benchmarks.inputs import wide_cohort
from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.preparation import prepared_cohort, propose, read_cohort_table
from explainers.cohorts.records import read_records
from explainers.cohorts.schema import Endpoint, load_schema
from explainers.spreadsheets import workbook_file

FOLDER = SAMPLE_DATA / "rotterdam"


def seconds(work: Callable[[], object], repeats: int) -> float:
    """Including the child process that opens a workbook."""
    start = sum(os.times()[:4])
    for _ in range(repeats):
        work()
    return (sum(os.times()[:4]) - start) / repeats


def report(name: str, data: bytes, ours: Callable[[bytes], object], repeats: int = 1) -> None:
    peer = partial(pd.read_excel, engine="openpyxl") if data.startswith(b"PK") else pd.read_csv
    theirs = seconds(lambda: peer(io.BytesIO(data), dtype=str), repeats)
    print(
        f"{name:42} {len(data) / 2**20:5.1f} MB  "
        f"ours {seconds(lambda: ours(data), repeats):7.4f} s  pandas {theirs:7.4f} s"
    )


def prepare(data: bytes) -> None:
    table = read_cohort_table(data, "cohort.csv")
    prepared_cohort(table, propose(table, Endpoint(column="recur"), "Benchmark"))


def main() -> None:
    schema, cohort = load_schema(FOLDER / "schema.toml"), pd.read_csv(FOLDER / "cohort.csv")

    def read(data: bytes) -> None:
        read_records(data, "patients", schema)

    def as_csv(frame: pd.DataFrame) -> bytes:
        return frame.to_csv(index=False).encode()

    patients = cohort.iloc[:, :7].sample(10_000, replace=True, random_state=0)
    sheet = [list(patients), *patients.to_numpy().tolist()]
    report("One patient, CSV", as_csv(patients[:1]), read, 200)
    report("10,000 patients, CSV", as_csv(patients), read, 5)
    report("10,000 patients, Excel", workbook_file({"Patients": sheet}), read)
    report("Cohort of 2,982 rows, inferred", as_csv(cohort), prepare, 5)
    report(
        "Cohort of 200,000 rows, inferred", as_csv(cohort.sample(200_000, replace=True)), prepare
    )
    for columns in (500, 5_000):
        report(f"Cohort of 200 by {columns:,}, inferred", as_csv(wide_cohort(columns)), prepare)


if __name__ == "__main__":
    main()
