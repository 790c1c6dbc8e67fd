"""The interface between the mathematics of IME and the models that it explains."""

from abc import ABC, abstractmethod

from explainers.ime.coalitions import ALL, Floats, Masks
from explainers.ime.intervals import Replicates
from explainers.progress import Progress


class ValueFunction(ABC):
    """The marginal prediction h(x_Q) for each row x and coalition Q."""

    replicates = Replicates()

    @abstractmethod
    def evaluate_coalitions(
        self, rows: Floats, masks: Masks, target: int, selection: slice = ALL
    ) -> Floats:
        """Return the probabilities of class index `target`, as (replicates, rows, masks).

        All `rows` have NaN in the same columns. `selection` selects the replicates.
        """

    def is_ready(self, masks: Masks) -> bool:
        """Return whether `masks` can be evaluated without fitting sub-models."""
        return True

    def prepare(self, masks: Masks, progress: Progress) -> None:
        """Fit the sub-models that `masks` need, if any."""
        return
