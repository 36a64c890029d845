"""The search as a scikit-learn regressor."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from ..evolution import Result
from ..model import Task
from ..running import RandomState
from ..search import Settings
from ..storage import PathLike
from ..tasks import regression_task
from ._estimator import SearchEstimator


class PolynomialRegressor(RegressorMixin, SearchEstimator):
    """Evolves a front of polynomials for a number, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, bends, monotone, \
special_values, hierarchy, ordered, generations, population_size, folds, settings, select, \
max_time, max_fits, patience, callback, checkpoint, progress, n_jobs, random_state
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
    logbook_, stop_reason_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> X, _ = lp.datasets.make_two_class(200, noise=0, correlated=0, random_state=0)
    >>> plain = lp.Settings(center=False, clip=False, log=False, generations=2)
    >>> y = 1 + 2 * X["Linear01"] * X["Linear02"]
    >>> print(lp.PolynomialRegressor(settings=plain, random_state=0).fit(X, y).model_)
    y = 1 + 2*Linear01*Linear02
    """

    def __init__(
        self,
        *,
        max_terms: int | None = None,
        max_degree: int | None = None,
        required_terms: Sequence[Any] | None = None,
        forbidden_inputs: Sequence[Any] | None = None,
        forbidden_pairs: Sequence[Any] | None = None,
        bends: bool | None = None,
        monotone: Mapping[Any, int] | None = None,
        special_values: Mapping[Any, Sequence[float]] | Sequence[float] | None = None,
        hierarchy: bool | None = None,
        ordered: Mapping[Any, Sequence[Any]] | None = None,
        folds: int | None = None,
        generations: int | None = None,
        population_size: int | None = None,
        settings: Settings | None = None,
        select: Callable[[list[Any], int], list[Any]] | None = None,
        family: str = "gaussian",
        max_time: float | None = None,
        max_fits: int | None = None,
        patience: int | None = None,
        callback: Callable[[Result], object] | None = None,
        checkpoint: PathLike | None = None,
        progress: bool = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        super().__init__(
            max_terms=max_terms,
            max_degree=max_degree,
            required_terms=required_terms,
            forbidden_inputs=forbidden_inputs,
            forbidden_pairs=forbidden_pairs,
            bends=bends,
            monotone=monotone,
            special_values=special_values,
            hierarchy=hierarchy,
            ordered=ordered,
            folds=folds,
            generations=generations,
            population_size=population_size,
            settings=settings,
            select=select,
            max_time=max_time,
            max_fits=max_fits,
            patience=patience,
            callback=callback,
            checkpoint=checkpoint,
            progress=progress,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.family = family

    def read_task(self, y: Any) -> Task:
        return regression_task(y, self.family)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags
