"""The plain regression on all inputs that a search is compared with."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from ..glm import single_threaded
from ..search import Settings, training_set
from ..variables import Level, SampleValues, variable_values
from ._yardstick import Yardstick

_MOST_CELLS = 20_000_000
"""On a larger table, the baseline is fitted to a sample of the rows."""


class Baseline:
    """A task's baseline on all usable inputs, filled and standardised but not transformed."""

    def __init__(
        self, yardstick: Yardstick, X: pd.DataFrame, y: Any, weights: Any, settings: Settings
    ) -> None:
        kept = ("forbidden_inputs", "special_values", "missing_marks")
        meanings = {name: getattr(settings, name) for name in kept}
        plain = Settings(center=False, clip=False, log=False, bends=False, **meanings)
        data = training_set(X, y, yardstick.task, weights, plain)
        used = [index for index in range(len(data.variables)) if index not in data.inert]
        self._schema, self._variables = data.schema, [data.variables[index] for index in used]
        self._rows_at_once = _MOST_CELLS // len(used)
        rows = data.sample(self._rows_at_once)
        self._fit = Pipeline([("scale", StandardScaler()), ("fit", yardstick.baseline_estimator())])
        values, outcomes = SampleValues(data, rows), data.outcomes[rows]
        inputs = np.array([values[index] for index in used]).T
        with single_threaded():
            self._fit.fit(inputs, outcomes.y, fit__sample_weight=outcomes.weights)

    @property
    def n_terms(self) -> int:
        """The number of inputs. One level of a text column follows from the others."""
        levels = Counter(v.column for v in self._variables if isinstance(v, Level))
        return len(self._variables) - sum(count > 1 for count in levels.values())

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        """Score raw rows, as an array of shape (scores, rows)."""
        X, step = self._schema.select(X, self._schema.columns), self._rows_at_once
        score = getattr(self._fit, "decision_function", self._fit.predict)
        parts = (variable_values(self._variables, X[i : i + step]) for i in range(0, len(X), step))
        with single_threaded():
            return np.atleast_2d(np.concatenate([score(part.T) for part in parts]).T)
