"""What both estimators do: run a search, and predict with the model that it chooses."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..evolution import Result, evolve, toolbox_for
from ..model import Task, choose_model
from ..running import RandomState
from ..search import Settings
from ..storage import PathLike

_SHORTCUTS = (
    "max_terms",
    "max_degree",
    "required_terms",
    "forbidden_inputs",
    "forbidden_pairs",
    "bends",
    "monotone",
    "special_values",
    "generations",
    "population_size",
)
_RUN = (
    "max_time",
    "max_fits",
    "patience",
    "callback",
    "checkpoint",
    "progress",
    "n_jobs",
    "random_state",
)


class SearchEstimator(BaseEstimator):
    """The parameters are described in `LogisticPolynomialClassifier`."""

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
        generations: int | None = None,
        population_size: int | None = None,
        settings: Settings | None = None,
        select: Callable[[list[Any], int], list[Any]] | None = None,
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
        self.bends = bends
        self.monotone = monotone
        self.special_values = special_values
        self.generations = generations
        self.population_size = population_size
        self.settings = settings
        self.select = select
        self.max_time = max_time
        self.max_fits = max_fits
        self.patience = patience
        self.callback = callback
        self.checkpoint = checkpoint
        self.progress = progress
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for a front and choose from it. A weight is the cases that its row stands for."""
        settings = self.merged_settings()
        X = self._checked(X, reset=True)
        if y is None or not (isinstance(y, list) or hasattr(y, "name") or hasattr(y, "columns")):
            y = column_or_1d(y, warn=True)
        task = self.read_task(y)
        toolbox = toolbox_for(task, X, y, settings, self.row_weights(y, sample_weight))
        if self.select is not None:
            toolbox.register("select", self.select)
        result = evolve(toolbox, **{name: getattr(self, name) for name in _RUN})
        if result.stop_reason == "interrupted":
            warnings.warn("The search was interrupted; it kept the front so far.", stacklevel=2)
        self.front_, self.model_ = result.front, choose_model(result.front)
        self.logbook_, self.stop_reason_ = result.logbook, result.stop_reason
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict with ``model_``."""
        X = self._checked(X)
        return self.model_.predict(X)

    def merged_settings(self) -> Settings:
        """Merge the estimator's own parameters into its settings. Bends come with clipping."""
        if not isinstance(self.settings, Settings | None):
            raise TypeError(f"settings must be a Settings object, not {self.settings!r}.")
        given = {name: value for name in _SHORTCUTS if (value := getattr(self, name)) is not None}
        settings = replace(self.settings or Settings(), **given)
        return replace(settings, bends=settings.clip) if settings.bends is None else settings

    @abstractmethod
    def read_task(self, y: Any) -> Task:
        """Return the task that `fit` would find in this target."""

    def row_weights(self, y: Any, sample_weight: Any) -> Any:
        """Return the weights that `fit` would give to the rows."""
        return sample_weight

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
