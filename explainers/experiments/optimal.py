"""The optimal explanation: IME applied to a concept's ideal classifier (section 3)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explainers.experiments.concepts import TARGET, SyntheticConcept
from explainers.ime.batch import explain_rows
from explainers.ime.coalitions import ALL, Floats, Masks
from explainers.ime.designs import build_exact_design
from explainers.ime.explanation import Explanations, Provenance
from explainers.ime.value_function import ValueFunction
from explainers.progress import ignore_progress


@dataclass(frozen=True)
class IdealValueFunction(ValueFunction):
    concept: SyntheticConcept

    def evaluate_coalitions(
        self, rows: Floats, masks: Masks, target: int, selection: slice = ALL
    ) -> Floats:
        rows = np.nan_to_num(rows)
        columns = [
            np.broadcast_to(self.concept.predict_ideal(rows, mask), len(rows)) for mask in masks
        ]
        return np.column_stack(columns)[None]


def optimal_explanations(concept: SyntheticConcept, X: pd.DataFrame) -> Explanations:
    """Apply exact IME to the true probability of class 1.

    Parameters
    ----------
    concept : SyntheticConcept
        A value of `CONCEPTS`.
    X : DataFrame
        Rows with the columns `concept.features`.

    Returns
    -------
    Explanations
    """
    provenance = Provenance(
        learner="ideal",
        method="ime",
        marginals="refit",
        sampled=False,
        subsets=2 ** len(concept.features) - 1,
        seed=0,
        target=TARGET,
        cohort=concept.name,
    )
    rows = X[list(concept.features)].to_numpy(dtype=float)
    return explain_rows(
        IdealValueFunction(concept),
        build_exact_design,
        rows,
        TARGET,
        concept.features,
        provenance,
        ignore_progress,
    )
