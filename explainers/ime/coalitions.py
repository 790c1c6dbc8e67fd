"""Coalitions (feature subsets), each encoded as a row of booleans."""

from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

Masks = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

MAX_SUBSETS = 65_535  # per fit, because the forest stores subset indices as uint16
MAX_CHUNK_ELEMENTS = 1 << 22
ALL = slice(None)


def count_subsets(n_features: int, order: int) -> int:
    """Count the subsets of at most `order` features, including the empty one."""
    return sum(comb(n_features, size) for size in range(min(order, n_features) + 1))


def enumerate_subsets_of_size(n_features: int, size: int) -> Masks:
    members = np.array(list(combinations(range(n_features), size)), dtype=np.intp)
    masks = np.zeros((len(members), n_features), dtype=bool)
    np.put_along_axis(masks, members.reshape(len(members), size), True, axis=1)
    return masks


@lru_cache(maxsize=64)
def enumerate_subsets(n_features: int, order: int) -> Masks:
    """Return the subsets of at most `order` features, by size and then lexicographically."""
    masks = np.vstack(
        [enumerate_subsets_of_size(n_features, size) for size in range(min(order, n_features) + 1)]
    )
    masks.flags.writeable = False
    return masks


def expand_masks(known: Masks, masks: Masks) -> Masks:
    """Convert `masks` over the `known` features to masks over all features."""
    if known.all():
        return masks
    expanded = np.zeros((len(masks), len(known)), dtype=bool)
    expanded[:, known] = masks
    return expanded


def find_masks(queries: Masks, masks: Masks) -> Indices:
    """Return the index in `masks` of each row of `queries`, or -1 if it is absent."""
    keys, query_keys = (get_row_keys(np.packbits(array, axis=1)) for array in (masks, queries))
    order = np.argsort(keys, kind="stable")
    nearest = order[np.searchsorted(keys[order], query_keys).clip(max=len(keys) - 1)]
    return np.where(keys[nearest] == query_keys, nearest, -1)


def get_row_keys(rows: NDArray[np.generic]) -> NDArray[np.void]:
    """View each row as one opaque scalar, which NumPy sorts much faster than rows."""
    rows = np.ascontiguousarray(rows)
    return rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


def find_unique_rows(rows: NDArray[np.generic]) -> tuple[Indices, Indices]:
    """Return the `index` and `inverse` arrays of `np.unique` over the rows."""
    if len(rows) == 1:  # the common case, where np.unique's overhead dominates
        return np.zeros(1, np.intp), np.zeros(1, np.intp)
    _, first_indices, inverse = np.unique(
        get_row_keys(rows), return_index=True, return_inverse=True
    )
    return first_indices, inverse


def split_into_chunks(n_rows: int, elements_per_row: int, multiple: int = 1) -> list[slice]:
    """Split rows into slices of about MAX_CHUNK_ELEMENTS, in multiples of `multiple` rows."""
    step = multiple * max(1, MAX_CHUNK_ELEMENTS // (elements_per_row * multiple))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
