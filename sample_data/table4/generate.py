"""Writes cohort.csv: 949 synthetic patients in the codes of the IME paper's Table 4.

The paper's patients are not public. Every share and effect here is made up to look plausible.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS = 949
SEED = 2009


def generate() -> pd.DataFrame:
    # Unlike a Generator, a RandomState gives the same numbers in every release of NumPy.
    random = np.random.RandomState(SEED)

    def noise(spread: float = 1.0) -> np.ndarray:
        return random.normal(0, spread, PATIENTS)

    def drawn(shares: dict[int, float]) -> np.ndarray:
        return random.choice(list(shares), PATIENTS, p=list(shares.values()))

    def sometimes(code: int, share: float, otherwise: np.ndarray) -> np.ndarray:
        return np.where(random.random_sample(PATIENTS) < share, code, otherwise)

    # Two hidden traits tie the findings together, as they are tied in real tumours.
    extent, aggression = noise(), noise()
    years = 56 + noise(12)
    nodes = np.digitize(0.8 * extent + noise(0.6), [-0.05, 0.7, 1.3])
    grade = 1 + np.digitize(0.7 * aggression + 0.2 * extent + noise(0.7), [-0.9, 0.35])
    receptors = -0.5 * aggression + (years - 56) / 50 + noise(0.8)
    ratio = 2 + np.digitize(nodes + noise(0.45), [1.0, 1.9])
    codes = {
        "menop": (years + noise(3) > 50).astype(int),
        "stage": 1 + np.digitize(0.6 * extent + 0.2 * aggression + noise(0.75), [-0.5, 1.1]),
        "grade": sometimes(9, 0.05, sometimes(4, 0.04, grade)),
        "histType": drawn({1: 0.78, 2: 0.13, 3: 0.09}),
        "PgR": sometimes(9, 0.06, (receptors + noise(0.7) > 0).astype(int)),
        "invasive": np.where(extent + noise() > 1.5, drawn({1: 0.4, 2: 0.3, 3: 0.15, 4: 0.15}), 0),
        "nLymph": nodes,
        "famHist": drawn({0: 0.5, 1: 0.1, 2: 0.08, 3: 0.04, 4: 0.05, 5: 0.15, 9: 0.08}),
        "LVI": (0.6 * extent + 0.3 * aggression + noise(0.8) > 0.85).astype(int),
        "ER": sometimes(9, 0.05, 1 + np.digitize(receptors, [-0.6, -0.25, 0.3])),
        "maxNode": 1 + np.digitize(0.5 * nodes + noise(0.8), [0.7, 1.4]),
        "posRatio": np.where(nodes == 0, 1, ratio),
        "age": 1 + np.digitize(years, [40, 50, 60, 70]),
    }
    log_odds = (
        -1.9
        + 0.6 * nodes
        + 0.3 * (codes["posRatio"] == 4)
        + 0.45 * (codes["stage"] - 1)
        + 0.4 * (grade - 1)
        + 0.45 * codes["LVI"]
        + 0.4 * (codes["invasive"] > 0)
        - 0.3 * receptors
        + 0.4 * (years < 40)
        + 0.4 * ((grade == 3) & (nodes >= 2))
    )
    recurs = random.logistic(size=PATIENTS) < log_odds
    return pd.DataFrame(codes | {"class": np.where(recurs, 1, 2)})


if __name__ == "__main__":
    with Path(__file__).with_name("cohort.csv").open("w", newline="") as file:
        file.write("# Synthetic patients, for demonstration\n")
        generate().to_csv(file, index=False, lineterminator="\n")
