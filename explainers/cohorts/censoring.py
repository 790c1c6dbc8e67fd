"""Weights that let patients with a known outcome stand for those lost to follow-up."""

import numpy as np
from numpy.typing import NDArray


def censoring_weights(
    times: NDArray[np.float64], settled: NDArray[np.bool_], horizon: float
) -> NDArray[np.float64]:
    """One over the Kaplan-Meier probability of still being followed; 0 for the unsettled.

    At tied times events come first, so the weighted event rate is exactly the Kaplan-Meier
    estimate at the horizon, or with a competing event the Aalen-Johansen estimate.
    """
    times = np.minimum(times, horizon)
    loss_times, losses = np.unique(times[~settled], return_counts=True)
    followed_longer = len(times) - np.searchsorted(np.sort(times), loss_times, side="right")
    staying = np.concatenate([[1.0], np.cumprod(followed_longer / (followed_longer + losses))])
    followed = staying[np.searchsorted(loss_times, times, side="left")]
    weights: NDArray[np.float64] = settled / followed
    return weights
