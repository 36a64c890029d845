"""Estimating a model's terms, or an edit of them, on other rows; or only recalibrating it there."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..export import term_names
from ..expression import IsLevel
from ..formula import Formula
from ..glm import Design, Family, Fit, TermColumns
from ..tables import Cells
from ..training import Rows, check_order
from ._editing import edit
from ._making import Estimation, group_shares, term_statistics
from ._profile import counted_cells, range_notices
from ._record import Record

_PERFECT = 1e-6
"""A mean log loss below this shows that the scores separate the classes."""


def refit(
    record: Record, X: Any, y: Any, sample_weight: Any, drop: Any, add: Any, groups: Any
) -> Record:
    """Edit the terms as asked, and estimate their coefficients without a penalty."""
    given, rows = _new_rows(record, X, y, sample_weight, groups, "refit")
    shares = group_shares(rows, np.arange(len(rows.y)))
    if groups is not None and shares is None:
        raise ValueError("All of these rows are in one group, so no standard error can be given.")
    formula, edits, steps = edit(record, given, drop, add)
    cells, design = _cells_and_design(record, formula, given, rows)
    _check_rank(design.matrix, formula)
    estimate = Estimation(record.task, rows, cells, groups=shares).fit(
        formula, design, record.monotone
    )
    # Without an edit, the cautions of the search stay.
    edits["cautions"] = (
        edits["cautions"] + estimate.cautions if "cautions" in edits else record.cautions
    )
    step = "; ".join([f"Refitted on {estimate.statistics.rows:,.10g} rows", *steps])
    return _after(record, f"{step}.", vars(estimate) | edits)


def recalibrate(record: Record, X: Any, y: Any, sample_weight: Any, slope: bool) -> Record:
    """Estimate the intercepts anew and, if asked, one factor for all the rest (Cox, 1958)."""
    task, formula = record.task, record.formula
    given, rows = _new_rows(record, X, y, sample_weight, None, "recalibration")
    cells, design = _cells_and_design(record, formula, given, rows)
    estimation, old = Estimation(task, rows, cells), np.array(formula.coefficients)
    family, free_slope = estimation.family, slope and bool(formula.terms)
    # On standardised terms, the scores are centred without the loss of any digit.
    standardised = np.linalg.pinv(family.basis) @ old[:, 1:] * design.scales[1:]
    centred = standardised @ design.matrix[1:]
    if free_slope and not np.ptp(centred, axis=1).any():
        raise ValueError("The model scores all of these rows alike, so they give no slope.")
    far = range_notices(record, cells, formula.inputs(X).index[given.counted])
    intercepts, factor, scores = _solve(family, centred, free_slope)
    _check_solution(record, family, scores, factor, free_slope, far)

    fitted = np.column_stack([intercepts, factor * standardised])
    new = factor * old
    new[:, 0] = family.basis @ fitted @ design.to_original_units()[0]
    formula = formula.with_coefficients(new)
    parameters = len(intercepts) + int(free_slope)
    fit = Fit(fitted, scores, family.deviance(scores))
    errors = tuple(
        (None, *(None if error is None else factor * error for error in row[1:]))
        for row in record.statistics.standard_errors
    )
    statistics = estimation.statistics(
        np.vstack([design.matrix[0], *centred[:free_slope]]),
        fit,
        standard_errors=errors,
        ridge=record.statistics.ridge,
        shrunk=record.statistics.shrunk,
        correlations=record.statistics.correlations,
        groups=record.statistics.groups,
        recalibrated=True,
        out_of_range=tuple(far),
        **term_statistics(formula, design, family.basis @ fitted, rows.weights),
    )
    shifts = ", ".join(f"{shift:+.4g}" for shift in new[:, 0] - factor * old[:, 0])
    step = f"Recalibrated on {statistics.rows:,.10g} rows: "
    if free_slope:
        step += f"the score was multiplied by {factor:.4g}, and then moved by {shifts}."
    else:
        step += f"the score was moved by {shifts}."
    estimate = estimation.estimate(
        formula, statistics, estimation.bic(fit, parameters), record.cautions
    )
    # The formula's shape still comes from the earlier rows, so their ranges stay.
    columns = {
        name: replace(column, known_range=record.profile.columns[name].trusted or column.trusted)
        for name, column in estimate.profile.columns.items()
    }
    return _after(
        record, step, vars(estimate) | {"profile": replace(estimate.profile, columns=columns)}
    )


def _new_rows(
    record: Record, X: Any, y: Any, sample_weight: Any, groups: Any, step: str
) -> tuple[Rows, Rows]:
    """Read all rows, and take those that count."""
    given = record.task.rows(X, y, sample_weight, groups)
    rows = given.used()
    record.task.check_variety(rows.y, f"the rows for the {step}")
    return given, rows


def _cells_and_design(
    record: Record, formula: Formula, given: Rows, rows: Rows
) -> tuple[dict[str, Cells], Design]:
    """Read the formula's columns in the rows that count, and compute its terms there."""
    cells = counted_cells(formula, given)
    # A level that its order lacks would pass for the lowest.
    levels = [factor.cell for factor in formula.factors if isinstance(factor.cell, IsLevel)]
    for name in {level.column for level in levels if level.is_ordered} & {*record.orders}:
        check_order(name, record.orders[name], cells[name])
    values = [factor.values(cells[factor.column]) for factor in formula.factors]
    return cells, TermColumns(values, rows.weights).design(formula.positions)


def _after(record: Record, step: str, fields: dict[str, Any]) -> Record:
    """Give a record the `fields` of a new estimate, and add that `step` to its history."""
    if record.cutoff != Record.cutoff:
        step += " The threshold returned to one half."
    threshold: dict[str, Any] = {"cutoff": Record.cutoff, "cutoff_reason": Record.cutoff_reason}
    return replace(record, history=(*record.history, step), **threshold, **fields)


def _check_rank(matrix: np.ndarray, formula: Formula) -> None:
    """Raise `ValueError`, naming the first term that adds nothing to those before it."""
    if np.linalg.matrix_rank(matrix) == len(matrix):
        return
    count = next(n for n in range(1, len(matrix) + 1) if np.linalg.matrix_rank(matrix[:n]) < n)
    raise ValueError(
        "These rows cannot tell the terms apart: there are too few, or "
        f"{term_names(formula)[count - 2]} is constant in them or follows from the other terms."
    )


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

    # Under a log link, one extreme row can put the intercept far from that of the constant model.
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
    elif free and record.task.labels and loss < _PERFECT:
        fault = (
            "The model separates the classes of these rows perfectly, so the slope has no finite "
            "estimate. Use more rows, or move only the intercept."
        )
    elif not abs(residuals.sum(axis=-1)).max() <= 1e-4 * (abs(residuals) + family.weights).sum():
        fault = "The recalibration did not converge on these rows."
    else:
        return
    raise ValueError(" ".join([fault, *far]))
