"""Predicting with one scikit-learn sub-model per feature subset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explainers.backends.base import Background
from explainers.backends.sklearn.submodel import Submodel
from explainers.backends.training_data import TrainingData
from explainers.errors import Refusal
from explainers.ime.coalitions import (
    ALL,
    Floats,
    Indices,
    Masks,
    find_unique_rows,
    split_into_chunks,
)
from explainers.ime.intervals import Replicates


@dataclass(frozen=True, eq=False)
class ClassifierPredictor:
    """A `SubmodelSet` of scikit-learn classifiers."""

    masks: Masks
    training: TrainingData
    models: Sequence[Sequence[Submodel]]  # per mask: the model, then one per half-sample
    replicates: Replicates
    megabytes: float

    def predict(
        self, rows: Floats, subset_indices: Indices | slice, target: int, selection: slice = ALL
    ) -> Floats:
        selected_indices = np.arange(len(self.masks))[subset_indices]
        predictions = np.empty(
            (self.replicates.count_selected(selection), len(rows), len(selected_indices))
        )
        first_indices: Indices | slice = ALL
        inverse: Indices | slice = ALL
        for column, index in enumerate(selected_indices.tolist()):
            if len(rows) > 1:  # rows that are equal within the subset share one prediction
                first_indices, inverse = find_unique_rows(np.where(self.masks[index], rows, 0))
            for replicate, model in enumerate(self.models[index][selection]):
                probabilities = model.predict_probabilities(
                    self.training, rows[first_indices], target
                )
                predictions[replicate, :, column] = probabilities[inverse]
        if not np.isfinite(predictions).all():
            raise Refusal("The classifier returned a probability that is NaN or infinite.")
        return predictions

    def predict_perturbed(
        self,
        rows: Floats,
        masks: Masks,
        background: Background,
        target: int,
        selection: slice = ALL,
    ) -> Floats:
        predictions = np.empty((self.replicates.count_selected(selection), len(rows) * len(masks)))
        weights = background.weights / background.weights.sum()
        for chunk in split_into_chunks(predictions.shape[1], background.rows.size):
            indices = np.arange(chunk.start, chunk.stop)
            row, mask = np.divmod(indices, len(masks))
            perturbed_rows = np.where(masks[mask, None], rows[row, None], background.rows)
            outputs = self.predict(
                perturbed_rows.reshape(-1, rows.shape[1]), ALL, target, selection
            )
            predictions[:, indices] = outputs.reshape(len(predictions), len(indices), -1) @ weights
        return predictions.reshape(len(predictions), len(rows), len(masks))
