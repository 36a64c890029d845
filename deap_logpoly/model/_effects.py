"""What each column does: the mean change of a score, with its interval."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..expression import Label
from ..tables import Cells
from ..variables import Outcomes, check_weights
from ._changes import Change, Changes, values_at
from ._layout import column_order
from ._profile import counted_cells
from ._record import Record


def effects(
    record: Record, X: Any, label: Label | None, confidence: float, sample_weight: Any = None
) -> pd.DataFrame:
    """Tabulate the effects over the rows of `X` or, without any, over the training rows."""
    formula, score = record.formula, record.task.score_index(label)
    if X is None:
        if sample_weight is not None:
            raise ValueError("sample_weight weighs the rows of X, so pass X too.")
        if record.changes is None:
            raise ValueError(
                "This model was stored without its effects, so they need rows: pass X."
            )
        return _table(record, record.changes, score, confidence)
    if not (count := len(formula.inputs(X))):
        raise ValueError("X has no rows to average the effects over.")
    rows = Outcomes(np.zeros(count), check_weights(sample_weight, count), 0).rescaled()
    cells, weights = counted_cells(formula, X, rows), rows.weights[rows.counted]
    with np.errstate(over="ignore", invalid="ignore"):
        changes = Changes(cells, weights).of(formula)
        of_mean = partial(_change_of_mean, record, cells, weights)
        return _table(record, changes, score, confidence, of_mean)


def check_confidence(confidence: float) -> None:
    """Raise `ValueError` unless this can be the level of an interval."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")


def critical_value(record: Record, confidence: float) -> float:
    """Give the number of standard errors on either side of an interval."""
    check_confidence(confidence)
    groups, rows = record.statistics.groups, record.statistics.rows
    freedom = record.task.degrees_of_freedom(rows, len(record.formula.terms))
    freedom = groups - 1 if groups else freedom
    return float(stdtrit(freedom, (1 + confidence) / 2))


def _table(
    record: Record,
    changes: Sequence[Change],
    score: int,
    confidence: float,
    of_mean: Callable[[Change], np.ndarray] | None = None,
) -> pd.DataFrame:
    """Under a log link the effect is on the prediction, so it needs the gradient `of_mean`."""
    task, critical, order = record.task, critical_value(record, confidence), column_order(record)
    changes = sorted(changes, key=lambda change: order.index(change.column))
    coefficients = np.array(record.formula.coefficients[score])

    def interval(effect: float, gradient: np.ndarray) -> list[float]:
        margin = critical * _standard_error(record, score, gradient)
        return [effect, effect - margin, effect + margin]

    gradients = [np.array([0.0, *change.terms]) for change in changes]
    of_score = np.reshape([interval(g @ coefficients, g) for g in gradients], (-1, 3))
    numbers = of_score
    if task.log_link and of_mean:
        # The intercept's term is 1, so its entry is the change of the mean prediction itself.
        numbers = np.reshape([interval(g[0], g) for g in map(of_mean, changes)], (-1, 3))
    elif task.log_link:
        numbers = np.full_like(of_score, np.nan)
    moves = [(change.column, change.start, change.end) for change in changes]
    table = pd.DataFrame(moves, columns=["column", "start", "end"], dtype=object)
    table = table.where(table.notna(), math.nan).infer_objects()
    table[["effect", "lower", "upper"]] = numbers
    if task.ratio:
        with np.errstate(over="ignore"):
            table[task.effect_names] = np.exp(of_score)
    return table


def _change_of_mean(
    record: Record, cells: Mapping[str, Cells], weights: np.ndarray, change: Change
) -> np.ndarray:
    """Give the gradient, in the coefficients, of the mean change of exp(score)."""
    formula, gradients = record.formula, []
    for cell in (change.start, change.end):
        values = [
            values_at(v, [cell]) if v.column == change.column else v.values(cells[v.column])
            for v in formula.variables
        ]
        ones = np.ones(len(weights))
        terms = np.array(
            [math.prod((values[i] for i in t), start=ones) for t in [(), *formula.terms]]
        )
        (means,) = record.task.expected(np.array(formula.coefficients) @ terms)
        gradients.append(terms @ (means * weights) / weights.sum())
    return gradients[1] - gradients[0]


def _standard_error(record: Record, score: int, gradient: np.ndarray) -> float:
    """Apply the delta method. The error is unknown if that of a coefficient involved is."""
    statistics = record.statistics
    if statistics.correlations is None:
        return math.nan
    errors = np.array(statistics.standard_errors[score], dtype=float)
    held_at_zero = np.isnan(errors) & (np.array(record.formula.coefficients[score]) == 0)
    involved = (gradient != 0) & ~held_at_zero
    if gradient.any() and not involved.any():
        return math.nan
    correlations = np.eye(len(errors))
    correlations[np.tril_indices(len(errors), -1)] = 2 * np.array(statistics.correlations[score])
    parts = np.where(involved, gradient * errors, 0.0)
    return float(np.sqrt(np.maximum(parts @ correlations @ parts, 0.0)))
