"""The learners that a model may use, by name."""

from typing import Any

from explainers.errors import Refusal
lazy from explainers.backends.forest.estimator import Forest
lazy from explainers.estimators.pipelines import build_pipeline

LEARNERS = {
    "forest": "Random forest",
    "bayes": "Naive Bayes",
    "tree": "Decision tree",
    "knn": "Nearest neighbours",
    "svm": "Polynomial SVM",
    "mlp": "Neural network",
    "logistic": "Logistic regression",
}


def check_learner(name: str) -> str:
    if name not in LEARNERS:
        raise Refusal(f"The learner must be one of {', '.join(LEARNERS)}.")
    return name


def make_learner(name: str, seed: int = 0) -> Any:
    """Create an unfitted classifier that accepts any subset of numeric or Categorical columns.

    Parameters
    ----------
    name : str
        A key of `LEARNERS`.
    seed : int, default=0

    Returns
    -------
    Forest or sklearn.pipeline.Pipeline
        A pipeline's last step is named "model" and takes sample weights.
    """
    if check_learner(name) == "forest":
        return Forest(seed=seed)
    return build_pipeline(name, seed)
