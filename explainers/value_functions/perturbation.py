"""Marginal predictions without refitting: the mean over a background sample (section 2.2)."""

import numpy as np

from explainers.backends.base import Background, SubmodelSet
from explainers.ime.coalitions import ALL, Floats, Masks, find_unique_rows
from explainers.ime.rng import resample_rows
from explainers.ime.value_function import ValueFunction
from explainers.progress import ignore_progress
from explainers.value_functions.refit import RefitValueFunction


class PerturbationValueFunction(ValueFunction):
    """Perturbs a model of `source`, replacing the features outside a subset by background values.

    With `refit_unknown`, that model is the sub-model of each row's known features. Otherwise it
    is the full model. `ranges` requires `source` to have been fitted on the full set alone.
    """

    def __init__(
        self,
        source: RefitValueFunction,
        rows: Floats,
        weights: Floats,
        *,
        refit_unknown: bool,
        ranges: bool,
    ) -> None:
        self._source, self.refit_unknown, self._ranges = source, refit_unknown, ranges
        max_rows = source.trainer.max_background_rows
        self._background = _sample_background(rows, weights, max_rows, source.seed)
        self.replicates = source.trainer.get_replicates(ranges)

    def evaluate_coalitions(
        self, rows: Floats, masks: Masks, target: int, selection: slice = ALL
    ) -> Floats:
        model = self.get_submodel(~np.isnan(rows[0]))
        return model.predict_perturbed(rows, masks, self._background, target, selection)

    def predict(self, rows: Floats, known: Masks, target: int) -> Floats:
        if known.all():
            predictions = self.get_submodel(known).predict(rows, ALL, target)
        else:
            predictions = self.evaluate_coalitions(rows, known[None], target)
        return self.replicates.compute_mean(predictions)[:, 0]

    def get_submodel(self, known: Masks) -> SubmodelSet:
        """Return the model that is perturbed for a row with the `known` features."""
        if not self.refit_unknown and self._ranges == self._source.ranges:
            return self._source.get_main_submodels(ignore_progress)
        return self._source.get_submodel(known | (not self.refit_unknown))


def _sample_background(rows: Floats, weights: Floats, max_rows: int, seed: int) -> Background:
    """Return the unique rows, or a weighted sample if there are more than `max_rows`."""
    rows, weights = rows[weights > 0], weights[weights > 0]
    first_indices, inverse = find_unique_rows(rows)
    if len(first_indices) <= max_rows:
        return Background(rows[first_indices], np.bincount(inverse, weights).astype(float))
    sample = rows[resample_rows(weights, max_rows, seed)]
    return _sample_background(sample, np.ones(max_rows), max_rows, seed)
