"""The `Explainer`, which combines a learner, a value function and a method."""

import copy
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from sklearn.base import clone

from explainers.backends.archive import open_archive, write_archive
from explainers.backends.base import FitCost, SubmodelTrainer
from explainers.backends.columns import Table, select_columns
from explainers.backends.disk_cache import SubmodelDiskCache
from explainers.backends.factory import create_trainer, load_trainer
from explainers.backends.sklearn.predictor import ClassifierPredictor
from explainers.backends.sklearn.submodel import Submodel
from explainers.backends.sklearn.trainer import ClassifierTrainer
from explainers.backends.training_data import TrainingData, validate_weights
from explainers.errors import Refusal
from explainers.ime.batch import explain_rows, group_by_known_features
from explainers.ime.coalitions import Floats, Masks, expand_masks, find_unique_rows
from explainers.ime.designs import CoalitionDesign
from explainers.ime.explanation import Explanations, Provenance
from explainers.ime.interactions import build_interaction_masks
from explainers.ime.rng import check_seed
from explainers.progress import Progress, ignore_progress, part_of
from explainers.value_functions.budget import FitCostEstimate, SubsetPlan, choose_plan
from explainers.value_functions.perturbation import PerturbationValueFunction
from explainers.value_functions.refit import RefitValueFunction

type Directory = str | PathLike[str]


@dataclass(frozen=True)
class ExplainerSettings:
    """The validated parameters that determine the results. The field names are stored keys."""

    method: str
    marginals: str
    ranges: bool
    budget: int | None
    seed: int
    already_fitted: bool

    def __post_init__(self) -> None:
        _check_method(self.method)
        if self.marginals not in ("refit", "perturb"):
            raise Refusal(f"marginals must be 'refit' or 'perturb', got {self.marginals!r}.")
        check_seed(self.seed)
        if not isinstance(self.budget, Integral | None):
            raise Refusal(f"budget must be an integer or None, got {self.budget!r}.")
        if self.already_fitted and self.ranges:
            raise Refusal("ranges=True needs refits, so pass a learner that is not yet fitted.")


