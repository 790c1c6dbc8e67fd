"""The four stages of section 4.2 of Jia et al. (2023): mask, remove, retrain and rank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from explainers.errors import Refusal
from explainers.metrics import Estimate, Predicted, auc
from explainers.progress import Progress, ignore_progress, part_of
from explainers.selection.inputs import (
    Matrix,
    MatrixSource,
    Scaling,
    encode_frame,
    make_constant_source,
)
from explainers.selection.kernels import Flags, Floats, Indices
from explainers.selection.removal import MAX_AUC_DROP, remove_greedily, score_single_features
from explainers.selection.report import RankedFeature, SelectionReport, Stage, StageName
from explainers.selection.training import (
    NetworkInputs,
    TrainingResult,
    TrainingSchedule,
    train_network,
)

MAX_FEATURES = 30  # the number of bars that a page can show
MAX_MASKED_FEATURES = 150  # removal time is quadratic in this
FALLBACK_FEATURE_COUNT = 8
MIN_EVENTS_PER_FEATURE = 5
MIN_EVENTS = {"training": 10, "test": 2}
MIN_RELIABLE_TEST_EVENTS = 50


@dataclass(frozen=True, eq=False)
class BinaryOutcomes:
    events: Flags
    weights: NDArray[np.float64]

    @property
    def minority_count(self) -> int:
        return int(min(self.events.sum(), (~self.events).sum()))

    def compute_auc(self, scores: Floats) -> Estimate:
        # Round, because matrix products do not guarantee equal outputs for equal rows.
        estimate = auc(Predicted(scores.astype(np.float64).round(5), self.events, self.weights))
        assert estimate is not None
        return estimate


@dataclass(frozen=True, eq=False)
class SelectionProblem:
    """Scaled inputs, split into training rows, which drive selection, and test rows."""

    names: Sequence[str]
    column_features: Indices  # each column's index in `names`
    get_matrix: MatrixSource
    training: BinaryOutcomes
    X_test: Matrix
    test: BinaryOutcomes


def select_features(
    X: pd.DataFrame,
    y: ArrayLike,
    test: ArrayLike,
    sample_weight: ArrayLike | None = None,
    max_features: int = MAX_FEATURES,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> SelectionReport:
    """Run BinMask, greedy removal, retraining and ranking.

    Parameters
    ----------
    X : DataFrame
        Numeric or Categorical columns.
    y : array-like of bool, shape (n_rows,)
    test : array-like of bool, shape (n_rows,)
        The rows on which the AUCs are measured. They do not influence the selection.
    sample_weight : array-like of shape (n_rows,), optional
        Rows of weight 0 are dropped.
    max_features : int, default=30
    seed : int, default=0
    progress : callable, optional
        Called with the completed fraction and the current step.

    Returns
    -------
    SelectionReport
    """
    events, held_out = np.asarray(y, dtype=np.bool_), np.asarray(test, dtype=np.bool_)
    weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, np.float64)
    is_training, is_test = ~held_out & (weights > 0), held_out & (weights > 0)
    numbers, column_features = encode_frame(X)
    scaling = Scaling.from_matrix(numbers[is_training])
    problem = SelectionProblem(
        names=[str(name) for name in X.columns],
        column_features=column_features,
        get_matrix=make_constant_source(scaling.apply(numbers[is_training])),
        training=BinaryOutcomes(events[is_training], weights[is_training]),
        X_test=scaling.apply(numbers[is_test]),
        test=BinaryOutcomes(events[is_test], weights[is_test]),
    )
    return run_stages(problem, max_features, seed, progress)


def run_stages(
    problem: SelectionProblem,
    max_features: int = MAX_FEATURES,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> SelectionReport:
    _check_events(problem)
    training, column_features = problem.training, problem.column_features
    data = NetworkInputs(
        problem.get_matrix,
        training.events[:, None].astype(np.float32),
        (training.weights / training.weights.mean()).astype(np.float32),
        column_features,
    )
    schedule = TrainingSchedule.from_data(data)
    unmasked_schedule = replace(schedule, input_penalty=0)
    max_count = min(max_features, training.minority_count // MIN_EVENTS_PER_FEATURE)

    def create_rng(stage: int) -> np.random.Generator:
        return np.random.default_rng([seed, stage])

    stage_progress = partial(part_of, progress)

    # With all inputs open, long training and large initial weights only add noise.
    short_schedule = replace(
        unmasked_schedule, steps=schedule.steps // 2, density=1.0, warmup_fraction=0.1
    )
    full_result = train_network(
        data,
        short_schedule,
        create_rng(0),
        None,
        stage_progress(0, 0.3, "Training on all features"),
    )
    stages = [_evaluate_stage("all", problem, full_result)]

    masked, notes = _train_mask(
        data, schedule, max_count, create_rng(1), stage_progress(0.3, 0.75, "Selecting features")
    )
    stages.append(_evaluate_stage("binmask", problem, masked))

    X = data.build_matrix(0, masked.selected)
    removal_progress = stage_progress(0.75, 0.85, "Removing features")
    remaining, auc_drop = remove_greedily(
        masked.network,
        X,
        training.events,
        training.weights,
        column_features,
        max_count,
        removal_progress,
    )
    is_retained = np.isin(np.arange(data.feature_count), remaining)
    masked.network.is_open[:] = is_retained[column_features]
    stages.append(_evaluate_stage("removal", problem, masked._replace(selected=is_retained)))

    narrow_data = data.select_columns(is_retained)
    # Keep the wide table's penalties, and adapt only the initial weights.
    final = train_network(
        narrow_data,
        replace(unmasked_schedule, density=narrow_data.compute_density()),
        create_rng(2),
        None,
        stage_progress(0.85, 1, "Retraining on those kept"),
    )
    names = [problem.names[feature] for feature in remaining]
    problem = replace(problem, X_test=problem.X_test[:, is_retained[column_features]])
    stages.append(_evaluate_stage("retrained", problem, final))
    single_scores = score_single_features(
        final.network, problem.X_test, narrow_data.column_features
    )
    ranking = [
        RankedFeature(name=name, auc=problem.test.compute_auc(scores).value)
        for name, scores in zip(names, single_scores, strict=True)
    ]
    return SelectionReport(
        features=tuple(names),
        stages=tuple(stages),
        ranking=tuple(sorted(ranking, key=lambda feature: -feature.auc)),
        training_rows=len(training.events),
        test_rows=len(problem.test.events),
        test_events=int(problem.test.events.sum()),
        notes=(*notes, *_list_warnings(problem, stages[-1], auc_drop, max_count < max_features)),
    )


def _check_events(problem: SelectionProblem) -> None:
    for split, outcomes in (("training", problem.training), ("test", problem.test)):
        if outcomes.minority_count < MIN_EVENTS[split]:
            raise Refusal(
                f"Selecting features needs at least {MIN_EVENTS[split]} {split} patients with "
                f"the event and as many without. There are {outcomes.events.sum():,} with it and "
                f"{(~outcomes.events).sum():,} without."
            )


def _train_mask(
    data: NetworkInputs,
    schedule: TrainingSchedule,
    max_count: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[TrainingResult, list[str]]:
    """Train the mask. Retrain to a fixed count if it selects none or over MAX_MASKED_FEATURES."""
    masked = train_network(data, schedule, rng, None, progress)
    selected_count = int(masked.selected.sum())
    if 0 < selected_count <= MAX_MASKED_FEATURES:
        return masked, []
    count, cause = MAX_MASKED_FEATURES, f"The penalty alone kept {selected_count:,} features"
    if not selected_count:
        # If the signal is spread over many correlated columns, none outweighs its penalty. At full
        # strength every weight's gate would close too, making the selection random.
        schedule = TrainingSchedule.from_data(data, strength=0.03)
        count = min(FALLBACK_FEATURE_COUNT, max_count, data.feature_count)
        cause = "No feature stood out by itself"
    retrained = train_network(data, schedule, rng, count, lambda _, step: progress(1, step))
    return retrained, [f"{cause}, so the mask was trained again to keep {count}."]


def _evaluate_stage(name: StageName, problem: SelectionProblem, trained: TrainingResult) -> Stage:
    estimate = problem.test.compute_auc(trained.network.predict_log_odds(problem.X_test))
    features = int(trained.selected.sum())
    interval = (estimate.low, estimate.high)
    return Stage(name=name, features=features, auc=estimate.value, interval=interval)


def _list_warnings(
    problem: SelectionProblem, final: Stage, auc_drop: float, is_limited_by_events: bool
) -> list[str]:
    notes = []
    if auc_drop >= MAX_AUC_DROP:
        reason = (
            "as many as this cohort's events support"
            if is_limited_by_events
            else "the most allowed"
        )
        notes.append(
            f"Removal went on to {final.features} feature{'s' * (final.features > 1)}, "
            f"{reason}. The training AUC fell by "
            f"{auc_drop:.3f}, where it would otherwise stop short of {MAX_AUC_DROP}."
        )
    if final.interval[0] <= 0.5:
        notes.append("On the test patients, these features are not clearly better than chance.")
    if problem.test.minority_count < MIN_RELIABLE_TEST_EVENTS:
        notes.append(
            "With so few patients the AUCs are rough, and another sample would choose other "
            "features. Read the list as one set that predicts, not as the causes."
        )
    return notes
