"""An explained patient as people see it: figures, labels and the model's identity together.

It needs no model to be drawn, so a stored copy still shows what a rater saw after the model has
been retrained or deleted. Evaluations store it as JSON: add fields only with a default.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Range = tuple[float, float]
Method = Literal["ime", "explain"]
Marginals = Literal["refit", "perturb"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Outcome(Frozen):
    """The words for what is predicted."""

    event: str  # "Recurrence"
    no_event: str  # "No recurrence"
    people: str = "patients"  # "women"
    phrase: str  # completes "71 in 100 women like this ...": "have a recurrence within 5 years"


class ModelStamp(Frozen):
    name: str
    version: str
    title: str
    outcome: Outcome
    learner: str = "forest"
    synthetic: bool = False
    absolute_risk: bool = True  # False where controls were sampled, which inflates every score

    @property
    def reference(self) -> str:
        """Names one version of one model, as in "rotterdam@2c26f5651442"."""
        return f"{self.name}@{self.version}"


class Bar(Frozen):
    """One known value and its share of the prediction."""

    field: str
    label: str  # "Positive nodes"
    value: str  # "4–9"
    phrase: str  # the value inside a sentence: "4–9 nodes"
    contribution: float
    alone: float
    range: Range | None = None
    sampling_error: float | None = None  # one standard error, where subsets were sampled


class Interaction(Frozen):
    features: tuple[str, ...]
    value: float
    range: Range | None = None


class ExplainedPatient(Frozen):
    model: ModelStamp
    id: str
    values: dict[str, str | None]  # every field of the model, in its order; None is unknown
    labels: dict[str, str]  # likewise
    prior: float
    prediction: float
    range: Range | None = None
    bars: tuple[Bar, ...]  # largest first
    interactions: tuple[Interaction, ...]  # largest first
    method: Method = "ime"
    marginals: Marginals = "refit"
    sampled: bool = False
