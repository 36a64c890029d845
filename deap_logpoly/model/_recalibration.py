"""Moving a model to new rows by its intercept and one common slope (Cox, 1958)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..glm import Family, Fit, TermColumns
from ._estimation import Estimation, term_statistics
from ._novelty import range_notices
from ._profile import counted_cells
from ._record import Record
from ._refitting import new_rows, on_new_rows

_PERFECT = 1e-6
"""A mean log loss below this shows that the scores separate the classes."""


def recalibrate(record: Record, X: Any, y: Any, sample_weight: Any, slope: bool) -> Record:
    """Estimate each score's intercept anew and, if asked, one factor for all other coefficients."""
    task, formula = record.task, record.formula
    given, rows = new_rows(record, X, y, sample_weight, None, "the rows for the recalibration")
    design = TermColumns(formula.variable_values(X)[:, given.counted], rows.weights).design(
        formula.terms
    )
    estimation, old = Estimation(task, rows), np.array(formula.coefficients)
    family, free_slope = estimation.family, slope and bool(formula.terms)
    # On standardised terms, the scores are centred without the loss of any digit.
    standardised = np.linalg.pinv(family.basis) @ old[:, 1:] * design.scales[1:]
    centred = standardised @ design.matrix[1:]
    if free_slope and not np.ptp(centred, axis=1).any():
        raise ValueError("The model scores all of these rows alike, so they give no slope.")
    far = range_notices(
        record, counted_cells(formula, X, given), formula.inputs(X).index[given.counted]
    )
    intercepts, factor, scores = _solve(family, centred, free_slope)
    _check_solution(record, family, scores, factor, free_slope, far)

    fitted = np.column_stack([intercepts, factor * standardised])
    new = factor * old
    new[:, 0] = family.basis @ fitted @ design.to_original_units()[0]
    formula = replace(formula, coefficients=tuple(map(tuple, new.tolist())))
    parameters = len(intercepts) + int(free_slope)
    fit = Fit(fitted, scores, 2 * family.negative_log_likelihood(scores))
    errors = tuple(
        (None, *(None if error is None else abs(factor) * error for error in row[1:]))
        for row in record.statistics.standard_errors
    )
    statistics = replace(
        estimation.statistics(np.vstack([design.matrix[0], *centred[:free_slope]]), fit, errors),
        ridge=record.statistics.ridge,
        correlations=record.statistics.correlations,
        groups=record.statistics.groups,
        recalibrated=True,
        **term_statistics(formula, design, family.basis @ fitted, rows.weights),
    )
    if not task.has_classes:
        unexplained = max(1 - statistics.measures[task.measure], 1e-12)
        statistics = replace(statistics, deviance=statistics.rows * math.log(unexplained))

    shifts = ", ".join(f"{shift:+.4g}" for shift in new[:, 0] - factor * old[:, 0])
    step = f"Recalibrated on {statistics.rows:,.10g} rows: "
    if free_slope:
        step += f"the score was multiplied by {factor:.4g}, and then moved by {shifts}."
    else:
        step += f"the score was moved by {shifts}."
    if far:
        step = " ".join([step, "Wild rows may have decided that.", *far])
    criterion = statistics.deviance + math.log(statistics.rows) * parameters
    moved = on_new_rows(record, X, given, formula, statistics, step, criterion=criterion)
    if record.profile and moved.profile:
        # The formula's shape still comes from the earlier rows, so their ranges stay.
        columns = {
            name: replace(column, limits=record.profile.columns[name].limits or column.limits)
            for name, column in moved.profile.columns.items()
        }
        moved = replace(moved, profile=replace(moved.profile, columns=columns))
    return moved


def _solve(
    family: Family, centred: np.ndarray, free_slope: bool
) -> tuple[np.ndarray, float, np.ndarray]:
    """Find the intercepts and the slope of the `centred` scores, and the scores that follow.

    This is the fit of each score on a constant and all the scores, with its coefficients tied.
    """
    from scipy.optimize import minimize  # Slow to import, and scoring never needs it.

    count, spread = len(centred), float(centred.std()) or 1.0
    matrix = np.vstack([np.ones(centred.shape[1]), centred / spread])
    identity = np.eye(count)
    ties = [np.column_stack([row, 0 * identity]).ravel() for row in identity]
    slope_tie = np.column_stack([np.zeros(count), identity]).ravel()
    start, offset = np.atleast_1d(family.intercept), centred
    if free_slope:
        ties, start, offset = [*ties, slope_tie], np.append(start, 0.0), 0 * centred
    tied = np.array(ties)

    def scores(parameters: np.ndarray) -> np.ndarray:
        total = (parameters @ tied).reshape(count, -1) @ matrix + offset
        return total.reshape(*np.shape(family.intercept), -1)

    def gradient(parameters: np.ndarray) -> np.ndarray:
        residuals, _ = family.working_values(scores(parameters))
        return -tied @ (residuals @ matrix.T).ravel()

    def hessian(parameters: np.ndarray) -> np.ndarray:
        _, variances = family.working_values(scores(parameters))
        return tied @ family.hessian_of(matrix)(variances) @ tied.T

    def loss(parameters: np.ndarray) -> float:
        return family.negative_log_likelihood(scores(parameters))

    # Under a log link, one wild row can put the intercept far from that of the constant model.
    start = min((start - shift for shift in (0, offset.max(), offset.min())), key=loss)
    options = {"gtol": 1e-12 * hessian(start)[0, 0]}
    found = minimize(
        loss, start, jac=gradient, hess=hessian, method="trust-exact", options=options
    ).x
    return found[:count], float(found[count] / spread) if free_slope else 1.0, scores(found)


def _check_solution(
    record: Record, family: Family, scores: np.ndarray, slope: float, free: bool, far: list[str]
) -> None:
    """Raise `ValueError` unless the solver has found a model that keeps every effect's sign."""
    residuals, _ = family.working_values(scores)
    loss = np.average(family.losses(scores), weights=family.weights)
    if slope < 0:
        fault = (
            f"These rows give the model a negative slope, {slope:.3g}, which would reverse every "
            f"effect{', also those of its monotone columns' if record.monotone else ''}. Either "
            "their target is coded the other way round, or the model does not suit them."
        )
    elif free and record.task.has_classes and loss < _PERFECT:
        fault = (
            "The model separates the classes of these rows perfectly, so the slope has no finite "
            "estimate. Use more rows, or move only the intercept."
        )
    elif not abs(residuals.sum(axis=-1)).max() <= 1e-4 * (abs(residuals) + family.weights).sum():
        fault = "The recalibration did not converge on these rows."
    else:
        return
    raise ValueError(" ".join([fault, *far]))
