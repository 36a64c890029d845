"""The plain regression on all inputs that a search is compared with."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression, TweedieRegressor
from sklearn.preprocessing import StandardScaler

from ..glm import single_threaded
from ..model import Task
from ..search import Settings, training_set
from ..tasks import Regression
from ..variables import Level, Outcomes, SampleValues, variable_values

_MOST_CELLS = 20_000_000
"""On a larger table, the baseline is fitted to a sample of the rows."""


class Baseline:
    """A task's baseline on all usable inputs, filled and standardised but not transformed."""

    def __init__(
        self, task: Task, X: pd.DataFrame, y: Any, weights: Any, settings: Settings
    ) -> None:
        kept = ("forbidden_inputs", "special_values", "missing_marks")
        meanings = {name: getattr(settings, name) for name in kept}
        plain = Settings(center=False, clip=False, log=False, bends=False, **meanings)
        data = training_set(X, y, task, weights, plain)
        used = data.offered
        self._schema, self._variables = data.schema, [data.variables[index] for index in used]
        self._rows_at_once = _MOST_CELLS // len(used)
        rows = data.sample(self._rows_at_once)
        values, outcomes = SampleValues(data, rows), data.outcomes[rows]
        inputs = np.array([values[index] for index in used]).T
        with single_threaded():
            self._scaler, self._fit = StandardScaler().fit(inputs), _estimator(task, outcomes)
            self._fit.fit(self._scaler.transform(inputs), outcomes.y, outcomes.weights)

    @property
    def n_terms(self) -> int:
        """The number of inputs. One level of a text column follows from the others."""
        levels = Counter(v.column for v in self._variables if isinstance(v, Level))
        return len(self._variables) - sum(count > 1 for count in levels.values())

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        """Score raw rows, as an array of shape (scores, rows)."""
        X, step = self._schema.select(X, self._schema.columns), self._rows_at_once
        parts = (variable_values(self._variables, X[i : i + step]) for i in range(0, len(X), step))
        with single_threaded():
            slopes, intercepts = np.atleast_2d(self._fit.coef_), self._fit.intercept_
            scores = [self._scaler.transform(part.T) @ slopes.T + intercepts for part in parts]
        return np.concatenate(scores).T


def _estimator(task: Task, rows: Outcomes) -> Any:
    """Make scikit-learn's linear model for a task. Its linear predictor is on the task's scale."""
    if not isinstance(task, Regression):
        return LogisticRegression(max_iter=1000)
    if task.variance_power == 0:
        return LinearRegression()
    # This is the light ridge of the logistic baseline, whatever the unit of the target.
    alpha = np.average(rows.y, weights=rows.weights) ** (2 - task.variance_power) / rows.count
    return TweedieRegressor(
        power=task.variance_power, link="log", alpha=alpha, solver="newton-cholesky"
    )
