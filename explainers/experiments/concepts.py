"""The paper's artificial data sets (section 3.1), and MONK-1.

Each has an ideal classifier: the true probability of class 1 given any subset of the values.
"""

import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from explainers.errors import Refusal
from explainers.ime.coalitions import Floats, Masks

ROW_COUNT = 1000  # in each of the training and test samples
TARGET = 1  # the class that is explained
BINARY = (0, 1)


@dataclass(frozen=True, eq=False)
class ConceptSample:
    X: pd.DataFrame
    y: NDArray[np.int64]


class SyntheticConcept(ABC):
    name: str
    rule: str
    features: tuple[str, ...]  # I for important and R for random, as in the paper's figures
    levels: tuple[tuple[int, ...], ...] | None = None  # None: uniform on [0, 1)

    @abstractmethod
    def predict_ideal(self, X: Floats, known: Masks) -> Floats | float:
        """The probability of class 1 for each row, given only the known columns."""

    def samples(self, seed: int = 0) -> tuple[ConceptSample, ConceptSample]:
        """Return the training sample and the test sample, of ROW_COUNT rows each."""
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        return self.draw_sample(rng, ROW_COUNT), self.draw_sample(rng, ROW_COUNT)

    def draw_sample(self, rng: Generator, rows: int) -> ConceptSample:
        X, y = self._draw_rows(rng, rows)
        return ConceptSample(self.build_frame(X), y.astype(np.int64))

    def build_frame(self, rows: ArrayLike) -> pd.DataFrame:
        table = pd.DataFrame(np.asarray(rows, dtype=float), columns=list(self.features))
        if self.levels is None:
            return table
        dtypes = [pd.CategoricalDtype(list(levels)) for levels in self.levels]
        return table.astype(int).astype(dict(zip(self.features, dtypes, strict=True)))

    def _draw_rows(self, rng: Generator, rows: int) -> tuple[Floats, NDArray[Any]]:
        X = self._draw_uniform_rows(rng, rows)
        return X, rng.random(rows) < self.predict_ideal(X, np.ones(len(self.features), dtype=bool))

    def _draw_uniform_rows(self, rng: Generator, rows: int) -> Floats:
        if self.levels is None:
            return rng.random((rows, len(self.features)))
        return np.column_stack([rng.choice(levels, rows) for levels in self.levels]).astype(float)


class CondIndConcept(SyntheticConcept):
    name = "condInd"
    rule = "I1 to I4 equal the class 90%, 80%, 70% and 60% of the time, each independently."
    features = ("I1", "I2", "I3", "I4", "R1", "R2", "R3", "R4")
    levels = (BINARY,) * 8
    agreement = np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.5, 0.5, 0.5])

    def predict_ideal(self, X: Floats, known: Masks) -> Floats:
        log_odds = (2 * X - 1) @ (known * np.log(self.agreement / (1 - self.agreement)))
        return np.asarray(1 / (1 + np.exp(-log_odds)))

    def _draw_rows(self, rng: Generator, rows: int) -> tuple[Floats, NDArray[Any]]:
        y = rng.integers(2, size=(rows, 1))
        agrees = rng.random((rows, len(self.features))) < self.agreement
        return np.where(agrees, y, 1 - y).astype(float), y[:, 0]


class XorConcept(SyntheticConcept):
    name = "xor"
    rule = "Class 1 when an odd number of I1, I2 and I3 are 1; a tenth of the classes are flipped."
    features = ("I1", "I2", "I3", "R1", "R2", "R3")
    levels = (BINARY,) * 6

    def predict_ideal(self, X: Floats, known: Masks) -> Floats | float:
        return np.where(X[:, :3].sum(axis=1) % 2, 0.9, 0.1) if known[:3].all() else 1 / 2


class GroupConcept(SyntheticConcept):
    name = "group"
    rule = "Nine clusters in I1 and I2; each row and column holds one of each of three classes."
    features = ("I1", "I2", "R1", "R2")
    cluster_std = 0.05

    def predict_ideal(self, X: Floats, known: Masks) -> Floats | float:
        return 1.0 * (_sum_grid_indices(X, 3) % 3 == TARGET) if known[:2].all() else 1 / 3

    def _draw_rows(self, rng: Generator, rows: int) -> tuple[Floats, NDArray[Any]]:
        X = self._draw_uniform_rows(rng, rows)
        centres = (rng.integers(3, size=(rows, 2)) + 0.5) / 3
        # Clip at three standard deviations, inside the cluster's grid cell, so classes never
        # overlap.
        X[:, :2] = centres + self.cluster_std * rng.standard_normal((rows, 2)).clip(-3, 3)
        return X, _sum_grid_indices(X, 3) % 3


