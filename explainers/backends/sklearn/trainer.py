"""Any scikit-learn classifier or pipeline, refitted on each subset through joblib."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import cloudpickle
lazy from joblib import parallel
lazy from sklearn.utils.parallel import Parallel, delayed  # workers inherit set_config

from explainers.backends.archive import Arrays, Metadata
from explainers.backends.base import FitCost, SubmodelSet, SubmodelTrainer
from explainers.backends.sklearn.predictor import ClassifierPredictor
from explainers.backends.sklearn.submodel import Submodel, clone_with_seed, fit_submodels
from explainers.backends.training_data import TrainingData
from explainers.errors import Refusal
from explainers.ime.coalitions import (
    Masks,
)
from explainers.ime.intervals import HALF_SAMPLE_COUNT, Replicates
from explainers.progress import Progress
lazy from explainers.backends.forest.estimator import Forest

MIN_PARALLEL_SECONDS = 3  # starting the workers takes about half of this
MEGABYTES_PER_OBJECT = 0.004  # a small model's overhead beyond its arrays


class ClassifierTrainer(SubmodelTrainer):
    def __init__(self, learner: Any, training: TrainingData, seed: int, n_jobs: int) -> None:
        if isinstance(learner, type):
            raise Refusal(f"learner must be an instance, as in {learner.__name__}().")
        if not (hasattr(learner, "fit") and hasattr(learner, "get_params")):
            raise Refusal("learner must be a Forest, or a scikit-learn classifier or pipeline.")
        self.learner = clone_with_seed(learner, seed)
        self.training, self.seed, self.n_jobs = training, seed, n_jobs
        self._trial_costs: dict[int, FitCost] = {}  # of one sub-model, by its number of features

    def get_replicates(self, ranges: bool) -> Replicates:
        return Replicates(per_half_sample=int(ranges))

    def fit(self, masks: Masks, ranges: bool, progress: Progress) -> ClassifierPredictor:
        progress(0, "Fitting sub-models")
        learner = self.learner
        if len(masks) == 1 and not ranges:
            models = fit_submodels(learner, self.training, masks, ranges, self.seed)
            return self.build_predictor(masks, models, _measure_megabytes(models))
        cost = self.estimate_cost(masks, ranges)
        backend, _ = parallel.get_active_backend()
        is_short = cost.seconds < MIN_PARALLEL_SECONDS and isinstance(backend, parallel.LokyBackend)
        batches = np.array_split(masks, min(len(masks), 100))
        run_tasks = Parallel(n_jobs=1 if is_short else self.n_jobs, return_as="generator")
        task, models = delayed(fit_submodels), []
        for batch in run_tasks(
            task(learner, self.training, chunk, ranges, self.seed) for chunk in batches
        ):
            models.extend(batch)
            progress(len(models) / len(masks), "Fitting sub-models")
        return self.build_predictor(masks, models, cost.megabytes)

    def build_predictor(
        self, masks: Masks, models: Sequence[Sequence[Submodel]], megabytes: float
    ) -> ClassifierPredictor:
        replicates = self.get_replicates(ranges=len(models[0]) > 1)
        return ClassifierPredictor(masks, self.training, models, replicates, megabytes)

    def serialize(self, submodels: SubmodelSet | None) -> tuple[Metadata, Arrays]:
        """Store no sub-models, only the parameters of a multiclass Forest."""
        if isinstance(self.learner, Forest):
            return {"forest": {"trees": self.learner.trees, "min_leaf": self.learner.min_leaf}}, {}
        return {}, {}

    def estimate_cost(self, masks: Masks, ranges: bool) -> FitCost:
        """Extrapolate from one sub-model of the median size."""
        size = max(1, int(np.median(masks.sum(axis=1))))
        if size not in self._trial_costs:
            mask = np.arange(masks.shape[1]) < size
            start = time.thread_time()
            models = fit_submodels(self.learner, self.training, mask[None], False, self.seed)
            self._trial_costs[size] = FitCost(
                time.thread_time() - start, _measure_megabytes(models)
            )
        count = len(masks) * (1 + HALF_SAMPLE_COUNT * ranges)
        return FitCost(*(count * value for value in self._trial_costs[size]))


@dataclass(frozen=True, eq=False)
class PrefittedTrainer(SubmodelTrainer):
    """Wraps the caller's fitted model as the only sub-model that perturbation needs."""

    classifier: Any
    training: TrainingData

    def get_replicates(self, ranges: bool) -> Replicates:
        return Replicates()

    def fit(self, masks: Masks, ranges: bool, progress: Progress) -> ClassifierPredictor:
        classes = np.arange(len(self.training.classes))
        model = Submodel(self.classifier, masks[0], None, classes, self.training.priors)
        return ClassifierPredictor(masks, self.training, [[model]], Replicates(), 0)

    def estimate_cost(self, masks: Masks, ranges: bool) -> FitCost:
        return FitCost(0, 0)


def _measure_megabytes(models: list[list[Submodel]]) -> float:
    """Estimate the memory use of `models` from their pickled size."""
    return len(cloudpickle.dumps(models)) / 1e6 + MEGABYTES_PER_OBJECT
