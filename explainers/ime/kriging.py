"""Contributions from a sample of cuts, by generalised least squares.

A cut is a bipartition of the features, and its difference is the prediction from one part minus
that from the other. Contributions depend only on these differences. They are fitted by an additive
model whose residuals are correlated between similar cuts, and the estimate is the contribution
under that fit (universal kriging). Pairwise interactions cancel in every difference, so a model
with no higher-order ones is explained exactly.
"""

import numpy as np

from explainers.ime.coalitions import Floats, Masks
from explainers.ime.designs import compute_shapley_weights, compute_signed_weights

# Tuned on forests and naive Bayes with 11 to 100 features. The error is insensitive to both.
DECAY = 3.0  # cuts that differ in one of n features have a correlation of 1 - DECAY / n
NUGGET = 0.04  # each sub-model's independent variance, relative to the correlated variance


def fit_kriging(cuts: Masks) -> tuple[Floats, Floats]:
    """Return linear maps from the cuts' differences to contributions and leave-one-out residuals.

    The fit interpolates every difference. So if `cuts` includes the full set, the contributions sum
    to the prediction minus the prior.
    """
    n_cuts, n_features = cuts.shape
    signs = np.where(cuts, 1.0, -1.0)
    correlation = 1 - DECAY / n_features
    correlations = correlation ** np.arange(n_features + 1)
    correlations[0] += NUGGET
    distances = ((n_features - signs @ signs.T) / 2).astype(np.intp)
    covariances = (correlations - correlations[::-1])[distances]
    size_weights = _compute_kernel_shapley_weights(
        n_features, correlation
    ) + NUGGET * compute_shapley_weights(n_features)

    system = np.block([[covariances, signs], [signs.T, np.zeros((n_features, n_features))]])
    inverse = np.linalg.inv(system)[:n_cuts]
    weights = inverse @ np.vstack([compute_signed_weights(cuts, size_weights), np.eye(n_features)])
    totals = weights.sum(axis=1, keepdims=True)
    weights -= (totals - totals.round()) / n_features  # each total is 0 or 1, up to rounding error
    return weights, inverse[:, :n_cuts] / np.diag(inverse)


def _compute_kernel_shapley_weights(n_features: int, correlation: float) -> Floats:
    """Return a feature's Shapley value in the correlation kernel, indexed by subset size.

    It is an integral along the diagonal of the unit hypercube (Owen 1972). The integrand is a
    polynomial, so Gauss-Legendre quadrature is exact.
    """
    points, quadrature_weights = np.polynomial.legendre.leggauss(n_features // 2 + 1)
    offsets = (1 - correlation) * (points + 1) / 2
    sizes = np.arange(n_features)[:, None]
    integrands = (correlation + offsets) ** sizes * (1 - offsets) ** (n_features - 1 - sizes)
    size_weights: Floats = (1 - correlation) * integrands @ quadrature_weights / 2
    return size_weights
