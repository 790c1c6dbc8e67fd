"""Agreement between raters on nominal categories, with any ratings missing.

Missing ratings are treated as in Gwet's irrCAC package. Each coefficient is a function of a few
sums over subjects, so a bootstrap has only to reweight those sums.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Coefficients(NamedTuple):
    """NaN where undefined: no subject has two ratings, or chance alone would agree fully."""

    raw: Floats
    ac1: Floats
    kappa: Floats
    alpha: Floats


def subject_terms(counts: Floats) -> Floats:
    """Each subject's part of the sums, from (subjects, categories) counts of raters."""
    raters = counts.sum(axis=1)
    paired = raters >= 2
    agreeing = (counts * (counts - 1)).sum(axis=1) / np.maximum(raters - 1, 1)
    return np.column_stack(
        [
            paired,
            agreeing / np.maximum(raters, 1),
            agreeing,
            counts / np.maximum(raters, 1)[:, None],
            counts * paired[:, None],
        ]
    )


def coefficients(sums: Floats) -> Coefficients:
    """From `subject_terms` summed over subjects; further axes, such as draws, are kept."""
    paired, agreeing_share, agreeing = sums[:3]
    shares, pairable = np.split(sums[3:], 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        raw = agreeing_share / paired
        same_by_chance = ((shares / shares.sum(axis=0)) ** 2).sum(axis=0)
        ratings = pairable.sum(axis=0)
        alpha_chance = (pairable * (pairable - 1)).sum(axis=0) / (ratings * (ratings - 1))
        return Coefficients(
            raw=raw,
            ac1=_beyond_chance(raw, (1 - same_by_chance) / (len(shares) - 1)),
            kappa=_beyond_chance(raw, same_by_chance),
            alpha=_beyond_chance(agreeing / ratings, alpha_chance),
        )


def _beyond_chance(observed: Floats, chance: Floats) -> Floats:
    return np.where(chance < 1, (observed - chance) / (1 - chance), np.nan)
