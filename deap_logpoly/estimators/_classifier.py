"""The search as a scikit-learn classifier."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..evolution import Result, evolve, make_toolbox
from ..expression import Label
from ..model import choose_model
from ..running import RandomState
from ..search import Settings
from ..storage import PathLike
from ..variables import check_weights, read_classes

_SHORTCUTS = (
    "max_terms",
    "max_degree",
    "required_terms",
    "forbidden_inputs",
    "forbidden_pairs",
    "generations",
    "population_size",
)


class LogisticPolynomialClassifier(ClassifierMixin, BaseEstimator):
    """Evolves a front of logistic polynomials, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells, and any two labels. For more classes,
    wrap it in ``OneVsRestClassifier``.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, generations, \
population_size
        Fields of `Settings`. None keeps the value in `settings`: by default at most 30 terms, of
        degree at most 6.
    settings
        Every other choice about the search.
    select
        Your own selection operator, called as ``select(individuals, k)``.
    positive
        The event that the formulas describe. By default it is ``classes_[1]``.
    class_weight
        ``"balanced"`` or a weight for each label. It multiplies ``sample_weight``.
    max_time, max_fits, patience, callback, checkpoint, progress, n_jobs, random_state
        As in `evolve`.

    Attributes
    ----------
    front_ : list of LogisticPolynomial
        By growing size.
    model_ : LogisticPolynomial
        The choice of `choose_model`. Assign another model to predict with that one.
    logbook_, stop_reason_
        As in `Result`.
    classes_, n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        *,
        max_terms: int | None = None,
        max_degree: int | None = None,
        required_terms: Sequence[Any] | None = None,
        forbidden_inputs: Sequence[Any] | None = None,
        forbidden_pairs: Sequence[Any] | None = None,
        generations: int | None = None,
        population_size: int | None = None,
        settings: Settings | None = None,
        select: Callable[[list[Any], int], list[Any]] | None = None,
        positive: Label | None = None,
        class_weight: str | dict[Label, float] | None = None,
        max_time: float | None = None,
        max_fits: int | None = None,
        patience: int | None = None,
        callback: Callable[[Result], object] | None = None,
        checkpoint: PathLike | None = None,
        progress: bool = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.max_terms = max_terms
        self.max_degree = max_degree
        self.required_terms = required_terms
        self.forbidden_inputs = forbidden_inputs
        self.forbidden_pairs = forbidden_pairs
        self.generations = generations
        self.population_size = population_size
        self.settings = settings
        self.select = select
        self.positive = positive
        self.class_weight = class_weight
        self.max_time = max_time
        self.max_fits = max_fits
        self.patience = patience
        self.callback = callback
        self.checkpoint = checkpoint
        self.progress = progress
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> LogisticPolynomialClassifier:
        """Search for a front and choose from it. A weight counts as that many copies of its row."""
        settings = settings_of(self)
        X = self._checked(X, reset=True)
        if not isinstance(y, pd.Series | pd.DataFrame | list):
            y = column_or_1d(y, warn=True)
        weights = weights_of(self, y, sample_weight)
        toolbox = make_toolbox(X, y, settings, sample_weight=weights, positive=self.positive)
        if self.select is not None:
            toolbox.register("select", self.select)
        result = evolve(
            toolbox,
            random_state=self.random_state,
            max_time=self.max_time,
            max_fits=self.max_fits,
            patience=self.patience,
            callback=self.callback,
            checkpoint=self.checkpoint,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )
        if result.stop_reason == "interrupted":
            warnings.warn("The search was interrupted; it kept the front so far.", stacklevel=2)
        self.classes_ = read_classes(y).decode(np.arange(2))
        self.front_, self.logbook_, self.stop_reason_ = (
            result.front,
            result.logbook,
            result.stop_reason,
        )
        self.model_ = choose_model(self.front_)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of ``classes_[1]``."""
        X = self._checked(X)
        return self.model_.decision_function(X) * (-1 if self._event_is_first() else 1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of ``classes_``, with shape (rows, 2)."""
        X = self._checked(X)
        return self.model_.predict_proba(X)[:, :: -1 if self._event_is_first() else 1]

    def predict(self, X: Any) -> np.ndarray:
        """Return labels, by the threshold of ``model_``."""
        X = self._checked(X)
        return self.model_.predict(X)

    def _event_is_first(self) -> bool:
        return bool(self.model_.classes[1] == self.classes_[0])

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
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags


def settings_of(classifier: LogisticPolynomialClassifier) -> Settings:
    """Merge a classifier's own parameters into its settings."""
    shortcuts = {name: getattr(classifier, name) for name in _SHORTCUTS}
    given = {name: value for name, value in shortcuts.items() if value is not None}
    return replace(classifier.settings or Settings(), **given)


def weights_of(classifier: LogisticPolynomialClassifier, y: Any, sample_weight: Any = None) -> Any:
    """Multiply the rows' weights by those of their classes."""
    if classifier.class_weight is None:
        return sample_weight
    classes = read_classes(y)
    events = classes.encode(y)
    weights = check_weights(sample_weight, len(events))
    if classifier.class_weight == "balanced":
        totals = np.array([weights[events == code].sum() for code in (0, 1)])
        factors = dict(enumerate(totals.mean() / np.where(totals, totals, 1)))
    elif isinstance(classifier.class_weight, dict):
        factors = {classes.encode([label])[0]: w for label, w in classifier.class_weight.items()}
    else:
        raise ValueError("class_weight must be 'balanced', a dictionary or None.")
    for code, factor in factors.items():
        weights[events == code] *= factor
    return weights
