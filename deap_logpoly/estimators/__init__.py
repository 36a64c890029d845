"""The search behind scikit-learn's interface."""

from ._classifier import LogisticPolynomialClassifier, settings_of, weights_of

__all__ = ["LogisticPolynomialClassifier", "settings_of", "weights_of"]