class CrossConcept(SyntheticConcept):
    name = "cross"
    rule = "Class 1 when I1 and I2 lie on the same side of 0.5."
    features = ("I1", "I2", "R1", "R2")

    def predict_ideal(self, X: Floats, known: Masks) -> Floats | float:
        return (
            np.where((X[:, 0] - 0.5) * (X[:, 1] - 0.5) > 0, 1.0, 0.0) if known[:2].all() else 1 / 2
        )


class ChessConcept(SyntheticConcept):
    name = "chess"
    rule = "Class 1 when I1 and I2 point to a black square of a 4 × 4 chessboard."
    features = ("I1", "I2", "R1", "R2")

    def predict_ideal(self, X: Floats, known: Masks) -> Floats | float:
        return 1.0 * (_sum_grid_indices(X, 4) % 2 == 0) if known[:2].all() else 1 / 2


class SphereConcept(SyntheticConcept):
    name = "sphere"
    rule = "Class 1 when I1, I2 and I3 lie inside the sphere that just fits the unit cube."
    features = ("I1", "I2", "I3", "R1", "R2")

    def predict_ideal(self, X: Floats, known: Masks) -> Floats | float:
        """Appendix B: the fraction of the cube, square, line or point inside the sphere."""
        squared_radius = 1 - (2 * X[:, :3] - 1) ** 2 @ known[:3]
        fractions = (
            np.pi / 6,
            np.pi / 4 * squared_radius,
            np.sqrt(squared_radius.clip(0)),
            1.0 * (squared_radius >= 0),
        )
        return np.asarray(fractions[known[:3].sum()])


class DisjunctConcept(SyntheticConcept):
    name = "disjunct"
    rule = "Class 1 when any of I1, I2 and I3 is 1."
    features = ("I1", "I2", "I3", "R1", "R2")
    levels = (BINARY,) * 5

    def predict_ideal(self, X: Floats, known: Masks) -> Floats:
        return np.asarray(1 - np.where(known, 1 - X, 1 / 2)[:, :3].prod(axis=1))


class RandomConcept(SyntheticConcept):
    name = "random"
    rule = "The class is the toss of a coin, whatever the values."
    features = ("R1", "R2", "R3", "R4")

    def predict_ideal(self, X: Floats, known: Masks) -> float:
        return 1 / 2


class Monk1Concept(SyntheticConcept):
    name = "monk1"
    rule = "Class 1 when A1 equals A2, or A5 is 1."
    features = ("A1", "A2", "A3", "A4", "A5", "A6")
    levels = ((1, 2, 3), (1, 2, 3), (1, 2), (1, 2, 3), (1, 2, 3, 4), (1, 2))

    def predict_ideal(self, X: Floats, known: Masks) -> Floats | float:
        unequal = X[:, 0] != X[:, 1] if known[:2].all() else 2 / 3
        not_one = X[:, 4] != 1 if known[4] else 3 / 4
        return np.asarray(1.0 - unequal * not_one)


def _sum_grid_indices(X: Floats, grid_size: int) -> Floats:
    """Return the row index plus the column index of the first two coordinates on a square grid."""
    return np.asarray(np.minimum(np.floor(grid_size * X[:, :2]), grid_size - 1).sum(axis=1))


CONCEPTS: dict[str, SyntheticConcept] = {
    concept_class.name: concept_class()
    for concept_class in (
        CondIndConcept,
        XorConcept,
        GroupConcept,
        CrossConcept,
        ChessConcept,
        SphereConcept,
        DisjunctConcept,
        RandomConcept,
        Monk1Concept,
    )
}


def get_concept(name: str) -> SyntheticConcept:
    """Look up a concept, ignoring case and hyphens, so that "MONK-1" finds monk1."""
    for concept in CONCEPTS.values():
        if concept.name.lower() == name.strip().lower().replace("-", ""):
            return concept
    raise Refusal(f"There is no data set named {name!r}. Choose from {', '.join(CONCEPTS)}.")
