"""The estimators, with scikit-learn's interface. They predict first, and then shorten.

Searches on folds find formulas. Held-out rows weigh those and ridges into a reference, which
predicts well but is no formula. A last search evolves the plainest formulas that come near it, and
its archive is the front. A separate test looks for any signal.
"""

from ._estimators import (
    LeakWarning,
    LogisticPolynomialClassifier,
    PolynomialRegressor,
    SearchEstimator,
)
