"""What a person chooses when training, and the names that a model may have."""

import re

from explainers.errors import Refusal
from explainers.explained import Frozen
from explainers.learners import check_learner

DEFAULT_HOLDOUT = 0.2
LARGEST_HOLDOUT = 0.9
LARGEST_SEED = 2**32 - 1
# A name is also a folder's, and part of addresses and of the names of downloads.
NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")


class TrainingOptions(Frozen):
    """With the cohort and its schema, these decide the model and so its version."""

    learner: str = "forest"
    holdout: float = DEFAULT_HOLDOUT
    seed: int = 0
    select: bool = False

    def check(self) -> None:
        check_learner(self.learner)
        if not 0 <= self.holdout <= LARGEST_HOLDOUT:
            raise Refusal(f"The held-out share must be between 0 and {LARGEST_HOLDOUT}.")
        if self.select and not self.holdout:
            raise Refusal("Feature selection is judged on held-out patients: hold some out.")
        if not 0 <= self.seed <= LARGEST_SEED:
            raise Refusal(f"The seed must be a whole number between 0 and {LARGEST_SEED}.")


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise Refusal(
            "A model's name is up to 64 letters (a to z), digits, dots, hyphens and underscores, "
            "and starts and ends with a letter or digit, such as breast-2024."
        )
