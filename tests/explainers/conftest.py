from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def cohort():
    """The benchmark's synthetic cohort."""
    table = pd.read_csv(Path(__file__).parents[2] / "benchmarks" / "synthetic-cohort.csv")
    return table.drop(columns="recurrence"), table["recurrence"]
