"""The inner loops of training: a sparse first layer and the gated update of one layer.

Fast-math is limited to reordering sums and fusing products, without which nothing vectorises.
Indices are cast to unsigned so that Numba leaves out its test for negative ones.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.jit import compile_kernel, prefetch

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

FIRST_LAYER_UNITS = 64  # of the first layer: a constant, so that loops over them unroll
ENTRIES_PER_CACHE_LINE = 16
MOMENTUM = 0.9
ADAM_BETA1, ADAM_BETA2, ADAM_EPSILON = 0.9, 0.999, 1e-8

kernel = compile_kernel(fastmath={"reassoc", "contract"}, error_model="numpy")


@kernel
def add_product(
    starts: Indices,
    columns: Indices,
    values: Floats,
    rows: Indices,
    is_open: Flags,
    weights: Floats,
    total: Floats,
) -> None:
    """total += X[rows] @ weights for a CSR matrix X, leaving out the closed columns."""
    sums = np.empty(FIRST_LAYER_UNITS, total.dtype)
    for index, row in enumerate(rows):
        prefetched_row = rows[
            min(index + 2, len(rows) - 1)
        ]  # a batch's rows are scattered in memory
        for entry in range(
            starts[prefetched_row], starts[prefetched_row + 1], ENTRIES_PER_CACHE_LINE
        ):
            prefetch(columns, np.uint64(entry))
            prefetch(values, np.uint64(entry))
        for unit in range(FIRST_LAYER_UNITS):
            sums[unit] = total[index, unit]
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            column, value = np.uintp(columns[entry]), values[entry]
            if is_open[column]:
                for unit in range(FIRST_LAYER_UNITS):
                    sums[unit] += value * weights[column, unit]
        for unit in range(FIRST_LAYER_UNITS):
            total[index, unit] = sums[unit]


@kernel
def add_transposed_product(
    starts: Indices, columns: Indices, values: Floats, rows: Indices, errors: Floats, total: Floats
) -> None:
    """total += X[rows].T @ errors for a CSR matrix X."""
    for index, row in enumerate(rows):
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            column, value = np.uintp(columns[entry]), values[entry]
            for unit in range(FIRST_LAYER_UNITS):
                total[column, unit] += value * errors[index, unit]


@kernel
def update_layer(
    gradient: Floats,
    is_open: Flags,
    weights: Floats,
    latent: Floats,
    gated: Floats,
    velocity: Floats,
    first_moment: Floats,
    second_moment: Floats,
    settings: Floats,
    input_gradient: Floats,
) -> None:
    """Take one step of SGD with momentum on the weights, and one of Adam on their gates.

    `gradient` is with respect to input gate * weight gate * weight. Gates use the straight-through
    estimator. The gradient of each input's gate is written to `input_gradient`.
    """
    to_float = weights.dtype.type
    zero, one = to_float(0), to_float(1)
    rate, decay, gate_rate, penalty = settings[0], settings[1], settings[2], settings[3]
    for i in range(len(weights)):
        input_gate = one if is_open[i] else zero
        input_gate_gradient = zero
        for j in range(weights.shape[1]):
            input_gate_gradient += gradient[i, j] * gated[i, j]
        input_gradient[i] = input_gate_gradient
        for j in range(weights.shape[1]):
            gated_gradient = input_gate * gradient[i, j]
            weight_gradient = gated_gradient if latent[i, j] >= zero else zero
            gate_gradient = gated_gradient * weights[i, j] + penalty
            new_velocity = (
                to_float(MOMENTUM) * velocity[i, j] + weight_gradient + decay * weights[i, j]
            )
            new_first_moment = (
                to_float(ADAM_BETA1) * first_moment[i, j] + to_float(1 - ADAM_BETA1) * gate_gradient
            )
            new_second_moment = (
                to_float(ADAM_BETA2) * second_moment[i, j]
                + to_float(1 - ADAM_BETA2) * gate_gradient * gate_gradient
            )
            new_latent = latent[i, j] - gate_rate * new_first_moment / (
                np.sqrt(new_second_moment) + to_float(ADAM_EPSILON)
            )
            weight = weights[i, j] - rate * new_velocity
            velocity[i, j] = new_velocity
            first_moment[i, j] = new_first_moment
            second_moment[i, j] = new_second_moment
            weights[i, j], latent[i, j] = weight, min(max(new_latent, -one), one)
            gated[i, j] = weight if new_latent >= zero else zero
