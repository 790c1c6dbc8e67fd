"""Selecting the backend for a learner, when fitting and when loading an archive."""

from typing import Any

import numpy as np

from explainers.backends.archive import ArchiveReader
from explainers.backends.base import SubmodelTrainer
from explainers.backends.forest.persistence import has_trees
from explainers.backends.forest.trainer import ForestTrainer
from explainers.backends.sklearn.trainer import ClassifierTrainer, PrefittedTrainer
from explainers.backends.training_data import TrainingData
from explainers.errors import Refusal
lazy from explainers.backends.forest.estimator import Forest


def create_trainer(
    learner: Any, training: TrainingData, seed: int, n_jobs: int, is_prefitted: bool
) -> SubmodelTrainer:
    if is_prefitted:
        return PrefittedTrainer(learner, training)
    if isinstance(learner, Forest) and len(training.classes) == 2:
        return ForestTrainer(training, learner.trees, learner.min_leaf, seed, n_jobs)
    return ClassifierTrainer(learner, training, seed, n_jobs)


def load_trainer(
    archive: ArchiveReader,
    learner: Any,
    training: TrainingData,
    seed: int,
    n_jobs: int,
    is_prefitted: bool,
) -> tuple[Any, SubmodelTrainer]:
    """Check `learner` against `archive`, and return it with its trainer.

    A Forest takes the saved parameters. None stays None for a binary-class forest, so that
    scikit-learn is not imported.
    """
    forest_parameters = archive.metadata.get("forest")
    if is_prefitted:
        if not np.array_equal(getattr(learner, "classes_", []), training.classes):
            raise Refusal("This explainer perturbs a fitted model: load it with that model.")
    elif (learner is None or isinstance(learner, Forest)) != bool(forest_parameters):
        raise Refusal("This explainer was saved with another kind of learner.")
    if forest_parameters and not (learner is None and has_trees(archive)):
        learner = Forest(**forest_parameters)
    if has_trees(archive):
        return learner, ForestTrainer.from_archive(archive, training, seed, n_jobs)
    return learner, create_trainer(learner, training, seed, n_jobs, is_prefitted)
