"""The search as a scikit-learn classifier and regressor."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..evolution import Toolbox
from ..expression import Label
from ..model import Task, choose_model, record_of
from ..running import Deadline, RandomState, Result, stored_identity
from ..search import Problem, Settings, training_set
from ..storage import PathLike
from ..tasks import classification_task, regression_task
from ..training import Rows, check_weights, find_classes
from ._folds import Controls
from ._link import links_to_try, starting_point
from ._search import search_and_choose


class LeakWarning(UserWarning):
    """A column seems to give the target away."""


@dataclass(kw_only=True, eq=False, repr=False)
class SearchEstimator(BaseEstimator):
    """The parameters are described in `LogisticPolynomialClassifier`."""

    max_terms: int | None = None
    max_degree: int | None = None
    required_terms: Sequence[Any] | None = None
    forbidden_inputs: Sequence[Any] | None = None
    forbidden_pairs: Sequence[Any] | None = None
    bends: bool | None = None
    powers: bool | None = None
    monotone: Mapping[Any, int] | None = None
    special_values: Mapping[Any, Sequence[float]] | Sequence[float] | None = None
    hierarchy: bool | None = None
    ordered: Mapping[Any, Sequence[Any]] | None = None
    functions: Sequence[Any] | None = None
    weights_are: str | None = None
    folds: int | None = None
    generations: int | None = None
    population_size: int | None = None
    settings: Settings | None = None
    select: Callable[[list[Any], int], list[Any]] | None = None
    customise: Callable[[Toolbox], object] | None = None
    max_time: float | Deadline | None = None
    max_fits: int | None = None
    patience: int | None = None
    callback: Callable[[Result], object] | None = None
    checkpoint: PathLike | None = None
    progress: bool = False
    n_jobs: int | None = None
    random_state: RandomState = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a front and choose from it.

        Rows with one label in `groups`, such as the visits of one patient, count as one
        independent unit. Without groups, so do the copies of a row, and the rows of a block of time
        if neighbouring dates have like residuals. A notice says when that is so.
        """
        settings = self.merged_settings()
        controls = Controls(**self._arguments_of(Controls))
        X = self._checked(X, reset=True)
        if y is None or not (isinstance(y, list) or hasattr(y, "name") or hasattr(y, "columns")):
            y = column_or_1d(y, warn=True)
        task = self.read_task(y)
        links = self._links(task, settings)
        rows = task.rows(X, y, sample_weight, groups, self.weights_are, settings.forbidden_inputs)
        class_weights = self.class_weights(rows)
        data = training_set(rows, task, settings, alternatives=True)
        data, task, law = starting_point(data, task, settings, links)
        problem = Problem(data, task, settings, class_weights=class_weights)
        result = search_and_choose(problem, controls, law)
        if result.stop_reason == "interrupted":
            warnings.warn("The search was interrupted; it kept the front so far.", stacklevel=2)
        for leak in data.leaks:
            warnings.warn(leak, LeakWarning, stacklevel=2)
        self.front_, self.model_ = result.front, choose_model(result.front)
        self.logbook_, self.stop_reason_ = result.logbook, result.stop_reason
        self.n_fits_ = result.fits
        resampling = record_of(self.model_).resampling
        self.held_out_ = resampling.held_out() if resampling else None
        self.stability_ = resampling.stability_of(data.schema.columns) if resampling else None
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict with ``model_``."""
        X = self._checked(X)
        return self.model_.predict(X)

    def merged_settings(self) -> Settings:
        """Merge the parameters into the settings. Hinges and powers come with clipping."""
        if not isinstance(self.settings, Settings | None):
            raise TypeError(f"settings must be a Settings object, not {self.settings!r}.")
        given = {name: v for name, v in self._arguments_of(Settings).items() if v is not None}
        settings = replace(self.settings or Settings(), **given)
        bends, powers = (
            settings.clip if on is None else on for on in (settings.bends, settings.powers)
        )
        return replace(settings, bends=bends, powers=powers)

    @abstractmethod
    def read_task(self, y: Any) -> Task:
        """Return the task that `fit` would find in this target."""

    def class_weights(self, rows: Rows) -> np.ndarray | None:
        """Return the weight that `fit` would give to each class of these rows, if any."""
        return None

    def _links(self, task: Task, settings: Settings) -> list[str]:
        """List the links among which the fit chooses, if the task leaves any choice."""
        return []

    def _arguments_of(self, kind: type) -> dict[str, Any]:
        """Give the parameters that have the names of a dataclass's fields."""
        names = {field.name for field in fields(kind)}
        return {name: value for name, value in self.get_params(deep=False).items() if name in names}

    def _checked(self, X: Any, reset: bool = False) -> Any:
        """Apply scikit-learn's checks, but leave a DataFrame's columns to be matched by name."""
        if not reset:
            check_is_fitted(self, "model_")
        if hasattr(X, "columns"):
            return validate_data(self, X, skip_check_array=True) if reset else X
        if isinstance(X, list):
            X = np.array(X, dtype=object)  # Otherwise one text column turns all into text.
        return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class LogisticPolynomialClassifier(ClassifierMixin, SearchEstimator):
    """Evolves a front of logistic polynomials, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells, and from 2 to 20 classes.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, bends, powers, \
monotone, special_values, hierarchy, ordered, functions, generations, population_size
        Fields of `Settings`. None keeps the value in `settings`: by default at most 30 terms, of
        degree at most 6, with hinges and powers.
    weights_are
        ``"counts"`` of independent cases, or ``"sampling"`` weights, of which only the proportions
        matter. ``"copies"`` are counts that may repeat one case, as a bootstrap does. By default
        the weights and the table decide, and a notice says how.
    folds
        How many searches hold out a fifth of the rows each, to weigh the formulas. None gives five,
        or four for a long table. With 0 there is one search, and its criterion chooses.
    settings
        Every other choice about the search.
    select
        Your own selection operator, called as ``select(individuals, k)``. It gets no other
        argument, so ``select=lp.selNichedPareto`` lacks the archive that the default has. To give
        an operator the parts of a toolbox, use `customise`.
    customise
        A function that changes a toolbox in place, as you would change one from `make_toolbox`.
        It is called once for each search: that of each fold, which holds only that fold's training
        rows, and the last. A checkpoint takes one more call.
    positive
        Of two classes, the event that the formulas describe. By default it is ``classes_[1]``.
    class_weight
        ``"balanced"`` or a weight for each label. It multiplies the class's odds, as weighing its
        rows would, but adds no evidence.
    max_time, max_fits, patience, callback, checkpoint, progress, n_jobs, random_state
        As in `evolve`. The limits, the checkpoint and the progress cover the whole fit, and the
        others the last search, on all rows. `n_jobs` resampled searches run at once, by joblib.

    Attributes
    ----------
    front_ : list of LogisticPolynomial, or of MultinomialPolynomial for three or more classes
        By growing size.
    model_
        The choice of `choose_model`. Assign another model to predict with that one.
    held_out_ : DataFrame or None
        By number of terms, the ``loss`` and ``score`` of the resampled searches on unseen rows.
    stability_ : Series or None
        For each input column, the share of the resampled searches that would choose it.
    logbook_, stop_reason_
        As in `Result`, for the search on all rows.
    n_fits_ : int
        The fits of all searches together, which is what `max_fits` bounds.
    classes_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> classifier = lp.LogisticPolynomialClassifier(max_terms=3, random_state=0).fit(X, y)
    >>> classifier.model_.n_terms, classifier.score(X, y) > 0.85
    (3, True)
    """

    positive: Label | None = None
    class_weight: str | dict[Label, float] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a front and choose from it. `SearchEstimator.fit` has the details."""
        super().fit(X, y, sample_weight, groups)
        target = find_classes(y)
        self.classes_ = target.decode(np.arange(len(target.labels)))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of ``classes_[1]`` or, with more classes, the score of each."""
        X = self._checked(X)
        return self.model_.decision_function(X) * self._direction()

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of ``classes_``, with shape (rows, classes)."""
        X = self._checked(X)
        return self.model_.predict_proba(X)[:, :: self._direction()]

    def _direction(self) -> int:
        """Give -1 if the model's event is the first of two classes, and otherwise 1."""
        return -1 if self.model_.classes[-1] == self.classes_[0] else 1

    def read_task(self, y: Any) -> Task:
        return classification_task(y, self.positive)

    def class_weights(self, rows: Rows) -> np.ndarray | None:
        if self.class_weight is None:
            return None
        if self.class_weight == "balanced":
            totals = np.array([rows.weights[rows.y == code].sum() for code in range(rows.classes)])
            return totals.mean() / np.where(totals, totals, 1)
        if not isinstance(self.class_weight, dict):
            raise ValueError("class_weight must be 'balanced', a dictionary or None.")
        weights, codes = np.ones(rows.classes), rows.target.encode(list(self.class_weight))
        weights[codes.astype(int)] = list(self.class_weight.values())
        if not check_weights(weights, rows.classes).all():
            raise ValueError("Each class needs a class_weight above 0. To drop one, drop its rows.")
        return weights


