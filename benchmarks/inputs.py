"""Made-up files of any size, for timing only."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.settings import SAMPLE_DATA


def rotterdam_like(path: Path, rows: int, seed: int = 0) -> Path:
    """A third of the values come from other rows, so that most patients differ."""
    random = np.random.default_rng(seed)
    cohort = pd.read_csv(SAMPLE_DATA / "rotterdam" / "cohort.csv", dtype=str)
    drawn = cohort.sample(rows, replace=True, random_state=random, ignore_index=True)
    for name in drawn.columns[:7]:
        swapped = random.random(rows) < 1 / 3
        drawn.loc[swapped, name] = random.choice(cohort[name], swapped.sum())
    drawn.rename_axis("id").to_csv(path)
    return path


def thirteen_features(path: Path, rows: int) -> None:
    """Redrawing a fifth of the values makes most rows different, which is the slow case."""
    random = np.random.default_rng(0)
    cohort = pd.read_csv(Path(__file__).with_name("synthetic-cohort.csv"))
    drawn = cohort.sample(rows, replace=True, random_state=random)
    redrawn = drawn.mask(random.random(drawn.shape) < 0.2, random.permuted(drawn, axis=0))
    redrawn.to_csv(path, index=False)


def wide_cohort(columns: int, rows: int = 200) -> pd.DataFrame:
    """Like a table of gene expression, in which two genes matter."""
    random = np.random.default_rng(0)
    genes = random.normal(size=(rows, columns)).round(3)
    recurs = random.logistic(size=rows) < genes[:, 0] + genes[:, 1]
    return pd.DataFrame(genes).add_prefix("gene").assign(recur=recurs.astype(int))


def write_all(folder: Path) -> None:
    """What `benchmarks.commands` needs, each named by its size."""
    for rows in (1, 1_000, 3_000, 10_000, 30_000):
        rotterdam_like(folder / f"{rows}.csv", rows)
    thirteen_features(folder / "100000x13.csv", 100_000)
    for columns in (500, 5_000):
        wide_cohort(columns).to_csv(folder / f"200x{columns}.csv", index=False)


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
