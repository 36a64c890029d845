"""A radial basis function network, the paper's non-linear benchmark."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler


class GaussianUnits(TransformerMixin, BaseEstimator):
    """Gaussian units on k-means centres, `width` times as wide as the median gap between them."""

    def __init__(self, units: int = 20, width: float = 1.0) -> None:
        self.units = units
        self.width = width

    def fit(self, X, y=None):
        self.centres_ = KMeans(self.units, n_init=3, random_state=0).fit(X).cluster_centers_
        self.sigma_ = self.width * np.median(pdist(self.centres_))
        return self

    def transform(self, X):
        return np.exp(-cdist(X, self.centres_, "sqeuclidean") / (2 * self.sigma_**2))


def rbf_network(units: Sequence[int]) -> GridSearchCV:
    """Make a network whose size, width and penalty are chosen on its training rows."""
    output = LogisticRegression(max_iter=2000)
    network = Pipeline(
        [("scale", StandardScaler()), ("hidden", GaussianUnits()), ("output", output)]
    )
    grid = {
        "hidden__units": list(units),
        "hidden__width": [0.25, 0.5, 1],
        "output__C": [1, 30],
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return GridSearchCV(network, grid, scoring="roc_auc", cv=folds)