@dataclass(kw_only=True, eq=False, repr=False)
class PolynomialRegressor(RegressorMixin, SearchEstimator):
    """Evolves a front of polynomials for a number, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, bends, powers, \
monotone, special_values, hierarchy, ordered, functions, generations, population_size, \
weights_are, folds, settings, select, customise, max_time, max_fits, patience, callback, \
checkpoint, progress, n_jobs, random_state
        As in `LogisticPolynomialClassifier`.
    family
        ``"gaussian"`` fits by least squares. ``"poisson"`` is for counts, and ``"gamma"`` for
        positive amounts whose error is relative: the polynomial is the logarithm of the mean, so
        effects multiply. For counts with an exposure, call
        ``fit(X, counts / exposure, sample_weight=exposure)``, and `predict` gives the rate.
        `score` is R squared in every family; ``model_.performance`` is the deviance explained.
    link
        What the polynomial is of the prediction: ``"identity"``, ``"log"``, ``"inverse"``,
        ``"square"`` or ``"inverse_square"``. None keeps the identity unless another is clearly
        shorter or better, and gives a positive target's formula a floor if it needs one. It does
        not choose if there are `required_terms`, or if `settings` turn ``log`` off.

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
    link: str | None = None

    def read_task(self, y: Any) -> Task:
        task = regression_task(y, self.family)
        is_open = links_to_try(task, self.merged_settings(), self.link)[1:]
        return replace(task, stays_positive=True) if is_open else task

    def _links(self, task: Task, settings: Settings) -> list[str]:
        links, stored = links_to_try(task, settings, self.link), stored_identity(self.checkpoint)
        # A run that chose no link goes on without one.
        return links[:1] if isinstance(stored, dict) and "link" not in stored else links

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags
