"""Estimating a model's terms, or an edit of them, on other rows; or only recalibrating it there."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..export import term_names
from ..expression import IsLevel
from ..formula import Formula
from ..glm import Design, Family, Fit, TermColumns
from ..tables import Cells
from ..training import Rows, check_order
from ._candidates import Candidates
from ._editing import edit, learn_candidates
from ._estimation import Estimation, term_statistics
from ._profile import counted_cells, range_notices
from ._record import Record
from ._uncertainty import split_covariance

_PERFECT = 1e-6
"""A mean log loss below this shows that the scores separate the classes."""
_FROM_THE_FIT = ("allowance for the search", "risk intervals")
"""What a stored model still lacks after a recalibration."""


def refit(record: Record, given: Rows, drop: Any, add: Any) -> Record:
    """Edit the terms as asked, and estimate their coefficients without a penalty."""
    rows = _counted(given, "refit")
    if rows.groups is not None and rows.unit_count < 2:
        raise ValueError("All of these rows are in one group, so no standard error can be given.")
    formula, edits, steps = edit(record, given, drop, add)
    cells, design = _cells_and_design(record, formula, given, rows)
    _check_rank(design.matrix, formula)
    candidates, errors = None, None
    if record.statistics.searched and are_training_rows(record, given):
        data = learn_candidates(record, given)
        candidates = Candidates(data, data.copy_of, rows.weights) if data else None
        errors = None if "edited" in edits else record.statistics.errors
    estimate = Estimation(record.task, rows, cells, candidates=candidates).fit(
        formula, design, record.monotone, edits["required_terms"], errors=errors
    )
    if not candidates:
        lost = (size for name, size in record.statistics.strengths.items() if name not in cells)
        unexplained = record.statistics.unexplained + sum(size * size for size in lost)
        statistics = replace(estimate.statistics, unexplained=min(unexplained, 1e300))
        estimate = replace(estimate, statistics=statistics)
    # Without an edit, the cautions of the search stay.
    edits["cautions"] = (
        edits["cautions"] + estimate.cautions if "cautions" in edits else record.cautions
    )
    whose = "the search's own " if candidates else ""
    step = "; ".join([f"Refitted on {whose}{estimate.statistics.rows:,.10g} rows", *steps])
    return with_class_weights(_after(record, f"{step}.", vars(estimate) | edits))


def are_training_rows(record: Record, given: Rows) -> bool:
    """Tell the rows that gave a model its statistics, by their number and their fit."""
    rows, statistics = given.used(), record.statistics
    if not math.isclose(rows.observations.sum(), statistics.rows):
        return False
    scores = record.formula.scores(given.X)[:, given.counted]
    if record.class_weights:
        scores -= record.task.intercept_shifts(np.array(record.class_weights))[:, None]
    found = record.task.measures(rows.y, scores, rows.weights)
    is_alike = all(math.isclose(found[k], statistics.measures[k], rel_tol=1e-4) for k in found)
    if not (is_alike and rows.classes):
        return is_alike
    # Other rows may well have the same AUC, but not the same deviance too.
    family = record.task.family(rows)
    return math.isclose(
        family.deviance(family.own_scores(scores)), statistics.deviance, rel_tol=1e-6
    )


def with_class_weights(record: Record) -> Record:
    """Move the intercepts, which is all that weights of the classes change in a logistic law.

    Weighing the rows would look like more evidence.
    """
    if not record.class_weights:
        return record
    coefficients = np.array(record.formula.coefficients)
    coefficients[:, 0] += record.task.intercept_shifts(np.array(record.class_weights))
    return replace(record, formula=record.formula.with_coefficients(coefficients))


def recalibrate(record: Record, given: Rows, slope: bool) -> Record:
    """Estimate the intercepts anew and, if asked, one factor for all the rest (Cox, 1958)."""
    task, formula = record.task, record.formula
    rows = _counted(given, "recalibration")
    cells, design = _cells_and_design(record, formula, given, rows)
    estimation, old = Estimation(task, rows, cells), np.array(formula.coefficients)
    family, free_slope = estimation.family, slope and bool(formula.terms)
    # On standardised terms, the scores are centred without the loss of any digit.
    standardised = np.linalg.pinv(family.basis) @ old[:, 1:] * design.scales[1:]
    centred = standardised @ design.matrix[1:]
    if free_slope and not np.ptp(centred, axis=1).any():
        raise ValueError("The model scores all of these rows alike, so they give no slope.")
    far = range_notices(record, cells, formula.inputs(given.X).index[given.counted])
    intercepts, factor, scores, variances = _solve(family, centred, free_slope)
    _check_solution(record, family, scores, factor, free_slope, far)

    fitted = np.column_stack([intercepts, factor * standardised])
    new = factor * old
    new[:, 0] = family.basis @ fitted @ design.to_original_units()[0]
    floor = task.floor(rows, family.model_scores(scores))
    formula = replace(formula.with_coefficients(new), floor=floor)
    parameters = len(intercepts) + int(free_slope)
    fit = Fit(fitted, scores, family.deviance(scores))
    statistics = estimation.statistics(
        np.vstack([design.matrix[0], *centred[:free_slope]]),
        fit,
        formula.floor,
        **_recalibrated_errors(record, design, family.basis, factor, variances),
        ridge=record.statistics.ridge,
        shrunk=record.statistics.shrunk,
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
    if record.class_weights:
        step += " The class weights no longer apply."
    estimate = estimation.estimate(
        formula, statistics, estimation.bic(fit, parameters), record.cautions
    )
    # The formula's shape still comes from the earlier rows, so their ranges stay.
    columns = {
        name: replace(column, known_range=record.profile.columns[name].trusted or column.trusted)
        for name, column in estimate.profile.columns.items()
    }
    lacks = tuple(part for part in record.lacks if part in _FROM_THE_FIT)
    changed = {"profile": replace(estimate.profile, columns=columns), "lacks": lacks}
    return _after(record, step, vars(estimate) | changed | {"class_weights": ()})


def _recalibrated_errors(
    record: Record, design: Design, basis: np.ndarray, factor: float, variances: np.ndarray
) -> dict[str, Any]:
    """Scale the earlier errors by the `factor`, and add its and the intercepts' `variances`."""
    old, errors, correlations = record.statistics, list[Any](), list[Any]()
    # The intercept is that of the mean row, less the slopes' part in it.
    carry = np.vstack([np.negative(design.means[1:]), np.eye(len(design.means) - 1)])
    for score, coefficients in enumerate(record.formula.coefficients):
        earlier, stored = (
            np.array(old.standard_errors[score][1:], float),
            old.correlation_matrix(score),
        )
        values, vectors = np.linalg.eigh(np.nan_to_num(stored[1:, 1:]))
        root = factor * np.nan_to_num(earlier)[:, None] * vectors * np.sqrt(values.clip(min=0))
        root = carry @ np.column_stack([root, np.multiply(coefficients[1:], variances[-1] ** 0.5)])
        level = np.eye(len(carry))[0] * math.sqrt(basis[score] ** 2 @ variances[:-1])
        known = np.array([not np.isnan(stored).any(), *~np.isnan(earlier)])
        (own,), (pairs,) = split_covariance(np.column_stack([root, level]), known)
        errors.append(own)
        correlations.append(pairs if known[0] else old.correlations[score])
    if posterior := old.posterior:
        offsets = factor * np.array(posterior.offsets)[:, 1:] @ carry.T
        linear = tuple(one.times(factor) for one in posterior.linear_terms)
        offsets = tuple(map(tuple, offsets.tolist()))
        posterior = replace(posterior, offsets=offsets, linear_terms=linear)
    return {
        "standard_errors": tuple(errors),
        "correlations": tuple(correlations),
        "posterior": posterior,
        "unexplained": old.unexplained * factor**2,
    } | {name: getattr(old, name) for name in ("freedom", "groups", "unit")}


def _counted(given: Rows, step: str) -> Rows:
    rows = given.used()
    given.target.check_variety(rows.y, f"the rows for the {step}")
    return rows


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
) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    """Find the intercepts and the slope of the `centred` scores, their scores and their variances.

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

    if free_slope and family.working_response() is not None:
        start = family.fit(matrix, np.zeros(2)).coefficients
    # Under a log link, one extreme row can put the intercept far from that of the constant model.
    start = min((start - shift for shift in (0, offset.max(), offset.min())), key=loss)
    options = {"gtol": 1e-12 * hessian(start)[0, 0]}
    found = minimize(
        loss, start, jac=gradient, hess=hessian, method="trust-exact", options=options
    ).x
    dispersion = np.nan_to_num(family.dispersion(scores(found), len(found)), posinf=1.0)
    variances = np.append(np.linalg.pinv(hessian(found)).diagonal() * dispersion, 0)[: count + 1]
    variances[count] /= spread**2
    slope = float(found[count] / spread) if free_slope else 1.0
    return found[:count], slope, scores(found), variances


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
