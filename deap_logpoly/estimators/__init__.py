"""The search behind scikit-learn's interface."""

from ._classifier import LogisticPolynomialClassifier
from ._estimator import SearchEstimator
from ._regressor import PolynomialRegressor

__all__ = [
    "LogisticPolynomialClassifier",
    "PolynomialRegressor",
    "SearchEstimator",
]
