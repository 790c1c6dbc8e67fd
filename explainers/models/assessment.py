"""Measuring a fitted model on held-out patients, by cross-validation, and on other cohorts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from explainers.backends.sklearn.submodel import fit_weighted
from explainers.cohorts.cohort import Cohort
from explainers.errors import Refusal
from explainers.explainer import Explainer
from explainers.learners import make_learner
from explainers.metrics import Floats, Predicted
from explainers.models.overview import Influence, overview
from explainers.models.recipe import draw_folds, known, part
from explainers.models.validation import Kind, Validation, assess
from explainers.progress import Progress, ignore_progress

FOLDS = 10
OVERVIEWED = (200, 1000)  # patients: the fewer, the more subsets each one takes
OVERVIEW_PREDICTIONS = 1_000_000
FEWEST_OVERVIEWED = 20
MOST_FITTED_PATTERNS = 50


def validate(
    explainer: Explainer,
    training: Cohort,
    cohort: Cohort,
    kind: Kind,
    title: str,
    description: str = "",
) -> Validation:
    """On patients whom the model never saw, with the risks that its users would be given."""
    tested = part(cohort, known(cohort))
    if not len(tested.y):
        raise Refusal("No patient's outcome is known, so there is nothing to measure.")
    notices = list(cohort.notices)
    if explainer.sampled and len(tested.X.isna().drop_duplicates()) > MOST_FITTED_PATTERNS:
        risks = _fit_and_predict(explainer.learner, training, tested.X)
        notices.append(_EMPTY_CELLS)
    else:
        risks = explainer.predict(tested.X)
    yardstick = _fit_and_predict(make_learner("logistic"), training, tested.X)
    return _assessed(kind, title, description, notices, cohort, risks, yardstick)


def cross_validate(
    learner: Any, cohort: Cohort, seed: int, progress: Progress = ignore_progress
) -> Validation:
    """Every patient is predicted once, by a model made in the same way without them."""
    tested = part(cohort, known(cohort))
    folds = draw_folds(tested, FOLDS, seed)
    risks, yardstick = np.empty((2, len(folds)))
    for fold in range(FOLDS):
        progress(fold / FOLDS, "Cross-validating")
        others, X = part(tested, folds != fold), tested.X[folds == fold]
        risks[folds == fold] = _fit_and_predict(learner, others, X)
        yardstick[folds == fold] = _fit_and_predict(make_learner("logistic"), others, X)
    description = (
        f"The whole cohort in {FOLDS} parts, each predicted by a model fitted to the rest with "
        "this one's settings. It measures the method, on more patients than were held out."
    )
    notices = [_EMPTY_CELLS] if tested.X.isna().any(axis=None) else []
    return _assessed(
        "cross_validated", "Cross-validation", description, notices, cohort, risks, yardstick
    )


def model_overview(
    explainer: Explainer, cohort: Cohort, held_out: Cohort, progress: Progress = ignore_progress
) -> tuple[tuple[Influence, ...], str]:
    """Over the held-out patients, or where they are too few, the cohort; and which it was."""
    for source, whom in ((held_out, "held-out patients"), (cohort, "patients of the cohort")):
        # A sampled model would have to be fitted again for each pattern of unknown values.
        X = source.X.dropna() if explainer.sampled else source.X.dropna(how="all")
        if len(X) < FEWEST_OVERVIEWED:
            continue
        if explainer.sampled and len(X) < len(source.X):
            whom += " with every value known"
        affordable = int(np.clip(OVERVIEW_PREDICTIONS // explainer.subsets, *OVERVIEWED))
        X = X.sample(min(len(X), affordable), random_state=0)
        contributions = explainer.explain(
            X, progress=lambda done, _: progress(done, "Explaining the model")
        ).contributions
        labels = {field.name: field.label for field in cohort.schema.fields}
        features = sorted(overview(X, contributions, labels), key=lambda feature: -feature.size)
        return tuple(features), f"{len(X):,} {whom}"
    return (), ""


_EMPTY_CELLS = (
    "Empty cells are treated here as in training. The patient page instead asks a model fitted "
    "without that feature, so its risks for such patients differ a little."
)


def _fit_and_predict(learner: Any, training: Cohort, X: pd.DataFrame) -> Floats:
    from sklearn.base import clone

    fitted = clone(learner)
    fit_weighted(fitted, training.X, training.y, training.weights)
    return np.asarray(fitted.predict_proba(X)[:, 1], np.float64)


def _assessed(
    kind: Kind,
    title: str,
    description: str,
    notices: Sequence[str],
    cohort: Cohort,
    risks: Floats,
    yardstick: Floats,
) -> Validation:
    tested = part(cohort, known(cohort))
    model, rival = (Predicted(r, tested.y == 1, tested.weights) for r in (risks, yardstick))
    measured = assess(kind, title, model, rival, tested.X, len(cohort.y))
    words = {"description": description, "notices": (*notices, *measured.notices)}
    return measured.model_copy(update={**words, "unread_rows": cohort.unread_rows})
