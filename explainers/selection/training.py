"""Training the network with its L0 penalties, on a schedule that follows from the data's size."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from explainers.progress import Progress, ignore_progress
from explainers.selection.gates import GatedLayer, InputMask
from explainers.selection.inputs import Matrix, MatrixSource
from explainers.selection.kernels import ADAM_BETA1, ADAM_BETA2, Flags, Floats, Indices
from explainers.selection.network import GatedNetwork

MAX_BATCH_SIZE = 256
MIN_STEPS = 1500
MAX_LEARNING_RATE = 0.1
GATE_RATE = 3e-3
PENALTY_RAMP_FRACTION = 0.8  # the fraction of steps over which the input penalty rises from 0


@dataclass(frozen=True, eq=False)
class NetworkInputs:
    get_matrix: MatrixSource  # already scaled
    targets: Floats  # (rows, outputs), each 0 or 1
    weights: Floats  # with a mean of 1
    column_features: Indices  # ascending; a feature's columns share one gate

    @property
    def feature_count(self) -> int:
        return int(self.column_features[-1]) + 1

    def build_matrix(self, epoch: int, features: Flags | None = None) -> Matrix:
        """Return the full-width matrix, with the columns outside `features` empty."""
        columns = np.arange(len(self.column_features))
        if features is None or features.all():
            return self.get_matrix(epoch, columns)
        columns = columns[features[self.column_features]]
        X = self.get_matrix(epoch, columns)
        indices = columns.astype(X.indices.dtype)[X.indices]
        return sparse.csr_array(
            (X.data, indices, X.indptr), (X.shape[0], len(self.column_features))
        )

    def compute_density(self) -> float:
        """Return the fraction of values that are not zero, counting at least one per row."""
        X = self.build_matrix(0)
        return max(int(np.count_nonzero(X.data)), X.shape[0]) / (X.shape[0] * X.shape[1])

    def select_columns(self, features: Flags) -> Self:
        selected_columns = np.flatnonzero(features[self.column_features])
        return replace(
            self,
            get_matrix=lambda epoch, columns: self.get_matrix(epoch, selected_columns[columns]),
            column_features=(np.cumsum(features) - 1)[self.column_features[selected_columns]],
        )


@dataclass(frozen=True)
class TrainingSchedule:
    steps: int
    batch_size: int
    density: float  # the fraction of input values that are not zero
    decay: float
    weight_penalty: float  # per open gate, added to the mean cross-entropy
    input_penalty: float  # likewise; 0 leaves every input open
    warmup_fraction: float = 0.25  # of the steps, during which the gates are frozen

    @classmethod
    def from_data(cls, data: NetworkInputs, strength: float = 1.0) -> Self:
        """Scale the penalties with the gradient that an uninformative input receives by chance.

        That gradient falls with sqrt(rows), and rises with the outcome's standard deviation and the
        density. The constants were fitted on simulated tables of 100 to 40,000 rows.
        """
        rows = len(data.targets)
        rates = np.average(data.targets, axis=0, weights=data.weights)
        outcome_std = math.sqrt(float(rates @ (1 - rates)))
        density = data.compute_density()
        standard_error = (
            float(np.linalg.norm(data.weights)) / rows
        )  # 1 / √rows, if the weights are equal
        noise_gradient = outcome_std * density**0.3 * standard_error
        # In a small table, the best of many uninformative inputs gains about log(inputs) / rows.
        input_penalty = max(
            0.54 * noise_gradient, 0.7 * math.log(data.feature_count) * standard_error**2
        )
        batch = min(max(rows // 16, 32), MAX_BATCH_SIZE)
        steps_per_epoch = rows // batch
        steps = max(MIN_STEPS, min(40 * steps_per_epoch, 6400), 10 * steps_per_epoch)
        return cls(
            steps,
            batch,
            density,
            1.2 * noise_gradient,
            strength * 0.03 * noise_gradient,
            strength * input_penalty,
        )


class TrainingResult(NamedTuple):
    network: GatedNetwork  # its inputs are open for the selected features alone
    smoothed: Floats
    selected: Flags


def train_network(
    data: NetworkInputs,
    schedule: TrainingSchedule,
    rng: np.random.Generator,
    count: int | None = None,
    progress: Progress = ignore_progress,
) -> TrainingResult:
    """Train the network. With `count`, the number of open inputs decays to that value."""
    trainer = _NetworkTrainer(data, schedule, rng, count)
    rows = len(data.targets)
    steps_per_epoch = max(1, rows // schedule.batch_size)
    with threadpool_limits(1):  # batches are too small to gain from more threads
        for epoch, first_step in enumerate(range(0, schedule.steps, steps_per_epoch)):
            progress(first_step / schedule.steps, "Training a network")
            X = data.build_matrix(epoch, trainer.mask.is_active)
            batches = np.array_split(rng.permutation(rows), steps_per_epoch)
            for step, batch in zip(range(first_step, schedule.steps), batches, strict=False):
                trainer.step(step, X, np.sort(batch))
    selected = trainer.mask.select_features(count)
    trainer.network.is_open[:] = selected[data.column_features]
    return TrainingResult(trainer.network, trainer.mask.smoothed, selected)


class _NetworkTrainer:
    def __init__(
        self,
        data: NetworkInputs,
        schedule: TrainingSchedule,
        rng: np.random.Generator,
        count: int | None,
    ) -> None:
        self.data, self.schedule, self.count = data, schedule, count
        base_rates = np.average(data.targets, axis=0, weights=data.weights)
        self.network = network = GatedNetwork.initialize(
            len(data.column_features), schedule.density, base_rates, rng
        )
        inputs = [network.is_open, *(np.ones(len(w), np.bool_) for w in network.weights[1:])]
        self.layers = list(map(GatedLayer, network.weights, network.biases, inputs, strict=True))
        self.mask = InputMask(data.feature_count)

    def step(self, step: int, X: Matrix, rows: Indices) -> None:
        data, schedule = self.data, self.schedule
        fraction_done = step / schedule.steps
        rate = (
            MAX_LEARNING_RATE
            * schedule.batch_size
            / MAX_BATCH_SIZE
            * _compute_cosine_decay(fraction_done)
        )
        gate_rate = _compute_gate_rate(step, fraction_done, schedule.warmup_fraction)
        settings = np.array([rate, schedule.decay, gate_rate, schedule.weight_penalty], np.float32)
        row_weights = data.weights[rows] / len(rows)
        gradients = self.network.compute_gradients(X, rows, data.targets[rows], row_weights)
        for layer, gated_gradient, bias_gradient in zip(self.layers, *gradients, strict=True):
            layer.step(gated_gradient, bias_gradient, settings)
        if schedule.input_penalty:
            gradient = np.bincount(data.column_features, self.layers[0].input_gradient)
            penalty = schedule.input_penalty * min(1.0, fraction_done / PENALTY_RAMP_FRACTION)
            self.mask.step(gradient + penalty, gate_rate, self._get_open_count(fraction_done))
            self.network.is_open[:] = self.mask.is_open[data.column_features]

    def _get_open_count(self, fraction_done: float) -> int | None:
        warmup_fraction = self.schedule.warmup_fraction
        if self.count is None or fraction_done < warmup_fraction:
            return None
        ramp_fraction = min(
            1.0, (fraction_done - warmup_fraction) / (PENALTY_RAMP_FRACTION - warmup_fraction)
        )
        return round(
            math.pow(self.data.feature_count, 1 - ramp_fraction)
            * math.pow(self.count, ramp_fraction)
        )


def _compute_cosine_decay(fraction_done: float) -> float:
    return (1 + math.cos(math.pi * fraction_done)) / 2


def _compute_gate_rate(step: int, fraction_done: float, warmup_fraction: float) -> float:
    """Return Adam's learning rate, including its bias correction."""
    if fraction_done < warmup_fraction:
        return 0.0
    correction = math.sqrt(1 - ADAM_BETA2 ** (step + 1)) / (1 - ADAM_BETA1 ** (step + 1))
    return (
        GATE_RATE
        * _compute_cosine_decay((fraction_done - warmup_fraction) / (1 - warmup_fraction))
        * correction
    )
