"""The scikit-learn pipelines behind `explainers.learners`. Their modules are slow to import.

An explanation calls thousands of them with one row each, and scikit-learn's input validation would
take ten times as long as the arithmetic. So they fit with scikit-learn and predict with NumPy.
"""

# Increment when a fitted pipeline's class names or attributes change, to invalidate cached ones.
STATE_VERSION = 3
