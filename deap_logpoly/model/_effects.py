"""What each column does: the mean change of a score, with its interval."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..expression import Label
from ..variables import read_cells
from ._changes import Change, Changes, Value, values_at
from ._layout import column_order
from ._record import Record


def effects(record: Record, X: Any, label: Label | None, confidence: float) -> pd.DataFrame:
    """Tabulate the effects over the rows of `X` or, without any, over the training rows."""
    formula, score = record.formula, record.task.score_index(label)
    if X is None:
        if record.changes is None:
            raise ValueError(
                "This model was stored without its effects, so they need rows: pass X."
            )
        return _table(record, record.changes, score, confidence)
    inputs = formula.inputs(X)
    if not len(inputs):
        raise ValueError("X has no rows to average the effects over.")
    with np.errstate(over="ignore", invalid="ignore"):
        changes = Changes(read_cells(formula.variables, inputs), np.ones(len(inputs))).of(formula)
        values = formula.variable_values(X) if record.task.log_link else None
        return _table(record, changes, score, confidence, values)


def critical_value(record: Record, confidence: float) -> float:
    """Give the number of standard errors on either side of an interval."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")
    freedom = record.task.degrees_of_freedom(record.statistics.rows, len(record.formula.terms))
    return float(stdtrit(freedom, (1 + confidence) / 2))


def value_text(value: Value) -> str:
    """Write the start or the end of a change."""
    if isinstance(value, str):
        return "".join(c if c.isprintable() else " " for c in value)
    if value is None or math.isnan(value):
        return "missing"
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:.5g}"


def figure_text(number: float) -> str:
    """Write an effect to three digits, trailing zeros too, so that a column of them reads alike."""
    if not number or 99.95 <= abs(number) < 1e9:
        return f"{number + 0.0:,.0f}"
    return f"{number:#.3g}"


def _table(
    record: Record,
    changes: Sequence[Change],
    score: int,
    confidence: float,
    values: np.ndarray | None = None,
) -> pd.DataFrame:
    """Under a log link the effect is on the prediction, which needs the variables' `values`."""
    task, critical, order = record.task, critical_value(record, confidence), column_order(record)
    changes = sorted(changes, key=lambda change: order.index(change.column))
    coefficients = np.array(record.formula.coefficients[score])

    def interval(effect: float, gradient: np.ndarray) -> list[float]:
        margin = critical * _standard_error(record, score, gradient)
        return [effect, effect - margin, effect + margin]

    gradients = [np.array([0.0, *change.terms]) for change in changes]
    of_score = np.reshape([interval(g @ coefficients, g) for g in gradients], (-1, 3))
    numbers = of_score
    if task.log_link and values is None:
        numbers = np.full_like(of_score, np.nan)
    elif task.log_link and values is not None:
        of_mean = [interval(*_change_of_mean(record, change, values)) for change in changes]
        numbers = np.reshape(of_mean, (-1, 3))
    table = pd.DataFrame(
        {
            "column": pd.Series([change.column for change in changes], dtype=object),
            "start": pd.Series([_cell(change.start) for change in changes], dtype=object),
            "end": pd.Series([_cell(change.end) for change in changes], dtype=object),
        }
    ).infer_objects()
    table[["effect", "lower", "upper"]] = numbers
    if task.ratio:
        with np.errstate(over="ignore"):
            table[[task.ratio, f"{task.ratio}_lower", f"{task.ratio}_upper"]] = np.exp(of_score)
    return table


def _cell(value: Value) -> float | str:
    return math.nan if value is None else value


def _change_of_mean(record: Record, change: Change, values: np.ndarray) -> tuple[float, np.ndarray]:
    """Give the mean change of exp(score), and its gradient in the coefficients."""
    formula, gradients = record.formula, []
    for cell in (change.start, change.end):
        moved = values.copy()
        for row, variable in zip(moved, formula.variables, strict=True):
            if variable.column == change.column:
                row[:] = values_at(variable, [cell])
        terms = np.array([moved[list(term)].prod(axis=0) for term in [(), *formula.terms]])
        (means,) = record.task.expected(np.array(formula.coefficients) @ terms)
        gradients.append(terms @ means / len(means))
    gradient = gradients[1] - gradients[0]
    # The intercept's term is 1, so its entry is the mean prediction itself.
    return float(gradient[0]), gradient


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
