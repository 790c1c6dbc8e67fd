"""Logistic regression."""

from sklearn.linear_model import LogisticRegression

from explainers.estimators.base import LinearMap, to_probabilities
from explainers.ime.coalitions import Floats


class FastLogisticRegression(LogisticRegression):  # type: ignore[misc]
    """Predicts without input validation, which the pipeline's encoder makes redundant."""

    def predict_proba(self, X: Floats) -> Floats:
        return to_probabilities(LinearMap.from_estimator(self).compute_scores(X))
