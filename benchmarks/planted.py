"""A simulated sparse table in which it is known which columns matter."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

FILLED = 0.06
EVENT_RATE = 0.05


class Planted(NamedTuple):
    X: sparse.csr_array
    y: np.ndarray
    support: np.ndarray  # of each five: three straight effects, a U, and half of a product
    log_odds: np.ndarray


def planted(
    seed: int,
    rows: int = 50_000,
    columns: int = 2_000,
    signals: int = 30,
    group: int = 1,
    event_rate: float = EVENT_RATE,
) -> Planted:
    """Each `group` of neighbouring columns is filled in the same rows, like one code's features.

    Columns are flags, amounts or signed results. A linear model cannot see a U or a product.
    """
    rng = np.random.default_rng(seed)
    codes = columns // group
    straight, curved = 3 * signals // 5, signals // 5
    chosen = rng.permutation(codes)[:signals]
    support = group * chosen + rng.integers(group, size=signals)

    shares = rng.exponential(FILLED, codes).clip(0.002, 0.45)
    shares[chosen] = rng.uniform(0.05, 0.2, signals)
    shares[chosen[straight + curved :]] = 0.4
    styles = rng.choice(["flag", "amount", "result"], columns)
    styles[support[straight:]] = "result"
    draws = {
        "flag": np.ones,
        "amount": lambda count: rng.lognormal(-0.1, 0.45, count),
        "result": lambda count: rng.normal(size=count),
    }
    attendance = rng.uniform(0.4, 1.6, rows)
    cells = []
    for code, share in enumerate(shares):
        filled = np.flatnonzero(rng.random(rows) < share * attendance).astype(np.int32)
        for column in range(group * code, group * (code + 1)):
            values = draws[styles[column]](len(filled)).astype(np.float32)
            cells.append((values, filled, np.full_like(filled, column)))
    values, *places = map(np.concatenate, zip(*cells, strict=True))
    X = sparse.csr_array((values, tuple(places)), shape=(rows, columns))

    lines, curves, factors = np.split(X[:, support].toarray(), [straight, straight + curved], 1)
    slopes = rng.permutation(np.linspace(0.5, 1.1, straight)) * np.resize([1, 1, -1], straight)
    left, right = np.split(factors, 2, axis=1)
    score = lines @ slopes + (left * right).sum(axis=1)
    score += 1.2 * np.where(curves, np.abs(curves) - np.sqrt(2 / np.pi), 0).sum(axis=1)
    noisy = score + rng.logistic(size=rows)
    threshold = np.quantile(noisy, 1 - event_rate)
    return Planted(X, noisy > threshold, support, score - threshold)
