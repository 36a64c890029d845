"""The search behind scikit-learn's interface."""

from ._classifier import LogisticPolynomialClassifier
from ._estimator import SearchEstimator, settings_of, task_for, weights_of
from ._regressor import PolynomialRegressor

__all__ = [
    "LogisticPolynomialClassifier",
    "PolynomialRegressor",
    "SearchEstimator",
    "settings_of",
    "task_for",
    "weights_of",
]
