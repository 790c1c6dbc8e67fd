"""The choices that turn a cohort into a model: who is held out, the leaf size, the version."""

import hashlib
from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.backends.base import MEMORY_BUDGET_MB
from explainers.cohorts.cohort import Cohort
from explainers.cohorts.packing import level_numbers
from explainers.errors import Refusal, SettingError
from explainers.explainer import Explainer
from explainers.learners import make_learner
from explainers.metrics import Flags, Predicted, brier
from explainers.models.options import TrainingOptions
from explainers.value_functions.budget import DEFAULT_BUDGET
lazy from explainers.backends.forest.estimator import Forest

# Raise this whenever a change makes the same cohort and options give other figures.
RECIPE = 1
MOST_FEATURES = 100
FEWEST_OUTCOMES = 10
LEAF_SIZES = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
USUAL_LEAVES = 250  # time and memory follow the leaves in a tree, so leaves grow with the cohort
FEWEST_LEAVES = 10
TIE = 0.01  # of what the model gains over giving everyone the same risk
WORTH_SMALLER = 0.03  # likewise
TRIAL_TREE_ROWS = 500_000  # a large cohort tells leaf sizes apart with fewer trees


def part(cohort: Cohort, rows: Flags | NDArray[np.intp]) -> Cohort:
    X = cohort.X.iloc[rows].reset_index(drop=True)
    return Cohort(cohort.schema, X, cohort.y[rows], cohort.weights[rows])


def known(cohort: Cohort) -> Flags:
    return cohort.weights > 0


def draw_held_out(cohort: Cohort, share: float, seed: int) -> Flags:
    """A random share of each kind of patient, so both sides have the cohort's event rate.

    A copy goes with its first row. It has no weight, so no fit or later split uses it.
    """
    if cohort.first_indices is not None:
        is_first, held_out = ~cohort.is_copy, np.zeros(len(cohort.y), bool)
        held_out[is_first] = draw_held_out(part(cohort, is_first), share, seed)
        return held_out[cohort.first_indices]
    places = _spread(cohort, np.random.default_rng([seed, 0]))
    return np.asarray(np.floor((places + 1) * share + 0.5) > np.floor(places * share + 0.5))


def draw_folds(cohort: Cohort, folds: int, seed: int) -> NDArray[np.intp]:
    return _spread(cohort, np.random.default_rng([seed, 1])) % folds


def _spread(cohort: Cohort, rng: np.random.Generator) -> NDArray[np.intp]:
    """Each patient's place when shuffled within unknown outcomes, non-events and events."""
    order = np.lexsort((rng.random(len(cohort.y)), cohort.y, known(cohort)))
    return np.argsort(order)


def check_trainable(cohort: Cohort, held_out: Flags, options: TrainingOptions) -> None:
    if len(cohort.schema.fields) > MOST_FEATURES and not options.select:
        raise SettingError(
            f"The cohort has {len(cohort.schema.fields):,} features, and a model can explain "
            f"{MOST_FEATURES}. Use fewer, or let training select a few features.",
            "select",
        )
    without, with_event = np.bincount(cohort.y[known(cohort) & ~held_out], minlength=2)
    if min(without, with_event) < FEWEST_OUTCOMES:
        after = " after holding some out" if held_out.any() else ""
        raise Refusal(
            f"Training needs at least {FEWEST_OUTCOMES} patients with the event and "
            f"{FEWEST_OUTCOMES} without. This cohort has {with_event:,} and {without:,}{after}."
        )


def choose_leaf_size(training: Cohort, seed: int) -> int:
    """By out-of-bag Brier score, among the sizes whose sub-models fit in memory.

    Larger leaves are cheaper and steadier, so they win a tie.
    """
    rows = len(training.y)
    sizes = [size for size in LEAF_SIZES if size <= rows / FEWEST_LEAVES] or [LEAF_SIZES[0]]
    trees = int(np.clip(TRIAL_TREE_ROWS // rows, 15, Forest().trees))
    scores: dict[int, float] = {}

    def gain(place: int) -> float:
        """Over giving everyone the same risk."""
        if place not in scores:
            forest = Forest(trees, sizes[place], seed).fit(training.X, training.y, training.weights)
            left_out = Predicted(forest.out_of_bag()[:, 1], training.y == 1, training.weights)
            scores[place] = training.prior * (1 - training.prior) - brier(left_out).value
        return scores[place]

    last = len(sizes) - 1
    place = usual = min(bisect_left(sizes, rows / USUAL_LEAVES), last)
    while place < last and gain(place + 1) >= _less_a_tie(max(map(gain, range(usual, place + 1)))):
        place += 1
    # Rare events and crisp rules need finer leaves than the cohort's size suggests.
    while 0 < place <= usual and gain(place - 1) > max(gain(place), 0) * (1 + WORTH_SMALLER):
        place -= 1
    return next((size for size in sizes[place:] if _fits(training, size, seed)), sizes[last])


def _less_a_tie(gain: float) -> float:
    return gain - TIE * max(gain, 0)


def _fits(training: Cohort, min_leaf: int, seed: int) -> bool:
    """With the smallest sample of subsets that an Explainer falls back on."""
    forest = Forest(min_leaf=min_leaf, seed=seed)
    leanest = Explainer(forest, ranges=True, budget=DEFAULT_BUDGET // 4, seed=seed)
    return leanest.estimate(training.X, training.y, training.weights).megabytes <= MEMORY_BUDGET_MB


def learner_for(options: TrainingOptions, min_leaf: int | None) -> Any:
    if min_leaf is None:
        return make_learner(options.learner, options.seed)
    return Forest(min_leaf=min_leaf, seed=options.seed)


def explainer_for(options: TrainingOptions, min_leaf: int | None) -> Explainer:
    """Ranges need 16 more fits of every sub-model, which only the forest can afford."""
    return Explainer(learner_for(options, min_leaf), ranges=min_leaf is not None, seed=options.seed)


def version_of(cohort: Cohort, options: TrainingOptions, held_out: Flags) -> str:
    """The same for the same coded cohort, schema and options, on any machine and on any day."""
    digest = hashlib.sha256(f"{RECIPE} {options.model_dump_json()}".encode())
    digest.update(cohort.schema.to_toml().encode())
    weights = cohort.weights.astype("<f4")  # the last bits of a double may differ between machines
    for array in (level_numbers(cohort), cohort.y.astype("u1"), weights, held_out):
        digest.update(array.tobytes())
    return digest.hexdigest()[:12]
