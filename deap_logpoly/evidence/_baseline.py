"""The penalised linear model on all inputs that a formula is compared with."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.preprocessing import StandardScaler

from ..estimators import SearchEstimator
from ..glm import Family, single_threaded
from ..search import Settings, training_set
from ..selection import assign_folds, units_of
from ..variables import Level, Outcomes, SampleValues, variable_values
from ._rows import Rows

_MOST_CELLS = 20_000_000
"""On a larger table, the baseline is fitted to a sample of the rows."""
_PENALTIES = np.logspace(1, -6, 15)
"""The ridge's strength for each unit of weight, from the strongest."""
_MOST_FOR_NEWTON = 200
"""Newton's steps cost the cube of the number of coefficients, so L-BFGS fits any more."""
_LIMITS = {"maxiter": 1000, "ftol": 1e-8}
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
        inputs = np.array([values[index] for index in used])
        self._scaler = StandardScaler().fit(inputs.T, sample_weight=outcomes.weights)
        design, family = self._design(inputs), task.family(outcomes)
        total = float(outcomes.weights.sum())
        if task.log_link:  # Then neither the penalty nor the tolerance depends on the unit.
            curvature = math.exp(family.intercept) ** (2 - task.variance_power)
            family = replace(family, weights=family.weights / curvature)
        with single_threaded():
            held_out = _held_out_parts(outcomes, units_of(data, taken))
            self.penalty = _tuned_penalty(family, design, held_out, outcomes.weights)
            self._coefficients = family.model_scores(_fitted(family, design, self.penalty * total))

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
            return np.hstack([self._coefficients @ self._design(part) for part in parts])

    def _design(self, inputs: np.ndarray) -> np.ndarray:
        standardised = (inputs - self._scaler.mean_[:, None]) / self._scaler.scale_[:, None]
        return np.vstack([np.ones(inputs.shape[1]), standardised])


def _held_out_parts(rows: Outcomes, units: np.ndarray) -> list[np.ndarray]:
    """Flag the rows that each fold holds out. A long table needs only some of the folds.

    One that would hold out nothing, or take a whole class away, is skipped.
    """
    flags = [held for held in assign_folds(units, rows.y, _PARTS, seed=0) if held.any()]
    usable = [held for held in flags if len(np.unique(rows.y[~held])) >= max(2, rows.classes)]
    return usable[: math.ceil(_ENOUGH_HELD_OUT_ROWS * _PARTS / len(units))]


def _tuned_penalty(
    family: Family, design: np.ndarray, held_out: list[np.ndarray], weights: np.ndarray
) -> float:
    """Weaken the penalty for as long as the held-out loss falls."""
    best, least = 1 / weights.sum(), math.inf
    fits: list[np.ndarray | None] = [None] * len(held_out)
    for penalty in _PENALTIES if held_out else ():
        loss = 0.0
        for fold, held in enumerate(held_out):
            ridge = penalty * weights[~held].sum()
            fits[fold] = _fitted(family[~held], design[:, ~held], ridge, fits[fold])
            loss += family[held].negative_log_likelihood(fits[fold] @ design[:, held])
        if not loss <= least:
            break
        best, least = penalty, loss
    return float(best)


def _fitted(
    family: Family, design: np.ndarray, ridge: float, start: np.ndarray | None = None
) -> np.ndarray:
    """Give the coefficients under a ridge on all but the intercept."""
    ridges = np.append(0, np.full(len(design) - 1, ridge))
    start = family.null_coefficients(len(design)) if start is None else start
    if start.size <= _MOST_FOR_NEWTON:
        # A family's own fit would weigh the ridge against the noise that is left.
        return Family.fit(family, design, ridges, start).coefficients

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat.reshape(start.shape)
        scores, pull = coefficients @ design, ridges * coefficients
        loss = family.negative_log_likelihood(scores) + (pull * coefficients).sum() / 2
        return loss, (pull - family.working_values(scores)[0] @ design.T).ravel()

    found = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=_LIMITS)
    return found.x.reshape(start.shape)
