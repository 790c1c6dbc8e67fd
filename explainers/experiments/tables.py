"""Reproducing the paper's Tables 3 and 6, each cell with its published value."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from threadpoolctl import threadpool_limits

from explainers.experiments.concepts import CONCEPTS, TARGET, SyntheticConcept
from explainers.experiments.paper import TABLE_3, TABLE_6
from explainers.experiments.trial import run_trial
from explainers.explainer import Explainer
from explainers.learners import make_learner
from explainers.models.overview import overview
from explainers.progress import Progress, ignore_progress, part_of

TOLERANCE = 0.05  # distances within this of the paper's count as equal


@dataclass(frozen=True)
class QualityResult:
    dataset: str
    learner: str
    brier: float
    distance: float
    paper_brier: float | None  # None where the paper has no such cell
    paper_distance: float | None

    @property
    def difference(self) -> str:
        """How the distance compares with the paper's; empty if it is within the tolerance."""
        if self.paper_distance is None or abs(self.distance - self.paper_distance) <= TOLERANCE:
            return ""
        return "better" if self.distance < self.paper_distance else "worse"


@dataclass(frozen=True)
class TimingResult:
    """CPU seconds. As in the paper, the first two include fitting every sub-model."""

    dataset: str
    learner: str
    one: float
    all: float  # all test instances, aggregated into a model explanation
    once_fitted: float  # one instance, excluding the fit
    paper_one: float | None
    paper_all: float | None


def compute_table_3(
    concepts: Sequence[SyntheticConcept],
    learners: Sequence[str],
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> list[QualityResult]:
    cells = []
    for concept, learner, cell_progress in _iter_cells(concepts, learners, progress):
        trial = run_trial(concept, learner, seed, cell_progress)
        published = TABLE_3.get((concept.name, learner), (None, None))
        cells.append(QualityResult(concept.name, learner, trial.brier, trial.distance, *published))
    return cells


def compute_table_6(
    concepts: Sequence[SyntheticConcept],
    learners: Sequence[str],
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> list[TimingResult]:
    """Time each cell on one thread of this process, so that its CPU time is the total cost."""
    warmup, _ = CONCEPTS["cross"].samples(seed)
    for learner in learners:  # warm up, to exclude imports and compilation
        explainer = Explainer(make_learner(learner), n_jobs=1).fit(warmup.X[["I1"]], warmup.y)
        explainer.explain(warmup.X[:1])
        explainer.explain(warmup.X)
    with threadpool_limits(1):
        return [
            _measure_timing(concept, learner, seed, cell_progress)
            for concept, learner, cell_progress in _iter_cells(concepts, learners, progress)
        ]


def _measure_timing(
    concept: SyntheticConcept, learner: str, seed: int, progress: Progress
) -> TimingResult:
    training, test = concept.samples(seed)
    start = time.process_time()
    explainer = Explainer(make_learner(learner, seed), seed=seed, n_jobs=1)
    explainer.fit(training.X, training.y, progress=progress)
    fit_end = time.process_time()
    explainer.explain(test.X[:1], TARGET)
    first_end = time.process_time()
    overview(test.X, explainer.explain(test.X, TARGET).contributions)
    all_seconds = time.process_time() - first_end
    fit_seconds, one_seconds = fit_end - start, first_end - fit_end
    published = TABLE_6.get((concept.name, learner), (None, None))
    return TimingResult(
        concept.name,
        learner,
        fit_seconds + one_seconds,
        fit_seconds + all_seconds,
        one_seconds,
        *published,
    )


def _iter_cells(
    concepts: Sequence[SyntheticConcept], learners: Sequence[str], progress: Progress
) -> Iterator[tuple[SyntheticConcept, str, Progress]]:
    """Yield each cell with a progress range proportional to its number of sub-models."""
    total = len(learners) * sum(2 ** len(concept.features) for concept in concepts)
    done = 0
    for concept, learner in product(concepts, learners):
        start, done = done, done + 2 ** len(concept.features)
        step = f"{concept.name}, {learner}"
        yield concept, learner, part_of(progress, start / total, done / total, step)
