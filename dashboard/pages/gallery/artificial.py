"""A learner on an artificial concept, ready to be drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import pandas as pd

from dashboard.components.page import address
from dashboard.jobs import tasks
from dashboard.jobs.runner import JobRunner
from dashboard.jobs.types import JobNotReady, JobRequest, Queue, Subscriber
from dashboard.pages.gallery.panels import Chart, Exhibit, Overview
from explainers.errors import Refusal
from explainers.experiments.concepts import ROW_COUNT, ConceptSample, SyntheticConcept, get_concept
from explainers.experiments.optimal import optimal_explanations
from explainers.experiments.trial import Trial, list_pairs_and_triples
from explainers.explained import Bar, Interaction
from explainers.ime.coalitions import Floats
from explainers.learners import LEARNERS, check_learner
from explainers.models.overview import overview

SMALLEST_INTERACTION = 0.0005  # anything less would be listed as 0.0
FIRST_CHOICE = {"concept": "sphere", "learner": "svm", "instance": "1"}


@cache
def instances(concept: SyntheticConcept) -> ConceptSample:
    return concept.samples()[1]


@dataclass(frozen=True)
class Learnt:
    concept: SyntheticConcept
    learner: str
    trial: Trial

    @classmethod
    def from_job(
        cls, jobs: JobRunner, subscriber: Subscriber, concept: SyntheticConcept, learner: str
    ) -> Self:
        """A trial is deterministic and there are few, so the runner retains every result."""
        key, arguments = f"trial {concept.name} {learner}", (concept.name, learner)
        request = JobRequest(
            Queue.BATCH, key, tasks.run_gallery_trial, arguments, retains_result=True
        )
        try:
            return cls(concept, learner, jobs.get_result(request, subscriber))
        except JobNotReady as error:
            step = f"{LEARNERS[learner]} on {concept.name}: {error.status.step.lower()}"
            raise JobNotReady(replace(error.status, step=step)) from None

    @property
    def title(self) -> str:
        return LEARNERS[self.learner]

    def setting(self, row: int | None = None, who: str | None = None) -> str:
        subject = f"{who or self.title} on {self.concept.name}. {self.concept.rule}"
        if row is None:
            return subject
        return f"{subject} Instance {row + 1} is of class {instances(self.concept).y[row]}."

    def address(self, row: int) -> str:
        return address(
            "/gallery", concept=self.concept.name, learner=self.learner, instance=row + 1
        )

    def ime(self, row: int, title: str = "IME") -> Chart:
        prior, prediction = self.trial.prior, self.trial.predictions[row]
        bars = self._bars(row, self.trial.ime_contributions[row], self.trial.alone[row])
        caption = f"Class 1 goes from {prior:.0%} to {prediction:.0%}"
        return Chart(title, caption, bars, prior, prediction)

    def explain(self, row: int) -> Chart:
        bars = self._bars(row, self.trial.explain_contributions[row], self.trial.alone[row])
        caption = "Leaves out one value at a time"
        return Chart("EXPLAIN", caption, bars, self.trial.prior, self.trial.predictions[row])

    def optimal(self, row: int) -> Chart:
        ideal = optimal_explanations(self.concept, instances(self.concept).X.iloc[[row]])
        prior, prediction = ideal.prior, ideal.predictions[0]
        bars = self._bars(row, ideal.contributions[0], ideal.alone[0])
        caption = f"The true rule goes from {prior:.0%} to {prediction:.0%}"
        return Chart("Optimal", caption, bars, prior, prediction)

    def interactions(self, row: int) -> tuple[Interaction, ...]:
        terms = zip(list_pairs_and_triples(self.concept), self.trial.interactions[row], strict=True)
        found = [
            Interaction(features=features, value=value)
            for features, value in terms
            if abs(value) >= SMALLEST_INTERACTION
        ]
        return tuple(sorted(found, key=lambda interaction: -abs(interaction.value)))

    def overviews(self) -> tuple[Overview, Overview]:
        """The model's explanation, and the optimal one."""
        X, trial = instances(self.concept).X, self.trial
        quality = f"Brier score {trial.brier:.3f} · distance from the optimal {trial.distance:.3f}"
        # Rounded, or the dust of floating point would count as raising and lowering.
        learnt = trial.ime_contributions.round(12)
        ideal = optimal_explanations(self.concept, X).contributions.round(12)
        return (
            Overview(f"{self.title}, over {ROW_COUNT:,} instances", quality, overview(X, learnt)),
            Overview("Optimal", "The true rule, over the same instances", overview(X, ideal)),
        )

    def _bars(self, row: int, contributions: Floats, alone: Floats) -> tuple[Bar, ...]:
        """In the features' own order, so that charts side by side share their rows."""
        values = instances(self.concept).X.iloc[row]
        decimals = 0 if self.concept.levels else 2
        phrases = [f"{name} = {value:.{decimals}f}" for name, value in values.items()]
        return tuple(
            Bar(field=name, label=phrase, value="", phrase=phrase, contribution=share, alone=own)
            for name, phrase, share, own in zip(
                self.concept.features, phrases, contributions, alone, strict=True
            )
        )


def first_row(concept: SyntheticConcept, **values: int) -> int:
    """The first test instance with these values."""
    X = instances(concept).X
    return int(np.flatnonzero((X[list(values)].astype(int) == pd.Series(values)).all(axis=1))[0])


def chosen_exhibit(jobs: JobRunner, subscriber: Subscriber, choice: Mapping[str, str]) -> Exhibit:
    concept, learner = get_concept(choice["concept"]), check_learner(choice["learner"])
    number = choice["instance"].strip()
    if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= ROW_COUNT):
        raise Refusal(f"The instance is a whole number from 1 to {ROW_COUNT:,}.")
    learnt, row = Learnt.from_job(jobs, subscriber, concept, learner), int(number) - 1
    return Exhibit(
        learnt.setting(row),
        (learnt.ime(row), learnt.explain(row), learnt.optimal(row)),
        learnt.interactions(row),
        learnt.overviews(),
    )
