"""The interface that each backend implements: fitting sub-models, predicting, and storing them."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

from explainers.backends.archive import ArchiveReader, Arrays, Metadata
from explainers.errors import Refusal
from explainers.ime.coalitions import ALL, Floats, Indices, Masks
from explainers.ime.intervals import Replicates
from explainers.progress import Progress

MEMORY_BUDGET_MB = 1_000


def build_memory_error(megabytes: float, advice: str) -> Refusal:
    return Refusal(
        f"The sub-models would take about {megabytes:,.0f} MB, "
        f"and the limit is {MEMORY_BUDGET_MB:,} MB. {advice}"
    )


class FitCost(NamedTuple):
    seconds: float  # of CPU time
    megabytes: float


class Background(NamedTuple):
    """The rows whose values replace the features outside a subset."""

    rows: Floats
    weights: Floats


class SubmodelSet(Protocol):
    """Fitted sub-models, one per mask. In both methods, `selection` selects the replicates."""

    @property
    def masks(self) -> Masks: ...

    @property
    def megabytes(self) -> float: ...

    def predict(
        self, rows: Floats, subset_indices: Indices | slice, target: int, selection: slice = ALL
    ) -> Floats:
        """Return the probabilities of class index `target`, as (replicates, rows, subsets)."""

    def predict_perturbed(
        self,
        rows: Floats,
        masks: Masks,
        background: Background,
        target: int,
        selection: slice = ALL,
    ) -> Floats:
        """Return the only sub-model's mean over `background`, as (replicates, rows, masks)."""


class SubmodelTrainer(ABC):
    """A learner bound to its training data and seed."""

    max_background_rows = 100

    @abstractmethod
    def get_replicates(self, ranges: bool) -> Replicates: ...

    @abstractmethod
    def fit(self, masks: Masks, ranges: bool, progress: Progress) -> SubmodelSet: ...

    @abstractmethod
    def estimate_cost(self, masks: Masks, ranges: bool) -> FitCost:
        """Extrapolate the cost of `fit` from a small trial."""

    def is_refit_faster(self, subset_count: int, fitted_count: int, row_count: int) -> bool:
        """Return whether refitting `subset_count` subsets beats evaluating all `fitted_count`."""
        return False

    def serialize(self, submodels: SubmodelSet | None) -> tuple[Metadata, Arrays]:
        """Return the archive entries for `submodels`. By default none: they are refitted."""
        return {}, {}

    def deserialize(self, archive: ArchiveReader, ranges: bool) -> SubmodelSet | None:
        """Return the sub-models that `serialize` stored in `archive`, if any."""
        return None
