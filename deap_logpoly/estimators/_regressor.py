"""The search as a scikit-learn regressor."""

from typing import Any

from sklearn.base import RegressorMixin

from ..model import Task
from ..tasks import Regression
from ._estimator import SearchEstimator


class PolynomialRegressor(RegressorMixin, SearchEstimator):
    """Evolves a front of least-squares polynomials, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, bends, monotone, \
special_values, generations, population_size, settings, select, max_time, max_fits, patience, \
callback, checkpoint, progress, n_jobs, random_state
        As in `LogisticPolynomialClassifier`.

    Attributes
    ----------
    front_ : list of RegressionPolynomial
    model_ : RegressionPolynomial
    logbook_, stop_reason_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> X, _ = lp.datasets.make_two_class(200, noise=0, correlated=0, random_state=0)
    >>> plain = lp.Settings(center=False, clip=False, log=False, generations=2)
    >>> y = 1 + 2 * X["Linear01"] * X["Linear02"]
    >>> print(lp.PolynomialRegressor(settings=plain, random_state=0).fit(X, y).model_)
    y = 1 + 2*Linear01*Linear02
    """

    def _task(self, y: Any) -> Task:
        return Regression.read(y)
