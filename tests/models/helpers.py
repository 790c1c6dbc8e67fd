"""Small synthetic cohorts whose true risks are known."""

import json

import numpy as np

from explainers.cohorts.cohort import Cohort
from explainers.cohorts.fields import Field
from explainers.cohorts.schema import Endpoint, Schema, coded_frame
from explainers.explained import Outcome
from explainers.models.options import TrainingOptions
from explainers.models.verification import read_saved

DEFAULTS = TrainingOptions()
LEVELS = ("Low", "Middle", "High")


def made_up_cohort(rows=300, features=3, seed=0):
    """Age raises the risk strongly and the second feature weakly; the rest are noise."""
    rng = np.random.default_rng(seed)
    names = ["age", *(f"marker{number}" for number in range(1, features))]
    schema = Schema(
        title="Made up",
        synthetic=True,
        outcome=Outcome(event="Relapse", no_event="No relapse", phrase="relapse"),
        endpoint=Endpoint(column="relapse"),
        fields=[Field(name=n, label=n.title(), levels=LEVELS, ordered=True) for n in names],
    )
    codes = rng.integers(3, size=(rows, features))
    y = rng.random(rows) < 0.08 + 0.3 * codes[:, 0] + 0.1 * codes[:, 1]
    X = coded_frame(schema.fields, codes.T)
    return Cohort(schema, X, y.astype(np.int64), np.ones(rows))


def cohort_file(cohort, outcome="relapse"):
    return cohort.X.assign(**{outcome: cohort.y}).to_csv(index=False).encode()


def differences(service, document):
    return service.verify(read_saved(json.dumps(document)))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
