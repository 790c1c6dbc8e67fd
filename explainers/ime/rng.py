"""Random draws that depend on the seed and a stream id, never on the order of execution.

All derive from uniform variates. NumPy may change how its other distributions consume the bit
stream, and a saved model must draw the same samples in every later release.
"""

from enum import IntEnum
from numbers import Integral

import numpy as np

from explainers.errors import Refusal
from explainers.ime.coalitions import Floats, Indices


class RandomStream(IntEnum):
    BOOTSTRAP = 1
    HALF = 2
    SUBSETS = 3
    RESAMPLE = 4


def check_seed(seed: int) -> None:
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise Refusal(f"seed must be an integer from 0 to {2**32 - 1}, got {seed!r}.")


def draw_uniform(
    shape: int | tuple[int, int], seed: int, stream: RandomStream, *keys: int
) -> Floats:
    return np.random.default_rng([seed, stream, *keys]).random(shape)


def select_weighted(weights: Floats, points: Floats) -> Indices:
    """Map `points` in [0, 1) to row indices through the inverse CDF of `weights`."""
    cumulative_weights = np.cumsum(weights)
    rows: Indices = np.searchsorted(
        cumulative_weights[:-1], points * cumulative_weights[-1], side="right"
    )
    return rows


def resample_rows(weights: Floats, size: int, seed: int) -> Indices:
    """Draw `size` row indices in proportion to `weights`, by systematic (low-variance) sampling."""
    order = np.argsort(draw_uniform(len(weights), seed, RandomStream.RESAMPLE))
    points = (np.arange(size) + 0.5) / size
    return np.sort(order[select_weighted(weights[order], points)])
