"""Explaining a batch of rows: duplicates once, and rows with the same unknown features together."""

from collections.abc import Callable, Hashable, Iterator

import numpy as np

from explainers.ime.coalitions import (
    Floats,
    Indices,
    Masks,
    count_subsets,
    expand_masks,
    find_unique_rows,
    split_into_chunks,
)
from explainers.ime.designs import CoalitionDesign
from explainers.ime.explanation import Explanations, Provenance
from explainers.ime.interactions import InteractionSource, compute_interactions
from explainers.ime.value_function import ValueFunction
from explainers.progress import Progress, part_of

DEFAULT_ORDER = 3
MAX_STORED_TERMS = 4_000_000  # per batch; above it, interactions are computed on request
# Chunks of many rows predict faster than chunks of many replicates, if their terms fit in memory.
CHUNK_ROW_MULTIPLE, MAX_TERMS_PER_CHUNK_ROW = 128, 600


def group_by_known_features(rows: Floats) -> Iterator[tuple[Masks, Indices]]:
    """Yield each distinct mask of known (non-NaN) features with the indices of its rows."""
    known = ~np.isnan(rows)
    first_indices, inverse = find_unique_rows(known)
    order, sizes = inverse.argsort(kind="stable"), np.bincount(inverse)
    for index, size, end in zip(first_indices, sizes, sizes.cumsum(), strict=True):
        yield known[index], order[end - size : end]


def explain_rows(
    value_function: ValueFunction,
    build_design: Callable[[int], CoalitionDesign],
    rows: Floats,
    target: int,
    features: tuple[Hashable, ...],
    provenance: Provenance,
    progress: Progress,
) -> Explanations:
    """Explain class index `target`. `build_design` takes a row's number of known features."""
    first_indices, inverse = find_unique_rows(rows)
    unique_rows, row_count = rows[first_indices], len(first_indices)
    results, done_count = _ResultArrays(unique_rows), 0
    for known, group in group_by_known_features(unique_rows):
        known_count = int(known.sum())
        design = build_design(known_count)
        masks = expand_masks(known, design.masks)
        value_function.prepare(
            masks, part_of(progress, done_count / row_count, (done_count + 1) / row_count)
        )
        order = min(design.order, DEFAULT_ORDER)
        if row_count * count_subsets(known_count, order) > MAX_STORED_TERMS:
            order = min(order, 1)
        has_few_terms = count_subsets(known_count, order) <= MAX_TERMS_PER_CHUNK_ROW
        multiple = CHUNK_ROW_MULTIPLE if has_few_terms else 1
        elements_per_row = len(value_function.replicates) * len(masks)
        for chunk in split_into_chunks(len(group), elements_per_row, multiple):
            indices = group[chunk]
            estimates, errors = _apply_design(
                value_function, unique_rows[indices], masks, target, design, order
            )
            results.store_chunk(indices, known, estimates, errors)
            done_count += len(indices)
            progress(done_count / row_count, "Explaining")

    has_ranges = bool(value_function.replicates.per_half_sample)
    return Explanations(
        features,
        provenance,
        priors=results.priors[inverse],
        predictions=results.predictions[inverse, 0],
        contributions=results.contributions[inverse, :, 0],
        alone=results.alone[inverse, :, 0],
        sampling_errors=results.sampling_errors[inverse] if provenance.sampled else None,
        prediction_ranges=results.predictions[inverse, 1:].clip(0, 1) if has_ranges else None,
        ranges=results.contributions[inverse, :, 1:] if has_ranges else None,
        alone_ranges=results.alone[inverse, :, 1:] if has_ranges else None,
        term_arrays=[results.terms[index] for index in inverse.tolist()],
        interaction_source=InteractionSource(value_function, rows, target),
    )


def _apply_design(
    value_function: ValueFunction,
    rows: Floats,
    masks: Masks,
    target: int,
    design: CoalitionDesign,
    order: int,
) -> tuple[Floats, Floats | None]:
    """Return the estimates as (rows, columns, 3), and the sampling errors if `design` is sampled.

    The columns are the prediction, the contributions, and the terms up to `order`. They share one
    array because call overhead dominates for a single row.
    """
    replicates = value_function.replicates
    blocks, remaining_weights, mean_predictions = [], replicates.model_weights, np.zeros(())
    # An even number of replicates at a time, so that two threads can split them.
    for selection in split_into_chunks(len(replicates), len(rows) * len(masks), multiple=2):
        predictions = value_function.evaluate_coalitions(rows, masks, target, selection)
        columns = (
            predictions[..., -1:],
            _compute_contributions(predictions, design),
            compute_interactions(predictions, design.masks.shape[1], order),
        )
        blocks.append(np.concatenate(columns, axis=-1))
        if design.is_sampled and remaining_weights:
            weights = remaining_weights[: len(predictions)]
            remaining_weights = remaining_weights[len(predictions) :]
            weighted_sum = np.einsum("r,r...->...", weights, predictions[: len(weights)])
            mean_predictions = mean_predictions + weighted_sum
    errors = design.estimate_sampling_errors(mean_predictions) if design.is_sampled else None
    return replicates.compute_interval(np.concatenate(blocks)), errors


def _compute_contributions(predictions: Floats, design: CoalitionDesign) -> Floats:
    # Flatten if that needs no copy: a stacked product reads the weights once per replicate.
    shape = predictions.shape
    matrix = predictions.reshape(-1, shape[-1]) if predictions.flags.c_contiguous else predictions
    return (matrix @ design.weights).reshape(*shape[:2], design.weights.shape[1])


class _ResultArrays:
    """Results by unique row. A last axis of length 3 holds the value, low and high."""

    def __init__(self, rows: Floats) -> None:
        self.priors = np.empty(len(rows))
        self.predictions = np.empty((len(rows), 3))
        self.contributions = np.full((*rows.shape, 3), np.nan)
        self.alone = self.contributions.copy()
        self.sampling_errors = np.where(np.isnan(rows), np.nan, 0)
        self.terms: dict[int, Floats] = {}

    def store_chunk(
        self, indices: Indices, known: Masks, estimates: Floats, sampling_errors: Floats | None
    ) -> None:
        """Store the output of `_apply_design` for the rows at `indices`."""
        features = known.nonzero()[0]
        elements, feature_columns = (indices[:, None], features), slice(1, 1 + len(features))
        terms = estimates[:, feature_columns.stop :]
        self.priors[indices] = terms[:, 0, 0]
        self.predictions[indices] = estimates[:, 0]
        self.contributions[elements] = estimates[:, feature_columns]
        self.alone[elements] = terms[:, feature_columns]
        if sampling_errors is not None:
            self.sampling_errors[elements] = sampling_errors
        self.terms.update(zip(indices.tolist(), terms, strict=True))
