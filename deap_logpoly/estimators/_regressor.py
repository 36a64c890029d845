"""The search as a scikit-learn regressor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from ..model import Task
from ..tasks import regression_task
from ._estimator import SearchEstimator


@dataclass(kw_only=True, eq=False, repr=False)
class PolynomialRegressor(RegressorMixin, SearchEstimator):
    """Evolves a front of polynomials for a number, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, bends, powers, \
monotone, special_values, hierarchy, ordered, generations, population_size, folds, settings, \
select, customise, max_time, max_fits, patience, callback, checkpoint, progress, n_jobs, \
random_state
        As in `LogisticPolynomialClassifier`.
    family
        ``"gaussian"`` fits by least squares. ``"poisson"`` is for counts, and ``"gamma"`` for
        positive amounts whose error is relative: the polynomial is the logarithm of the mean, so
        effects multiply. For counts with an exposure, call
        ``fit(X, counts / exposure, sample_weight=exposure)``, and `predict` gives the rate.
        `score` is R squared in every family; ``model_.performance`` is the deviance explained.

    Attributes
    ----------
    front_ : list of RegressionPolynomial
    model_ : RegressionPolynomial
    logbook_, stop_reason_, n_fits_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> X, _ = lp.datasets.make_two_class(200, noise=0, correlated=0, random_state=0)
    >>> plain = lp.Settings(center=False, clip=False, log=False, generations=2)
    >>> y = 1 + 2 * X["Linear01"] * X["Linear02"]
    >>> print(lp.PolynomialRegressor(settings=plain, random_state=0).fit(X, y).model_)
    y = 1 + 2*Linear01*Linear02
    """

    family: str = "gaussian"

    def read_task(self, y: Any) -> Task:
        return regression_task(y, self.family)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags
