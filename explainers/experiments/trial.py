"""One learner on one concept: fitted on the training sample, and explained on the test sample."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from explainers.experiments.concepts import TARGET, SyntheticConcept
from explainers.experiments.optimal import optimal_explanations
from explainers.explainer import Explainer
from explainers.ime.coalitions import Floats
from explainers.learners import make_learner
from explainers.progress import Progress, ignore_progress, part_of


@dataclass(frozen=True, eq=False)
class Trial:
    """Arrays have a row for each test instance."""

    brier: float
    distance: float  # Euclidean, from the optimal contributions; the mean over instances
    prior: float
    predictions: Floats
    alone: Floats
    ime_contributions: Floats
    explain_contributions: Floats
    interactions: Floats  # one column per entry of `list_pairs_and_triples`


def run_trial(
    concept: SyntheticConcept,
    learner: str,
    seed: int = 0,
    progress: Progress = ignore_progress,
    n_jobs: int = -1,
) -> Trial:
    training, test = concept.samples(seed)
    explainer = Explainer(make_learner(learner, seed), seed=seed, n_jobs=n_jobs)
    explainer.fit(training.X, training.y, progress=part_of(progress, 0, 0.9))
    progress(0.9, "Explaining the test instances")
    explanations = explainer.explain(test.X, TARGET)
    errors = explanations.contributions - optimal_explanations(concept, test.X).contributions
    terms = [{term.features: term.value for term in row.terms(max_order=3)} for row in explanations]
    groups = list_pairs_and_triples(concept)
    return Trial(
        brier=float(np.mean((explanations.predictions - (test.y == TARGET)) ** 2)),
        distance=float(np.linalg.norm(errors, axis=1).mean()),
        prior=explanations.prior,
        predictions=explanations.predictions,
        alone=explanations.alone,
        ime_contributions=explanations.contributions,
        explain_contributions=explainer.explain(test.X, TARGET, "explain").contributions,
        interactions=np.array([[values[group] for group in groups] for values in terms]),
    )


def list_pairs_and_triples(concept: SyntheticConcept) -> list[tuple[str, ...]]:
    return [*combinations(concept.features, 2), *combinations(concept.features, 3)]
