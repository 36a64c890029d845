"""The estimators, with scikit-learn's interface. They predict first, and then shorten.

Searches on folds, and one on all rows, find formulas. Held-out rows weigh those and ridges into a
reference, which predicts well but is no formula. The front holds the formulas that come nearest to
it, and the chosen one is the shortest that stays near. A separate test looks for any signal.
"""

from ._estimators import LogisticPolynomialClassifier, PolynomialRegressor, SearchEstimator
