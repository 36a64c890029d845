"""The penalised linear model on all inputs that a formula is compared with."""

import math
import warnings
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.preprocessing import StandardScaler

from ..estimators import SearchEstimator
from ..glm import single_threaded
from ..model import Task
from ..search import Settings, training_set
from ..selection import assign_folds, units_of
from ..tasks import Regression
from ..variables import Level, Outcomes, SampleValues, variable_values
from ._rows import Rows

_MOST_CELLS = 20_000_000
"""On a larger table, the baseline is fitted to a sample of the rows."""
_PENALTIES = np.logspace(1, -6, 15)
"""The ridge's strength for each unit of weight, from the strongest."""
_PARTS = 5
_ENOUGH_HELD_OUT_ROWS = 2000


class Baseline:
    """A ridge on all the inputs of a search, which are filled and standardised but not transformed.

    Its penalty is tuned by cross-validation within the `rows`.
    """

    def __init__(self, search: SearchEstimator, rows: Rows) -> None:
        settings, task = search.merged_settings(), rows.task
        kept = ("forbidden_inputs", "special_values", "missing_marks")
        meanings = {name: getattr(settings, name) for name in kept}
        plain = Settings(center=False, clip=False, log=False, bends=False, **meanings)
        weights = search.row_weights(rows.target, rows.weights)
        data = training_set(rows.X, rows.target, task, weights, plain, groups=rows.groups)
        used = data.offered
        self._schema, self._variables = data.schema, [data.variables[index] for index in used]
        self._rows_at_once = _MOST_CELLS // len(used)
        taken = data.sample(self._rows_at_once)
        values, outcomes = SampleValues(data, taken), data.sample_outcomes(taken)
        inputs = np.array([values[index] for index in used]).T
        # A penalty too weak to converge loses on the held-out rows, so the warning says nothing.
        with (
            single_threaded(),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            self._scaler = StandardScaler().fit(inputs, sample_weight=outcomes.weights)
            inputs = self._scaler.transform(inputs)
            held_out = _held_out_parts(outcomes, units_of(data, taken))
            self.penalty = _tuned_penalty(task, inputs, outcomes, held_out)
            self._fit = _fitted(_estimator(task), inputs, outcomes, self.penalty)

    @property
    def n_terms(self) -> int:
        """The number of inputs. One level of a text column follows from the others."""
        levels = Counter(v.column for v in self._variables if isinstance(v, Level))
        return len(self._variables) - sum(count > 1 for count in levels.values())

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        """Score raw rows, as an array of shape (scores, rows)."""
        X = self._schema.select(X, dict.fromkeys(v.column for v in self._variables))
        step = self._rows_at_once
        parts = (variable_values(self._variables, X[i : i + step]) for i in range(0, len(X), step))
        with single_threaded():
            return np.hstack([_scores(self._fit, self._scaler.transform(p.T)) for p in parts])


def _held_out_parts(rows: Outcomes, units: np.ndarray) -> list[np.ndarray]:
    """Flag the rows that each fold holds out. A long table needs only some of the folds.

    One that would hold out nothing, or take a whole class away, is skipped.
    """
    flags = [held for held in assign_folds(units, rows.y, _PARTS, seed=0) if held.any()]
    usable = [held for held in flags if len(np.unique(rows.y[~held])) >= max(2, rows.classes)]
    return usable[: math.ceil(_ENOUGH_HELD_OUT_ROWS * _PARTS / len(units))]


def _tuned_penalty(
    task: Task, inputs: np.ndarray, rows: Outcomes, held_out: list[np.ndarray]
) -> float:
    """Weaken the penalty for as long as the held-out loss falls."""
    best, least = 1 / rows.weights.sum(), math.inf
    estimators = [_estimator(task) for _ in held_out]
    for penalty in _PENALTIES if held_out else ():
        loss = 0.0
        for estimator, held in zip(estimators, held_out, strict=True):
            scores = _scores(_fitted(estimator, inputs[~held], rows[~held], penalty), inputs[held])
            loss += rows.weights[held] @ _losses(task, rows.y[held], scores)
        if not loss <= least:
            break
        best, least = penalty, loss
    return float(best)


def _estimator(task: Task) -> Any:
    """Make scikit-learn's linear model for a task. Its linear predictor is on the task's scale."""
    if not isinstance(task, Regression):
        return LogisticRegression(max_iter=1000, warm_start=True, tol=1e-5)
    if task.variance_power == 0:
        return Ridge()
    return TweedieRegressor(
        power=task.variance_power, link="log", solver="newton-cholesky", warm_start=True
    )


def _fitted(estimator: Any, inputs: np.ndarray, rows: Outcomes, penalty: float) -> Any:
    """Fit with a penalty, which each of scikit-learn's models takes in a unit of its own."""
    if isinstance(estimator, LogisticRegression):
        estimator.set_params(C=1 / (penalty * rows.weights.sum()))
    elif isinstance(estimator, Ridge):
        estimator.set_params(alpha=penalty * rows.weights.sum())
    else:
        mean = np.average(rows.y, weights=rows.weights)
        estimator.set_params(alpha=penalty * mean ** (2 - estimator.power))
    return estimator.fit(inputs, rows.y, rows.weights)


def _scores(estimator: Any, inputs: np.ndarray) -> np.ndarray:
    return (inputs @ np.atleast_2d(estimator.coef_).T + estimator.intercept_).T


def _losses(task: Task, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if isinstance(task, Regression):
        return task.deviances(y, task.predict(scores))
    if task.has_event:
        scores = np.vstack([np.zeros(len(y)), scores])
    return np.logaddexp.reduce(scores) - scores[y.astype(int), np.arange(len(y))]
