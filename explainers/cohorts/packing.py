"""A coded cohort as bytes: level numbers, outcomes and weights, with no id or other column."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.cohorts.cohort import Cohort
from explainers.cohorts.schema import Schema, coded_frame


def level_numbers(cohort: Cohort) -> NDArray[np.int16]:
    """(patients, fields); -1 is an empty cell."""
    columns = [cohort.X[name].array.codes for name in cohort.schema.names]
    return np.column_stack(columns).astype("<i2")


def pack_cohort(cohort: Cohort) -> bytes:
    packed = io.BytesIO()
    arrays: dict[str, Any] = {"y": cohort.y, "weights": cohort.weights}
    if cohort.first_indices is not None:
        arrays["first_indices"] = cohort.first_indices
    np.savez(packed, levels=level_numbers(cohort), **arrays)
    return packed.getvalue()


def unpack_cohort(packed: bytes, schema: Schema, notices: Sequence[str] = ()) -> Cohort:
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        X = coded_frame(schema.fields, arrays["levels"].T)
        y, weights, first_indices = arrays["y"], arrays["weights"], arrays.get("first_indices")
        return Cohort(schema, X, y, weights, list(notices), first_indices=first_indices)
