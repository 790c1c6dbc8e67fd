"""The example in Theorem 2.6 of the sound explanation paper: a ranking depends on the baseline."""

import numpy as np
from numpy.typing import NDArray

from explainers.ime.coalitions import Floats
from explainers.ime.designs import build_exact_design

Point = tuple[int, int]

INPUT = (1, 0)
BASELINES = ((-1, -1), (1, 1))


def evaluate_model(points: NDArray[np.int64]) -> NDArray[np.int64]:
    """F = x1 - x2."""
    return points[:, 0] - points[:, 1]


def compute_contributions(baseline: Point) -> Floats:
    """IME by perturbation, with the baseline as the only background row."""
    design = build_exact_design(len(INPUT))
    return np.asarray(evaluate_model(np.where(design.masks, INPUT, baseline)) @ design.weights)
