"""Finding rows that are copies of one patient, as opposed to equal by chance.

Patients who are equal by chance come with near misses: rows that differ in exactly one column.
Copies have none. The near misses therefore estimate how many equal rows chance explains, without
assuming that the other columns are independent.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explainers.cohorts.text import counted, listed, means_unknown, quoted

type Hashes = NDArray[np.uint64]
type Indices = NDArray[np.intp]

MIN_EXCESS_RATIO = 3  # of equal rows to those that chance explains
MIN_EXCESS_ROWS = 6
MAX_TESTED_COLUMNS = 12
MAX_VARYING_COLUMNS = 2  # in which copies may differ, such as a treatment and a visit number
MAX_MATCH_PROBABILITY = 0.9  # a more uniform column has too few near misses to count
MAX_OCCUPANCY = 0.5  # distinct rows for each combination of values
MAX_RARE_GROUP_SIZE = 10
SAMPLE_ROW_COUNT = 2_000
MAX_IDENTIFIER_CANDIDATES = 3
MAX_IDENTIFIER_MATCH_PROBABILITY = 0.01
MIN_EXPECTED_MISMATCHES = 20  # for each one observed


@dataclass(frozen=True, eq=False)
class Duplicates:
    first_indices: Indices  # for each row, the index of the first row of the same patient
    varying_headers: tuple[str, ...] = ()

    @property
    def is_copy(self) -> NDArray[np.bool_]:
        return np.asarray(self.first_indices != np.arange(len(self.first_indices)))

    def describe(self, row_numbers: Sequence[int]) -> str:
        copies = np.flatnonzero(self.is_copy)
        examples = (
            f"row {row_numbers[index]} of row {row_numbers[self.first_indices[index]]}"
            for index in copies[:3]
        )
        varying = listed(map(quoted, self.varying_headers))
        return (
            f"Found {counted(len(copies), 'duplicate row')}, far more than chance explains: copies "
            f"of earlier rows{f', apart from {varying}' if varying else ''}. Each patient counts "
            f"once, so no copy can flatter the figures.\nCopies include {listed(examples)}."
        )


@dataclass(frozen=True, eq=False)
class _HashedColumn:
    header: str
    hashes: Hashes
    unknown_hashes: Hashes
    match_probability: float  # that two random rows have the same cell


def find_duplicates(
    columns: Mapping[str, Sequence[str]],
    outcome_headers: Sequence[str],
    feature_headers: Collection[str],
    row_indices: Indices,
) -> Duplicates | None:
    """Search the rows at `row_indices`. The result's indices are positions in that array.

    Rows are compared on all `columns`, and again on the model's alone: an export may repeat a
    patient with another date or treatment on each row. `outcome_headers` start with the event's.
    """
    hashed = [
        _hash_column(index, header, cells, row_indices)
        for index, (header, cells) in enumerate(columns.items())
    ]
    outcome = next(column for column in hashed if column.header == outcome_headers[0])
    # Stable, so ties do not depend on the process's string hashes.
    others = sorted(
        (column for column in hashed if column is not outcome and _has_repeats(column)),
        key=lambda column: column.match_probability,
    )
    model_headers = {*outcome_headers, *feature_headers}
    used = [column for column in others if column.header in model_headers]
    keys = [others] if len(used) == len(others) else [others, used]
    results = [result for key in keys if (result := _search(key, outcome))]
    if results:
        return max(results, key=lambda result: int(result.is_copy.sum()))
    candidates = [column for column in others if column.header not in outcome_headers]
    return _search_by_identifier(candidates, outcome, feature_headers)


def _hash_column(
    index: int, header: str, cells: Sequence[str], row_indices: Indices
) -> _HashedColumn:
    """A row's hash is the sum of its cells', so a column is left out by subtraction."""
    cell_hashes = np.fromiter(map(hash, cells), np.int64, len(cells)).view(np.uint64)
    multiplier = np.random.default_rng(index).integers(2**64, dtype=np.uint64) | np.uint64(1)
    hashes = cell_hashes[row_indices] * multiplier
    sample = hashes[:: 1 + len(hashes) // SAMPLE_ROW_COUNT]
    fractions = np.sort(np.unique_counts(sample).counts) / len(sample)
    words = {
        cell for cell in cells[:: 1 + len(cells) // SAMPLE_ROW_COUNT] if not cell[-1:].isdigit()
    }
    unknown = np.array([hash(cell) for cell in {"", *words} if means_unknown(cell)], np.int64)
    unknown_hashes = unknown.view(np.uint64) * multiplier
    return _HashedColumn(header, hashes, unknown_hashes, float(fractions @ fractions))


def _has_repeats(column: _HashedColumn) -> bool:
    """False for a row number or a record id, which would hide every copy."""
    if column.match_probability > 1 / MAX_TESTED_COLUMNS:
        return True
    return _count_repeats(column.hashes) > 0


def _count_repeats(hashes: Hashes) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _get_group_sizes(hashes: Hashes) -> Indices:
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes]


def _search(key: Sequence[_HashedColumn], outcome: _HashedColumn) -> Duplicates | None:
    row_hashes = sum((column.hashes for column in key), outcome.hashes)
    # Rows that are mostly empty are equal without being one patient, so each gets its own hash.
    leading = key[:MAX_TESTED_COLUMNS]
    unknown_counts = sum(np.isin(column.hashes, column.unknown_hashes) for column in leading)
    salts = np.arange(len(row_hashes), dtype=np.uint64)
    row_hashes = np.where(2 * unknown_counts > len(leading), row_hashes + salts, row_hashes)
    key, varying = list(key), list[str]()
    while True:
        tested = [
            column
            for column in key[:MAX_TESTED_COLUMNS]
            if column.match_probability <= MAX_MATCH_PROBABILITY
        ]
        if not tested:
            return None
        # In a truth table every combination recurs, and a rule may leave no near misses.
        distinct_count = len(row_hashes) - _count_repeats(row_hashes)
        if distinct_count * math.prod(item.match_probability for item in key) > MAX_OCCUPANCY:
            return None
        is_copied = _flag_copied_rows(row_hashes, [outcome, *tested])
        if is_copied is not None:
            codes = pd.factorize(row_hashes)[0]
            first_indices = np.unique(codes, return_index=True)[1][codes]
            own_indices = np.arange(len(codes))
            return Duplicates(np.where(is_copied, first_indices, own_indices), tuple(varying))
        if len(varying) == MAX_VARYING_COLUMNS:
            return None
        removed = max(tested, key=lambda column: _count_repeats(row_hashes - column.hashes))
        row_hashes = row_hashes - removed.hashes
        key.remove(removed)
        varying.append(removed.header)


def _search_by_identifier(
    columns: Sequence[_HashedColumn], outcome: _HashedColumn, feature_headers: Collection[str]
) -> Duplicates | None:
    """Find a patient number under any header, in a file with a row for each sample or visit.

    Rows that share its value also share the outcome and a feature, which chance rules out.
    """
    for column in columns[:MAX_IDENTIFIER_CANDIDATES]:
        if column.match_probability > MAX_IDENTIFIER_MATCH_PROBABILITY:
            break
        codes, uniques = pd.factorize(column.hashes)
        own_indices = np.arange(len(codes))
        firsts = np.empty(len(uniques), np.intp)
        firsts[codes[::-1]] = own_indices[::-1]
        is_unknown = np.isin(column.hashes, column.unknown_hashes)
        first_indices = np.where(is_unknown, own_indices, firsts[codes])
        if not _is_constant_in_groups(outcome, first_indices):
            continue
        others = [item for item in columns if item is not column]
        varying = [
            item.header for item in others if not _is_constant_in_groups(item, first_indices)
        ]
        if {item.header for item in others}.intersection(feature_headers).difference(varying):
            return Duplicates(first_indices, tuple(varying))
    return None


def _is_constant_in_groups(column: _HashedColumn, first_indices: Indices) -> bool:
    """Whether rows equal their group's first row in `column` far more often than by chance."""
    repeat_count = np.count_nonzero(first_indices != np.arange(len(first_indices)))
    expected_mismatches = repeat_count * (1 - column.match_probability)
    mismatch_count = np.count_nonzero(column.hashes != column.hashes[first_indices])
    return bool(expected_mismatches >= MIN_EXPECTED_MISMATCHES * (mismatch_count + 1))


def _flag_copied_rows(
    row_hashes: Hashes, tested: Sequence[_HashedColumn]
) -> NDArray[np.bool_] | None:
    """Return the rows that have a copy, or None if chance explains the equal rows."""
    if 2 * _count_repeats(row_hashes) < MIN_EXCESS_ROWS:
        return None
    sizes = _get_group_sizes(row_hashes)
    is_copied = sizes > 1
    for column in tested:
        if column.match_probability >= 1:
            continue
        neighbour_counts = _get_group_sizes(row_hashes - column.hashes) - 1
        # For each row, the chance that a row which agrees elsewhere also agrees in this column.
        agreement = (sizes - 1)[neighbour_counts > 0] / neighbour_counts[neighbour_counts > 0]
        odds = column.match_probability / (1 - column.match_probability)
        if agreement.sum() < MIN_EXCESS_RATIO * odds * (1 - agreement).sum() + MIN_EXCESS_ROWS:
            return None
        near_misses = neighbour_counts + 1 - sizes
        is_copied &= (sizes <= MAX_RARE_GROUP_SIZE) | (5 * near_misses < sizes)
    return is_copied if is_copied.sum() >= MIN_EXCESS_ROWS else None
