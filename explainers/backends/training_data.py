"""The validated, encoded data on which every sub-model is fitted."""

import hashlib
import math
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from explainers.backends.archive import ArchiveReader, Arrays, CorruptArchiveError, Metadata
from explainers.backends.columns import ColumnEncoder, Table, TableEncoder, to_finite_floats
from explainers.errors import Refusal
from explainers.ime.coalitions import Floats, Indices
from explainers.ime.intervals import HALF_SAMPLE_COUNT
from explainers.ime.rng import RandomStream, draw_uniform


@dataclass(frozen=True, eq=False)
class TrainingData:
    encoder: TableEncoder
    rows: Floats
    labels: Indices  # indices into `classes`
    weights: Floats  # all above zero
    classes: NDArray[Any]

    @classmethod
    def from_table(
        cls, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> TrainingData:
        """Validate and encode the inputs. Rows of weight 0 are dropped, whatever their `y`."""
        encoder = TableEncoder.from_table(X)
        rows = encoder.encode(X)
        weights = validate_weights(sample_weight, len(rows))
        outcomes = np.asarray(y)
        if outcomes.dtype.names:
            raise Refusal(
                f"y is a structured array with the fields {outcomes.dtype.names}, as survival "
                "labels are, but only classes can be explained. Pass y as whether the event "
                "happened by a horizon, with censoring weights as sample_weight."
            )
        if outcomes.shape != (len(rows),):
            raise Refusal(f"y must have shape {(len(rows),)}, got {outcomes.shape}.")
        has_weight = weights > 0
        if (is_missing := pd.isna(outcomes) & has_weight).any():
            raise Refusal(f"Row {is_missing.argmax() + 1} has no outcome.")
        classes, labels = _encode_classes(outcomes[has_weight])
        return cls(encoder, rows[has_weight], labels, weights[has_weight], classes)

    @classmethod
    def from_background(
        cls, X: Table, classes: NDArray[Any], sample_weight: ArrayLike | None
    ) -> TrainingData:
        """Encode the background of a prefitted model. All labels are set to 0."""
        encoder = TableEncoder.from_table(X)
        rows = encoder.encode(X)
        weights = validate_weights(sample_weight, len(rows))
        has_weight = weights > 0
        return cls(
            encoder,
            rows[has_weight],
            np.zeros(has_weight.sum(), np.intp),
            weights[has_weight],
            classes,
        )

    @classmethod
    def deserialize(cls, archive: ArchiveReader) -> TrainingData:
        columns = tuple(
            ColumnEncoder(name, None if levels is None else tuple(levels), *other_fields)
            for name, levels, *other_fields in archive.metadata["columns"]
        )
        labels = archive.read_array("labels", "<i4").astype(np.intp)
        weights = archive.read_array("weights", "<f8")
        rows = archive.read_array("rows", "<f8").reshape(len(labels), len(columns))
        classes = np.array(archive.metadata["classes"])
        if not (
            0 <= labels.min() <= labels.max() < len(classes)
            and len(weights) == len(labels)
            and 0 < weights.min() <= weights.sum() < math.inf
        ):
            raise CorruptArchiveError("its training rows are malformed")
        encoder = TableEncoder(columns, archive.metadata["framed"])
        return cls(encoder, rows, labels, weights, classes)

    def serialize(self) -> tuple[Metadata, Arrays]:
        metadata = {
            "columns": [astuple(column) for column in self.encoder.columns],
            "framed": self.encoder.uses_dataframe,
            "classes": self.classes.tolist(),
        }
        return metadata, {
            "rows": self.rows.astype("<f8"),
            "labels": self.labels.astype("<i4"),
            "weights": self.weights.astype("<f8"),
        }

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def priors(self) -> Floats:
        totals = np.bincount(self.labels, self.weights, minlength=len(self.classes))
        priors: Floats = totals / totals.sum()
        return priors

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in (self.rows, self.labels, self.weights):
            digest.update(np.ascontiguousarray(array, dtype="<f8").data)
        return digest.hexdigest()[:16]

    def select_rows(self, indices: Indices) -> TrainingData:
        return replace(
            self,
            rows=self.rows[indices],
            labels=self.labels[indices],
            weights=self.weights[indices],
        )

    def draw_half_samples(self, seed: int) -> list[Indices]:
        """Return each half-sample's row indices. Half-samples vary about as much as new cohorts."""
        orders = (
            np.argsort(draw_uniform(len(self), seed, RandomStream.HALF, n))
            for n in range(HALF_SAMPLE_COUNT)
        )
        return [np.sort(order[: len(self) // 2]) for order in orders]


def _encode_classes(outcomes: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Return the sorted classes, and each outcome's index among them."""
    try:
        classes, labels = np.unique(outcomes, return_inverse=True)
    except TypeError:
        raise Refusal("y mixes text and numbers. Use one or the other.") from None
    if len(classes) < 2:
        raise Refusal("y has one class: every row has the same outcome.")
    if len(classes) > 2 and classes.dtype.kind == "f" and (classes != classes.round()).any():
        raise Refusal("y is continuous, but only classes can be explained. Discretise it.")
    return classes, labels


def validate_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    if not n_rows:
        raise Refusal("X has no rows.")
    provided_weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight)
    if provided_weights.shape != (n_rows,):
        raise Refusal(f"sample_weight must have shape {(n_rows,)}, got {provided_weights.shape}.")
    weights = to_finite_floats(provided_weights)
    if (is_invalid := np.isnan(weights) | (weights < 0)).any():
        raise Refusal(f"Row {is_invalid.argmax() + 1}: sample_weight must be a finite number >= 0.")
    if not weights.any():
        raise Refusal("sample_weight is zero for every row.")
    return weights
