"""The penalised linear model on all inputs that a formula is compared with."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from ..estimators import SearchEstimator
from ..expression import IsLevel
from ..factors import factor_values
from ..folds import PARTS, held_out_flags
from ..glm import Family, Ridge, single_threaded, tune_ridge
from ..search import Settings, training_set
from ..terminals import TerminalValues
from ..variables import Rows

_MOST_CELLS = 20_000_000
"""On a larger table, the baseline is fitted to a sample of the rows."""
_PENALTIES = np.logspace(1, -6, 15)
"""The ridge's strength for each unit of weight, from the strongest."""
_FREE_INTERCEPT = np.zeros(1)
_ENOUGH_HELD_OUT_ROWS = 2000


class Baseline:
    """A ridge on all the inputs of a search, which are filled and standardised but not transformed.

    Its penalty is tuned by cross-validation within the `rows`.
    """

    def __init__(self, search: SearchEstimator, rows: Rows) -> None:
        settings, task = search.merged_settings(), search.read_task(rows.decoded)
        kept = ("forbidden_inputs", "special_values", "missing_marks")
        meanings = {name: getattr(settings, name) for name in kept}
        plain = Settings(center=False, clip=False, log=False, bends=False, **meanings)
        if (class_weights := search.class_weights(rows)) is not None:
            rows = replace(
                rows, weights=rows.weights * class_weights[np.nan_to_num(rows.y).astype(int)]
            )
        data = training_set(rows, task, plain)
        used = data.offered
        self._schema, self._factors = data.schema, [data.terminals[index] for index in used]
        self._rows_at_once = _MOST_CELLS // len(used)
        taken = data.sample(self._rows_at_once)
        values, outcomes = TerminalValues(data, taken), data.reweighted(taken)
        inputs = np.array([values[index] for index in used])
        self._scaler = StandardScaler().fit(inputs.T, sample_weight=outcomes.weights)
        design, family = self._design(inputs), task.family(outcomes)
        total = float(outcomes.weights.sum())
        if task.variance_power:  # Then neither the penalty nor the tolerance depends on the unit.
            curvature = math.exp(family.intercept) ** (2 - task.variance_power)
            family = replace(family, weights=family.weights / curvature)
        with single_threaded():
            held_out = _held_out_parts(outcomes, data.units(taken))
            self.penalty = _tuned_penalty(family, design, held_out, outcomes.weights)
            self._coefficients = family.model_scores(
                Ridge(family, design, _FREE_INTERCEPT, total).fit(self.penalty)
            )

    @property
    def n_terms(self) -> int:
        """The number of inputs. One level of a text column follows from the others."""
        levels = Counter(
            v.column for v in self._factors if isinstance(v.cell, IsLevel) and not v.cell.is_ordered
        )
        return len(self._factors) - sum(count > 1 for count in levels.values())

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        """Score raw rows, as an array of shape (scores, rows)."""
        X = self._schema.select(X, dict.fromkeys(v.column for v in self._factors))
        step = self._rows_at_once
        parts = (factor_values(self._factors, X[i : i + step]) for i in range(0, len(X), step))
        with single_threaded():
            return np.hstack([self._coefficients @ self._design(part) for part in parts])

    def _design(self, inputs: np.ndarray) -> np.ndarray:
        standardised = (inputs - self._scaler.mean_[:, None]) / self._scaler.scale_[:, None]
        return np.vstack([np.ones(inputs.shape[1]), standardised])


def _held_out_parts(rows: Rows, units: np.ndarray) -> list[np.ndarray]:
    """Flag the rows that each fold holds out. A long table needs only some of the folds.

    One that would hold out nothing, or take a whole class away, is skipped.
    """
    flags = [held for held in held_out_flags(rows, units, PARTS, seed=0) if held.any()]
    usable = [held for held in flags if len(np.unique(rows.y[~held])) >= max(2, rows.classes)]
    return usable[: math.ceil(_ENOUGH_HELD_OUT_ROWS * PARTS / len(units))]


def _tuned_penalty(
    family: Family, design: np.ndarray, held_out: list[np.ndarray], weights: np.ndarray
) -> float:
    if not held_out:
        return float(1 / weights.sum())

    def loss(fits: list[np.ndarray]) -> float:
        pairs = zip(held_out, fits, strict=True)
        return sum(
            family[held].negative_log_likelihood(fit @ design[:, held]) for held, fit in pairs
        )

    folds = [Ridge(family[~h], design[:, ~h], _FREE_INTERCEPT, weights[~h].sum()) for h in held_out]
    return tune_ridge(folds, _PENALTIES.tolist(), loss)[0]
