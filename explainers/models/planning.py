"""What training will cost, before it starts."""

from dataclasses import dataclass

from explainers.models import recipe
from explainers.models.training import Training

SELECTED_FEATURES = 30
SELECTION_SECONDS_PER_CELL = 1e-6
SELECTION_SECONDS_PER_FEATURE = 1e-3  # however few the patients, it takes 1,500 steps
CHECKS_SHARE = 0.3  # validation and the model explanation, beside the fit
START_SECONDS = 3
BASE_MEGABYTES = 250  # Python and the libraries
WORKING_COPIES = 2  # of the sub-models, while they are fitted
SECONDS_PER_ROW = 2e-5  # choosing the leaves, and the yardstick


@dataclass(frozen=True)
class TrainingPlan:
    sampled: bool
    subsets: int
    seconds: float  # of one processor
    megabytes: float  # of the finished sub-models
    training_rows: int
    held_out_rows: int
    selects: bool

    @property
    def summary(self) -> str:
        if self.selects:
            method = "exact if selection leaves few enough features, and otherwise sampled"
        elif self.sampled:
            method = f"sampled, from {self.subsets:,} subsets of the features"
        else:
            method = f"exact, from all {self.subsets:,} subsets of the features"
        about = "up to" if self.selects else "about"
        memory = round(BASE_MEGABYTES + WORKING_COPIES * self.megabytes, -1)
        return (
            f"Training on {self.training_rows:,} patients, with {self.held_out_rows:,} held out, "
            f"should take {about} {_duration(self.seconds)} on one processor and {about} "
            f"{memory:,.0f} MB of memory. Its IME explanations will be {method}."
        )


def plan(training: Training) -> TrainingPlan:
    cohort, options = training.cohort, training.options
    rows, features = cohort.X.shape
    seconds = START_SECONDS + SECONDS_PER_ROW * rows
    if options.select:
        seconds += features * (SELECTION_SECONDS_PER_FEATURE + SELECTION_SECONDS_PER_CELL * rows)
        training = training.keeping(cohort.schema.names[:SELECTED_FEATURES])
    fitted, explainer = training.fitted, recipe.explainer_for(options, training.min_leaf)
    cost = explainer.estimate(fitted.X, fitted.y, fitted.weights)
    return TrainingPlan(
        sampled=cost.sampled,
        subsets=cost.subsets,
        seconds=seconds + cost.seconds * (1 + CHECKS_SHARE),
        megabytes=cost.megabytes,
        training_rows=int((~training.held_out & ~cohort.is_copy).sum()),
        held_out_rows=int((training.held_out & ~cohort.is_copy).sum()),
        selects=options.select,
    )


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{5 * max(1, round(seconds / 5))} seconds"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} minutes"
    return f"{round(seconds / 3600):,} hours"
