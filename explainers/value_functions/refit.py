"""Marginal predictions as in the paper: one sub-model fitted on each feature subset."""

import hashlib
from collections import OrderedDict
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from explainers.backends.base import (
    MEMORY_BUDGET_MB,
    SubmodelSet,
    SubmodelTrainer,
    build_memory_error,
)
from explainers.backends.disk_cache import SubmodelDiskCache
from explainers.backends.training_data import TrainingData
from explainers.ime.coalitions import ALL, Floats, Indices, Masks, find_masks
from explainers.ime.value_function import ValueFunction
from explainers.progress import Progress, ignore_progress


class SubsetLookup(NamedTuple):
    """The result of looking up subsets in the main sub-models."""

    main_indices: Indices | slice  # -1 for a subset that is missing
    missing_masks: Masks
    cache_key: str  # of the sub-models for `missing_masks`


class RefitValueFunction(ValueFunction):
    """Holds the main sub-models, for `masks`, and an LRU cache of those fitted on demand.

    Nothing is fitted until first use. Instances are thread-safe.
    """

    def __init__(
        self,
        trainer: SubmodelTrainer,
        training: TrainingData,
        masks: Masks,
        ranges: bool,
        seed: int,
        main_submodels: SubmodelSet | None = None,
        disk_cache: SubmodelDiskCache | None = None,
    ) -> None:
        self.trainer, self.training, self.masks = trainer, training, masks
        self.ranges, self.seed = ranges, seed
        self.main_submodels, self.disk_cache = main_submodels, disk_cache
        self.replicates = trainer.get_replicates(ranges)
        self._cache: OrderedDict[str, SubmodelSet] = OrderedDict()
        self._fit_lock, self._cache_lock = Lock(), Lock()
        # Memoised, because a lookup costs more than explaining one row.
        self._look_up_packed = lru_cache(maxsize=256)(partial(_look_up_packed_masks, masks))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the locks and the caches."""
        arguments = self.trainer, self.training, self.masks, self.ranges, self.seed
        return type(self), (*arguments, self.main_submodels)

    @property
    def megabytes(self) -> float:
        """The estimated memory use of the sub-models that are loaded."""
        with self._cache_lock:
            loaded = [self.main_submodels, *self._cache.values()]
        return sum(submodels.megabytes for submodels in loaded if submodels)

    def is_ready(self, masks: Masks) -> bool:
        if self.main_submodels is None:
            return False
        _, missing_masks, key = self._look_up(masks)
        return not len(missing_masks) or key in self._cache or key in (self.disk_cache or ())

    def prepare(self, masks: Masks, progress: Progress) -> None:
        self.get_main_submodels(progress)
        lookup = self._look_up(masks)
        if len(lookup.missing_masks):
            self._get_missing_submodels(lookup, progress)

    def evaluate_coalitions(
        self, rows: Floats, masks: Masks, target: int, selection: slice = ALL
    ) -> Floats:
        main, lookup = self.get_main_submodels(ignore_progress), self._look_up(masks)
        if self._is_refit_faster(masks, rows):
            submodels = self._get_small_set(masks, self.ranges)
            predictions = submodels.predict(rows, ALL, target, selection)
        elif isinstance(lookup.main_indices, slice) or not len(lookup.missing_masks):
            predictions = main.predict(rows, lookup.main_indices, target, selection)
        else:
            in_main = lookup.main_indices >= 0
            submodels = self._get_missing_submodels(lookup, ignore_progress)
            replicate_count = self.replicates.count_selected(selection)
            predictions = np.empty((replicate_count, len(rows), len(masks)))
            main_indices = lookup.main_indices[in_main]
            predictions[..., in_main] = main.predict(rows, main_indices, target, selection)
            predictions[..., ~in_main] = submodels.predict(rows, ALL, target, selection)
        if not masks[0].any():
            predictions[..., 0] = self._priors[selection, target, None]
        return predictions

    def predict(self, rows: Floats, known: Masks, target: int) -> Floats:
        """Return the probability of class index `target` for rows with the `known` features."""
        if not known.any():
            return np.full(len(rows), self.training.priors[target])
        masks = known[None]
        in_main = self.main_submodels is not None and not len(self._look_up(masks).missing_masks)
        if in_main and not self._is_refit_faster(masks, rows):
            selection = slice(len(self.replicates.model_weights))
            predictions = self.evaluate_coalitions(rows, masks, target, selection)
            return self.replicates.compute_mean(predictions)[:, 0]
        return self.get_submodel(known).predict(rows, ALL, target)[0, :, 0]

    def get_submodel(self, known: Masks) -> SubmodelSet:
        """Return the sub-model for `known`, or the full model if it is empty, without ranges."""
        return self._get_small_set((known | (not known.any()))[None], ranges=False)

    def get_main_submodels(self, progress: Progress) -> SubmodelSet:
        if self.main_submodels is None:
            with self._fit_lock:
                if self.main_submodels is None:
                    self.main_submodels = self.trainer.fit(self.masks, self.ranges, progress)
        return self.main_submodels

    @cached_property
    def _priors(self) -> Floats:
        """The predictions for the empty subset, as (replicates, classes)."""
        priors = [self.training.priors] * len(self.replicates.model_weights)
        for indices in self.training.draw_half_samples(self.seed) if self.ranges else []:
            priors += [self.training.select_rows(indices).priors] * self.replicates.per_half_sample
        return np.array(priors)

    def _look_up(self, masks: Masks) -> SubsetLookup:
        return self._look_up_packed(np.packbits(masks).tobytes(), len(masks))

    def _is_refit_faster(self, masks: Masks, rows: Floats) -> bool:
        """Return whether a separate set for `masks` is faster than evaluating the main set."""
        if len(masks) * 8 > len(self.masks) or len(self._look_up(masks).missing_masks):
            return False
        is_cached = _get_small_set_key(masks, self.ranges) in self._cache
        return is_cached or self.trainer.is_refit_faster(len(masks), len(self.masks), len(rows))

    def _get_small_set(self, masks: Masks, ranges: bool) -> SubmodelSet:
        """Refitting is deterministic and fast for few `masks`, so this skips `_fit_lock`."""
        key = _get_small_set_key(masks, ranges)
        submodels = self._cache.get(key) or self.trainer.fit(masks, ranges, ignore_progress)
        return self._cache_submodels(key, submodels)

    def _get_missing_submodels(self, lookup: SubsetLookup, progress: Progress) -> SubmodelSet:
        _, masks, key = lookup
        submodels = self._cache.get(key)
        if not submodels and self.disk_cache:
            submodels = self.disk_cache.load_submodels(key)
        if submodels:
            return self._cache_submodels(key, submodels)
        with self._fit_lock:
            if not (submodels := self._cache.get(key)):
                self._check_memory(masks)
                submodels = self.trainer.fit(masks, self.ranges, progress)
                if self.disk_cache:
                    with suppress(OSError):  # a full or read-only disk must not block explaining
                        self.disk_cache.save_submodels(key, submodels)
            return self._cache_submodels(key, submodels)

    def _check_memory(self, masks: Masks) -> None:
        """Allow as many subsets as the main set has, since an explicit budget may exceed memory."""
        megabytes = self.trainer.estimate_cost(masks, self.ranges).megabytes
        if megabytes > MEMORY_BUDGET_MB and len(masks) > len(self.masks):
            advice = "Ask for interactions of a lower order, or set a budget."
            raise build_memory_error(megabytes, advice)

    def _cache_submodels(self, key: str, submodels: SubmodelSet) -> SubmodelSet:
        """Cache `submodels`, evicting the least recently used entries above MEMORY_BUDGET_MB."""
        with self._cache_lock:
            self._cache[key] = submodels
            self._cache.move_to_end(key)
            while (
                len(self._cache) > 1
                and sum(entry.megabytes for entry in self._cache.values()) > MEMORY_BUDGET_MB
            ):
                self._cache.popitem(last=False)
        return submodels


def _look_up_packed_masks(main_masks: Masks, packed_masks: bytes, count: int) -> SubsetLookup:
    bits = np.unpackbits(np.frombuffer(packed_masks, np.uint8), count=count * main_masks.shape[1])
    masks = bits.reshape(count, -1).astype(bool)
    if np.array_equal(masks, main_masks):
        return SubsetLookup(ALL, masks[:0], "")
    main_indices = find_masks(masks, main_masks)
    missing_masks = masks[main_indices < 0]
    return SubsetLookup(main_indices, missing_masks, _hash_masks(missing_masks))


def _hash_masks(masks: Masks) -> str:
    return hashlib.sha256(masks.tobytes()).hexdigest()[:24]


def _get_small_set_key(masks: Masks, ranges: bool) -> str:
    return f"{_hash_masks(masks)}-{ranges}"
