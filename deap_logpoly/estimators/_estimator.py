"""What both estimators do: run a search, and predict with the model that it chooses."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..evolution import Toolbox
from ..model import Task, choose_model, record_of
from ..running import RandomState, Result
from ..search import Problem, Settings, training_set
from ..selection import Controls, search_and_choose
from ..storage import PathLike
from ..variables import Rows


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
    folds: int | None = None
    generations: int | None = None
    population_size: int | None = None
    settings: Settings | None = None
    select: Callable[[list[Any], int], list[Any]] | None = None
    customise: Callable[[Toolbox], object] | None = None
    max_time: float | None = None
    max_fits: int | None = None
    patience: int | None = None
    callback: Callable[[Result], object] | None = None
    checkpoint: PathLike | None = None
    progress: bool = False
    n_jobs: int | None = None
    random_state: RandomState = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a front and choose from it.

        Weights are counts of cases or sampling weights, and a notice says which. Rows with one
        label in `groups`, such as the visits of one patient, are held out together, and the
        standard errors allow for their likeness.
        """
        settings = self.merged_settings()
        controls = Controls(**self._arguments_of(Controls))
        X = self._checked(X, reset=True)
        if y is None or not (isinstance(y, list) or hasattr(y, "name") or hasattr(y, "columns")):
            y = column_or_1d(y, warn=True)
        task = self.read_task(y)
        rows = task.rows(X, y, sample_weight, groups)
        class_weights = self.class_weights(rows)
        data = training_set(rows, task, settings, alternatives=True)
        problem = Problem(data, task, settings, class_weights=class_weights)
        result = search_and_choose(problem, controls)
        if result.stop_reason == "interrupted":
            warnings.warn("The search was interrupted; it kept the front so far.", stacklevel=2)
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
        """Merge the parameters into the settings. Bends and powers come with clipping."""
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
