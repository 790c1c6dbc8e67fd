"""Explaining classifiers with IME: the library behind the dashboard."""

lazy from explainers.backends.forest.estimator import Forest
lazy from explainers.explainer import Explainer
lazy from explainers.selection.selector import BinMaskSelector

__all__ = ["BinMaskSelector", "Explainer", "Forest"]
