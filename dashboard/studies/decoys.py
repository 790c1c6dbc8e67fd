"""Control cases, whose bars are attached to the wrong values."""

import numpy as np

from explainers.explained import ExplainedPatient


def decoy_of(shown: ExplainedPatient, rng: np.random.Generator) -> ExplainedPatient:
    """Pass every bar, with its marker, range and interactions, on to another value.

    The risk, the order of the bars and their sum stay as they were, so that nothing but clinical
    judgement tells a decoy from a real case.
    """
    ring = [shown.bars[place] for place in rng.permutation(len(shown.bars))]
    heirs = {bar.field: heir for bar, heir in zip(ring, ring[1:] + ring[:1], strict=True)}
    bars = tuple(
        bar.model_copy(
            update=heirs[bar.field].model_dump(include={"field", "label", "value", "phrase"})
        )
        for bar in shown.bars
    )
    # Real interactions name their values in the model's order.
    order = list(shown.values).index
    interactions = tuple(
        term.model_copy(
            update={"features": tuple(sorted((heirs[f].field for f in term.features), key=order))}
        )
        for term in shown.interactions
    )
    return shown.model_copy(update={"bars": bars, "interactions": interactions})
