"""Each learner's pipeline. The same parameters serve synthetic concepts and real cohorts."""

from sklearn.pipeline import Pipeline

from explainers.estimators.bayes import NaiveBayes
from explainers.estimators.encoding import OrdinalEncoder, StandardizingEncoder
from explainers.estimators.logistic import FastLogisticRegression
from explainers.estimators.neighbours import NearestNeighbours
from explainers.estimators.network import NeuralNetwork
from explainers.estimators.svm import PolynomialSVM
from explainers.estimators.tree import PrunedTree


def build_pipeline(name: str, seed: int) -> Pipeline:
    encoder, model = {
        "bayes": (OrdinalEncoder(), NaiveBayes()),
        "tree": (StandardizingEncoder(), PrunedTree(seed)),
        "knn": (StandardizingEncoder(), NearestNeighbours(seed)),
        "svm": (StandardizingEncoder(), PolynomialSVM(seed)),
        "mlp": (StandardizingEncoder(), NeuralNetwork(seed)),
        # One coefficient per level, since risk is seldom linear in the level's index.
        "logistic": (
            StandardizingEncoder(use_order=False),
            FastLogisticRegression(alpha=4, max_iter=1000),
        ),
    }[name]
    return Pipeline([("encode", encoder), ("model", model)])
