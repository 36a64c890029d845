"""Estimating a model's terms, or an edit of them, on other rows; or only recalibrating it there."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..export import term_names
from ..glm import Family, Fit, TermColumns
from ..tables import Cells
from ..variables import Outcomes, Rank, check_order, variable_values
from ._changes import Changes
from ._editing import edit, learn_plainly, with_new_columns
from ._estimation import Estimation, Specification, group_shares, term_statistics
from ._novelty import range_notices
from ._profile import Profiler, counted_cells
from ._record import Record

_PERFECT = 1e-6
"""A mean log loss below this shows that the scores separate the classes."""


def refit(
    record: Record, X: Any, y: Any, sample_weight: Any, drop: Any, add: Any, groups: Any
) -> Record:
    """Edit the terms as asked, and estimate their coefficients without a penalty."""
    record = with_new_columns(record, X, add)
    schema = record.formula.schema
    given, rows, _ = _new_rows(record, X, y, sample_weight, groups, "refit")
    shares = None if groups is None else group_shares(rows, np.arange(len(rows.y)))
    if groups is not None and shares is None:
        raise ValueError("All of these rows are in one group, so no standard error can be given.")
    factors, dropped, added, levels = edit(record, X, given, drop, add)
    used = dict.fromkeys(variable for term in factors for variable in term)
    variables = list(dict.fromkeys([*(v for v in record.formula.variables if v in used), *used]))
    terms = [tuple(sorted(map(variables.index, term))) for term in factors]
    columns = list(dict.fromkeys(variable.column for variable in variables))
    inputs = schema.select(X, columns) if columns else record.formula.inputs(X)
    values = variable_values(variables, inputs)[:, given.counted]
    design = TermColumns(values, rows.weights).design(terms)
    specification = Specification(schema, variables, terms, record.monotone)
    _check_rank(design.matrix, specification)

    new = Estimation(record.task, rows, groups=shares).fit(specification, design)
    step = f"Refitted on {new.statistics.rows:,.10g} rows"
    if dropped:
        step += f"; dropped {', '.join(dropped)}"
    if added:
        step += f"; added {', '.join(term_names(new.formula)[-len(added) :])}"
    required = [record.formula.factors[place] for place in record.required_terms]
    changes: dict[str, Any] = {
        "levels": {name: levels[name] for name in columns if name in levels},
        "required_terms": tuple(map(factors.index, required)),
    }
    if dropped or added or record.edited:
        # The held-out figures, the size and the cautions were those of other terms.
        leaks = learn_plainly(record, X, given, columns, {}).leaks if columns else ()
        changes |= {"edited": True, "resampling": None, "size": len(terms)}
        changes["cautions"] = (*leaks, *new.cautions)
    bic = new.fit.deviance + math.log(new.statistics.rows) * new.fit.coefficients.size
    record = replace(
        record,
        formula=new.formula,
        statistics=new.statistics,
        criterion=bic,
        profile=None,
        changes=None,
        **changes,
    )
    return _with_rows(record, counted_cells(new.formula, X, given), rows, f"{step}.")


def recalibrate(record: Record, X: Any, y: Any, sample_weight: Any, slope: bool) -> Record:
    """Estimate the intercepts anew and, if asked, one factor for all the rest (Cox, 1958)."""
    task, formula = record.task, record.formula
    given, rows, cells = _new_rows(record, X, y, sample_weight, None, "recalibration")
    values = [variable.values(cells[variable.column]) for variable in formula.variables]
    design = TermColumns(values, rows.weights).design(formula.terms)
    estimation, old = Estimation(task, rows), np.array(formula.coefficients)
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
    formula = replace(formula, coefficients=tuple(map(tuple, new.tolist())))
    parameters = len(intercepts) + int(free_slope)
    fit = Fit(fitted, scores, 2 * family.negative_log_likelihood(scores))
    errors = tuple(
        (None, *(None if error is None else factor * error for error in row[1:]))
        for row in record.statistics.standard_errors
    )
    statistics = replace(
        estimation.statistics(np.vstack([design.matrix[0], *centred[:free_slope]]), fit, errors),
        ridge=record.statistics.ridge,
        shrunk=record.statistics.shrunk,
        correlations=record.statistics.correlations,
        groups=record.statistics.groups,
        recalibrated=True,
        wild=tuple(far),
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
    criterion = statistics.deviance + math.log(statistics.rows) * parameters
    moved = replace(record, formula=formula, statistics=statistics, criterion=criterion)
    moved = _with_rows(moved, cells, rows, step)
    if record.profile and moved.profile:
        # The formula's shape still comes from the earlier rows, so their ranges stay.
        columns = {
            name: replace(column, limits=record.profile.columns[name].limits or column.limits)
            for name, column in moved.profile.columns.items()
        }
        moved = replace(moved, profile=replace(moved.profile, columns=columns))
    return moved


def _new_rows(
    record: Record, X: Any, y: Any, sample_weight: Any, groups: Any, step: str
) -> tuple[Outcomes, Outcomes, dict[str, Cells]]:
    """Give the outcomes of all rows, and the outcomes and the cells of those that count."""
    given = record.task.outcomes(y, sample_weight, len(record.formula.inputs(X)), groups)
    rows, cells = given[given.counted].rescaled(), counted_cells(record.formula, X, given)
    record.task.check_variety(rows.y, f"the rows for the {step}")
    # A level that its order lacks would pass for the lowest.
    for name in {v.column for v in record.formula.variables if isinstance(v, Rank)} & {
        *record.orders
    }:
        check_order(name, record.orders[name], cells[name])
    return given, rows, cells


def _with_rows(record: Record, cells: Mapping[str, Cells], rows: Outcomes, step: str) -> Record:
    """Give a record that has new coefficients the aggregates of their rows, and its history."""
    if record.cutoff != Record.cutoff:
        step += " The threshold returned to one half."
    return replace(
        record,
        profile=Profiler(cells, rows, record.task).profile(record.formula),
        changes=Changes(cells, record.task.observations(rows)).of(record.formula),
        cutoff=Record.cutoff,
        cutoff_reason=Record.cutoff_reason,
        history=(*record.history, step),
    )


def _check_rank(matrix: np.ndarray, specification: Specification) -> None:
    """Raise `ValueError`, naming the first term that adds nothing to those before it."""
    if np.linalg.matrix_rank(matrix) == len(matrix):
        return
    count = next(n for n in range(1, len(matrix) + 1) if np.linalg.matrix_rank(matrix[:n]) < n)
    names = term_names(specification.formula(np.zeros((1, len(matrix))), digits=1))
    raise ValueError(
        f"These rows cannot tell the terms apart: there are too few, or {names[count - 2]} is "
        "constant in them or follows from the other terms."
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
