"""One scikit-learn classifier or pipeline, fitted on one subset of the columns."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from sklearn import config_context, get_config
lazy from sklearn.base import clone
lazy from sklearn.exceptions import UnsetMetadataPassedError
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
lazy from sklearn.utils.validation import has_fit_parameter

from explainers.backends.training_data import TrainingData
from explainers.ime.coalitions import Floats, Indices, Masks
from explainers.ime.rng import resample_rows
lazy from explainers.backends.forest.estimator import Forest


@dataclass(frozen=True, eq=False)
class Submodel:
    """A classifier with the subset of columns on which it was fitted."""

    classifier: Any  # None if the subset is uninformative, so that the prediction is the prior
    mask: Masks
    fill_values: Floats | None  # constants for the columns outside `mask`, if all are required
    classes: Indices  # the indices of the classes in its training rows
    priors: Floats

    def decode_rows(self, training: TrainingData, rows: Floats) -> Any:
        if self.fill_values is None:
            return training.encoder.decode(rows, self.mask)
        filled = np.where(self.mask, rows, self.fill_values)
        return training.encoder.decode(filled, np.ones_like(self.mask))

    def predict_probabilities(self, training: TrainingData, rows: Floats, target: int) -> Floats:
        class_indices = self.classes.tolist()
        if self.classifier is None or target not in class_indices:
            return np.full(len(rows), self.priors[target])
        model, inputs = self._prepare_last_step(training, rows)
        if not hasattr(model, "predict_proba"):
            return np.asarray(model.predict(inputs) == training.classes[target], float)
        return np.asarray(model.predict_proba(inputs), float)[:, class_indices.index(target)]

    def _prepare_last_step(self, training: TrainingData, rows: Floats) -> tuple[Any, Any]:
        """Return the estimator to call and its input. Our own encoders skip the DataFrame."""
        match getattr(self.classifier, "steps", None):
            case [(_, encoder), (_, model)] if (
                hasattr(encoder, "transform_indices")
                and self.fill_values is None
                and training.encoder.preserves_level_indices
            ):
                return model, encoder.transform_indices(rows.compress(self.mask, axis=1))
        return self.classifier, self.decode_rows(training, rows)


def fit_submodels(
    learner: Any, training: TrainingData, masks: Masks, ranges: bool, seed: int
) -> list[list[Submodel]]:
    """Return, per mask, the model followed by one per half-sample if `ranges` is set."""
    datasets = [
        training,
        *(map(training.select_rows, training.draw_half_samples(seed)) if ranges else []),
    ]
    fill_values, needs_every_column = _get_fill_values(training), _needs_every_column(learner)

    def fit_subset(dataset: TrainingData, mask: Masks) -> Submodel:
        if not needs_every_column:
            with suppress(ValueError, LookupError):  # e.g. PCA with more components than columns
                return _fit_submodel(learner, dataset, mask, None, seed)
        return _fit_submodel(learner, dataset, mask, fill_values, seed)

    return [[fit_subset(dataset, mask) for dataset in datasets] for mask in masks]


def _fit_submodel(
    learner: Any, training: TrainingData, mask: Masks, fill_values: Floats | None, seed: int
) -> Submodel:
    priors, is_weighted = training.priors, bool(np.ptp(training.weights))
    if is_weighted and not (_get_weight_parameter(learner) or _routes_weights(learner)):
        training = training.select_rows(resample_rows(training.weights, len(training), seed))
        is_weighted = False
    classes = np.unique(training.labels)
    values = np.nan_to_num(training.rows[:, mask], nan=np.inf)
    if len(classes) == 1 or (values == values[0]).all():
        return Submodel(None, mask, fill_values, classes, priors)
    model = Submodel(clone(learner), mask, fill_values, classes, priors)
    outcomes = training.classes[training.labels]
    inputs = model.decode_rows(training, training.rows)
    if is_weighted:
        fit_weighted(model.classifier, inputs, outcomes, training.weights)
    else:
        model.classifier.fit(inputs, outcomes)
    return model


def fit_weighted(learner: Any, X: Any, y: Any, sample_weight: Floats) -> None:
    """Route `sample_weight` to the steps that request it, or else pass it to the last step."""
    is_routed = _routes_weights(learner)
    parameter = (not is_routed and _get_weight_parameter(learner)) or "sample_weight"
    with config_context(enable_metadata_routing=is_routed):
        learner.fit(X, y, **{parameter: sample_weight})


def _routes_weights(learner: Any) -> bool:
    """Whether metadata routing is on, and `learner`'s requests are complete and take weights."""
    if not get_config()["enable_metadata_routing"]:
        return False
    with suppress(UnsetMetadataPassedError, NotImplementedError):
        router = get_routing_for_object(learner)
        if isinstance(router, MetadataRouter) and router.consumes("fit", ["sample_weight"]):
            router.route_params(caller="fit", params={"sample_weight": np.ones(1)})
            return True
    return False


def clone_with_seed(learner: Any, seed: int) -> Any:
    """Clone `learner`, setting every `random_state` that is None to `seed`."""
    if isinstance(learner, Forest):
        return clone(learner).set_params(seed=seed, n_jobs=1)
    unset_names = [name for name, value in learner.get_params().items() if value is None]
    seeds = {name: seed for name in unset_names if name.rpartition("__")[2] == "random_state"}
    return clone(learner).set_params(**seeds)


def _get_weight_parameter(learner: Any) -> str | None:
    """Return the keyword under which `learner.fit` takes sample weights, if any."""
    if isinstance(learner, Pipeline):
        name, last_step = learner.steps[-1]
        step_parameter = _get_weight_parameter(last_step)
        return step_parameter and f"{name}__{step_parameter}"
    return "sample_weight" if has_fit_parameter(learner, "sample_weight") else None


def _needs_every_column(learner: Any) -> bool:
    """Return whether any of the learner's parameters refers to columns by name or index."""
    column_parameters = {"categorical_features", "monotonic_cst", "interaction_cst", "categories"}
    for name, value in learner.get_params().items():
        parameter = name.rpartition("__")[2]
        if parameter == "transformers" and not all(
            callable(transformer[2]) for transformer in value
        ):
            return True
        if parameter in column_parameters | {"min_categories"} and not (
            value is None or np.isscalar(value)
        ):
            return True
    return False


def _get_fill_values(training: TrainingData) -> Floats:
    """Return one value from each column. A constant column carries no information."""
    first_known_rows = np.isnan(training.rows).argmin(axis=0)
    return np.take_along_axis(training.rows, first_known_rows[None], axis=0).ravel()