class Explainer:
    """Explain a classifier's predictions by the contribution of each feature's value.

    A fitted explainer is thread-safe. It supports `pickle` and `sklearn.base.clone`, but does not
    inherit from `BaseEstimator`, so that a saved forest loads without importing scikit-learn.

    Parameters
    ----------
    learner : estimator
        A `Forest`, or any scikit-learn classifier or pipeline.
    method : {"ime", "explain"}, default="ime"
        "explain" leaves out one feature at a time instead of evaluating all subsets.
    marginals : {"refit", "perturb"}, default="refit"
        "refit" fits one sub-model per subset. "perturb" averages one model over a background
        sample, and uses `learner` as it is if it is already fitted.
    ranges : bool, default=False
        Also fit on 16 half-samples, to compute 90% ranges.
    budget : int, optional
        The number of subsets to sample besides the singles and pairs. By default, IME is exact
        if its sub-models fit in memory and sampled otherwise.
    seed : int, default=0
        Seeds every random choice, including a learner's whose `random_state` is None.
    n_jobs : int, default=-1
        Threads for a `Forest`, and joblib workers for other learners. It changes no result.
    """

    _plan: SubsetPlan
    _refits: RefitValueFunction  # holds the training data and all sub-models
    _value_function: RefitValueFunction | PerturbationValueFunction

    def __init__(
        self,
        learner: Any,
        method: str = "ime",
        marginals: str = "refit",
        ranges: bool = False,
        budget: int | None = None,
        seed: int = 0,
        n_jobs: int = -1,
    ) -> None:
        is_prefitted = marginals == "perturb" and hasattr(learner, "classes_")
        settings = ExplainerSettings(method, marginals, bool(ranges), budget, seed, is_prefitted)
        self.learner, self.settings, self.n_jobs = learner, settings, n_jobs
        self._is_fitted = self._has_reference_group = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments and, if `deep`, the learner's as `learner__NAME`."""
        params = {"learner": self.learner, **asdict(self.settings), "n_jobs": self.n_jobs}
        del params["already_fitted"]
        if deep and hasattr(self.learner, "get_params"):
            params |= {f"learner__{key}": value for key, value in self.learner.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set any of the parameters of `get_params`. The explainer must then be fitted again."""
        arguments = self.get_params(deep=False)
        learner_params = {
            key.removeprefix("learner__"): params.pop(key)
            for key in list(params)
            if key.startswith("learner__")
        }
        if unknown_names := params.keys() - arguments.keys():
            raise Refusal(f"Explainer has no parameter {min(unknown_names)!r}.")
        unfitted = type(self)(**arguments | params)
        if learner_params:
            unfitted.learner.set_params(**learner_params)
        self.__dict__ = vars(unfitted)
        return self

    def __sklearn_clone__(self) -> Self:
        """Return an unfitted copy. A prefitted learner is shared, since `fit` never changes it."""
        learner = self.learner if self.settings.already_fitted else clone(self.learner)
        return type(self)(**self.get_params(deep=False) | {"learner": learner})

    def estimate(
        self, X: Table, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> FitCostEstimate:
        """Extrapolate the cost of `fit` with the same arguments from a small trial.

        Returns
        -------
        FitCostEstimate
            The fields `sampled`, `subsets`, `seconds` (CPU time) and `megabytes`.
        """
        training, trainer, plan = self._plan_fit(X, y, sample_weight)
        design = plan.build_design(self.settings.method, len(training.encoder))
        cost = trainer.estimate_cost(self._select_fitted_masks(design.masks), self.settings.ranges)
        return FitCostEstimate(design.is_sampled, len(design.masks) - 1, *cost)

    def fit(
        self,
        X: Table,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        progress: Progress = ignore_progress,
    ) -> Self:
        """Fit the sub-models that a row with no unknown values needs.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
            The training rows, or the background of a prefitted learner. NaN is a missing value.
        y : array-like of shape (n_rows,), optional
            Two or more classes. Ignored for a prefitted learner.
        sample_weight : array-like of shape (n_rows,), optional
            Rows of weight 0 are dropped.
        progress : callable, optional
            Called with the completed fraction and the current step. It may raise to cancel.

        Returns
        -------
        self
        """
        settings = self.settings
        training, trainer, plan = self._plan_fit(X, y, sample_weight)
        design = plan.build_design(settings.method, len(training.encoder))
        masks = self._select_fitted_masks(design.masks)
        refits = RefitValueFunction(trainer, training, masks, settings.ranges, settings.seed)
        refits.get_main_submodels(progress)
        self._set_fitted_state(plan, refits)
        return self

    @property
    def features(self) -> tuple[Hashable, ...]:
        """The column names of the training data."""
        return self._training.encoder.names

    @property
    def classes(self) -> NDArray[Any]:
        """The classes, in sorted order."""
        return self._training.classes

    @property
    def sampled(self) -> bool:
        """Whether contributions are estimated from a sample of the subsets."""
        return self._build_full_design().is_sampled

    @property
    def subsets(self) -> int:
        """The number of non-empty subsets evaluated for a row with no unknown values."""
        return len(self._build_full_design().masks) - 1

    @property
    def megabytes(self) -> float:
        """The estimated memory use of the loaded sub-models, except those passed to `adopt`."""
        self._check_fitted()
        return self._refits.megabytes

    @property
    def highest_order(self) -> int:
        """The highest order of interactions that needs no further sub-models."""
        return self._build_full_design().order

    def explain(
        self,
        X: Table,
        target: Hashable | None = None,
        method: str | None = None,
        progress: Progress = ignore_progress,
        *,
        max_order: int | None = None,
    ) -> Explanations:
        """Explain the predicted probability of one class for each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
            NaN is an unknown value, which gets no contribution.
        target : hashable, optional
            The class to explain. Defaults to the last of `classes`.
        method : {"ime", "explain"}, optional
            Overrides the explainer's method.
        progress : callable, optional
            As in `fit`.
        max_order : int, optional
            Compute the interactions up to this order now, so that a pickled result has them. By
            default, those that are expensive are computed when they are requested.

        Returns
        -------
        Explanations
        """
        rows, target_index = self._training.encoder.encode(X), self._get_class_index(target)
        method = _check_method(method or self.settings.method)
        design = self._build_full_design(method)
        provenance = Provenance(
            learner="Forest" if self.learner is None else type(self.learner).__name__,
            method=method,
            marginals=self.settings.marginals,
            sampled=design.is_sampled,
            subsets=len(design.masks) - 1,
            seed=self.settings.seed,
            target=self.classes.tolist()[target_index],
            cohort=self._training.digest,
        )
        build_design, features = partial(self._plan.build_design, method), self.features
        explanations = explain_rows(
            self._value_function, build_design, rows, target_index, features, provenance, progress
        )
        if max_order is not None:
            explanations.store_terms(max_order)
        return explanations

    def predict(self, X: Table, target: Hashable | None = None) -> Floats:
        """Compute only the predictions of `explain(X, target)`, at a fraction of its cost.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        rows, target_index = self._training.encoder.encode(X), self._get_class_index(target)
        first_indices, inverse = find_unique_rows(rows)
        unique_rows, predictions = rows[first_indices], np.empty(len(first_indices))
        for known, indices in group_by_known_features(unique_rows):
            group = unique_rows[indices]
            predictions[indices] = self._value_function.predict(group, known, target_index)
        return predictions[inverse]

    def is_ready(
        self, X: Table | None = None, method: str | None = None, max_order: int = 2
    ) -> bool:
        """Return whether `prepare` with the same arguments would have nothing to fit."""
        return not any(True for _ in self._iter_unprepared_masks(X, method, max_order))

    def prepare(
        self,
        X: Table | None = None,
        method: str | None = None,
        max_order: int = 2,
        progress: Progress = ignore_progress,
    ) -> None:
        """Fit and cache the sub-models that explaining `X` would otherwise fit on demand.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features), optional
            Defaults to one row with no unknown values.
        method : {"ime", "explain"}, optional
            Overrides the explainer's method.
        max_order : int, default=2
            The highest order of interactions that will be requested.
        progress : callable, optional
            As in `fit`.
        """
        mask_sets = list(self._iter_unprepared_masks(X, method, max_order))
        for index, masks in enumerate(mask_sets):
            step_progress = part_of(progress, index / len(mask_sets), (index + 1) / len(mask_sets))
            self._value_function.prepare(masks, step_progress)

    def against(self, background: Table, sample_weight: ArrayLike | None = None) -> Self:
        """Explain the same fitted model by perturbation against a reference group.

        Parameters
        ----------
        background : DataFrame or array-like of shape (n_rows, n_features)
            The reference group. Its mean prediction becomes the prior.
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        Explainer
            A copy without ranges, which shares this explainer's sub-models.
        """
        rows = self._training.encoder.encode(background)
        weights = validate_weights(sample_weight, len(rows))
        current = self._value_function
        refit_unknown = isinstance(current, RefitValueFunction) or current.refit_unknown
        explainer = copy.copy(self)
        explainer.settings = replace(self.settings, marginals="perturb", ranges=False)
        explainer._has_reference_group = True
        explainer._value_function = PerturbationValueFunction(
            self._refits, rows, weights, refit_unknown=refit_unknown, ranges=False
        )
        return explainer

    def model_for(self, X: Table) -> Any:
        """Return the scikit-learn model that predicts for the first row of `X`.

        Returns
        -------
        estimator or None
            None for a binary-class `Forest`.
        """
        known = ~np.isnan(self._training.encoder.encode(X)[0])
        submodel = self._value_function.get_submodel(known)
        if isinstance(submodel, ClassifierPredictor):
            return submodel.models[0][0].classifier
        return None

    def classifiers(self) -> Sequence[Sequence[Submodel]] | None:
        """Return the scikit-learn sub-models, which `save` omits, to pass to `adopt` later.

        Returns
        -------
        sequence of sequences of Submodel, or None
            None for a binary-class `Forest`, and after `load` until they are refitted.
        """
        self._check_fitted()
        submodels = self._refits.main_submodels
        return submodels.models if isinstance(submodels, ClassifierPredictor) else None

    def adopt(self, classifiers: Sequence[Sequence[Submodel]]) -> None:
        """Restore the result of `classifiers()`, so that a loaded explainer does not refit."""
        self._check_fitted()
        refits = self._refits
        shapes = {(len(classifiers), len(replicates)) for replicates in classifiers}
        expected_shape = len(refits.masks), len(refits.replicates)
        if shapes != {expected_shape} or not isinstance(refits.trainer, ClassifierTrainer):
            raise Refusal("These sub-models belong to another explainer.")
        refits.main_submodels = refits.trainer.build_predictor(refits.masks, classifiers, 0)

    def save(self, folder: Directory) -> None:
        """Write the explainer as arrays and JSON, without pickle.

        Parameters
        ----------
        folder : path-like
            The output directory. It will hold the training rows, so protect it like the data.
        """
        if self._has_reference_group:
            raise Refusal("Save the explainer itself, and call `against` again after loading it.")
        metadata, arrays = self._training.serialize()
        metadata |= {"settings": asdict(self.settings), "planned_budget": self._plan.budget}
        model_metadata, model_arrays = self._refits.trainer.serialize(self._refits.main_submodels)
        write_archive(Path(folder), metadata | model_metadata, {**arrays, **model_arrays})

    @classmethod
    def load(cls, folder: Directory, learner: Any, extras: Directory | None = None) -> Self:
        """Load an explainer that `save` wrote.

        Parameters
        ----------
        folder : path-like
        learner : estimator or None
            The learner of the saved explainer. A `Forest` takes the saved parameters. For a
            forest, None avoids importing scikit-learn, but the result cannot be fitted again.
        extras : path-like, optional
            A directory in which processes share the forests that they fit on demand.

        Returns
        -------
        Explainer
        """
        explainer = cls(learner)
        with open_archive(Path(folder)) as archive:
            explainer.settings = settings = ExplainerSettings(**archive.metadata["settings"])
            ranges, seed = settings.ranges, settings.seed
            training = TrainingData.deserialize(archive)
            explainer.learner, trainer = load_trainer(
                archive, learner, training, seed, explainer.n_jobs, settings.already_fitted
            )
            plan = SubsetPlan(archive.metadata["planned_budget"], seed)
            design = plan.build_design(settings.method, len(training.encoder))
            submodels = trainer.deserialize(archive, ranges)
        masks = submodels.masks if submodels else explainer._select_fitted_masks(design.masks)
        refits = RefitValueFunction(trainer, training, masks, ranges, seed, submodels)
        if submodels and extras is not None:
            cache_directory = Path(extras) / f"{archive.checksum:08x}"
            refits.disk_cache = SubmodelDiskCache(cache_directory, trainer, ranges)
        explainer._set_fitted_state(plan, refits)
        return explainer

    def _plan_fit(
        self, X: Table, y: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> tuple[TrainingData, SubmodelTrainer, SubsetPlan]:
        learner, settings = self.learner, self.settings
        if settings.already_fitted:
            X = select_columns(X, getattr(learner, "feature_names_in_", None))
            training = TrainingData.from_background(X, np.asarray(learner.classes_), sample_weight)
        else:
            training = TrainingData.from_table(X, np.asarray(y), sample_weight)
        seed = settings.seed
        trainer = create_trainer(learner, training, seed, self.n_jobs, settings.already_fitted)

        def estimate_cost(masks: Masks) -> FitCost:
            return trainer.estimate_cost(self._select_fitted_masks(masks), settings.ranges)

        n_features = len(training.encoder)
        plan = choose_plan(n_features, settings.method, settings.budget, seed, estimate_cost)
        return training, trainer, plan

    def _select_fitted_masks(self, design_masks: Masks) -> Masks:
        """Perturbation needs a sub-model only for the last mask, which is the full set."""
        return design_masks if self.settings.marginals == "refit" else design_masks[-1:]

    def _set_fitted_state(self, plan: SubsetPlan, refits: RefitValueFunction) -> None:
        self._plan, self._refits, self._value_function = plan, refits, refits
        if self.settings.marginals == "perturb":
            rows, weights = refits.training.rows, refits.training.weights
            self._value_function = PerturbationValueFunction(
                refits, rows, weights, refit_unknown=False, ranges=refits.ranges
            )
        self._is_fitted, self._has_reference_group = True, False

    def _check_fitted(self) -> None:
        if not self._is_fitted:
            raise Refusal("This explainer has not been fitted.")

    @property
    def _training(self) -> TrainingData:
        self._check_fitted()
        return self._refits.training

    def _build_full_design(self, method: str | None = None) -> CoalitionDesign:
        n_features = len(self.features)
        return self._plan.build_design(method or self.settings.method, n_features)

    def _get_class_index(self, target: Hashable | None) -> int:
        classes = self.classes.tolist()
        if target is not None and target not in classes:
            raise Refusal(f"target must be one of the classes {classes}, got {target!r}.")
        return len(classes) - 1 if target is None else int(classes.index(target))

    def _iter_unprepared_masks(
        self, X: Table | None, method: str | None, max_order: int
    ) -> Iterator[Masks]:
        encoder, method = self._training.encoder, _check_method(method or self.settings.method)
        rows = np.zeros((1, len(encoder))) if X is None else encoder.encode(X)
        for known, _ in group_by_known_features(rows):
            design = self._plan.build_design(method, int(known.sum()))
            mask_sets = [expand_masks(known, design.masks)]
            if min(max_order, int(known.sum())) > design.order:
                mask_sets.append(build_interaction_masks(known, max_order))
            yield from (masks for masks in mask_sets if not self._value_function.is_ready(masks))


def _check_method(method: str) -> str:
    if method not in ("ime", "explain"):
        raise Refusal(f"method must be 'ime' or 'explain', got {method!r}.")
    return method
