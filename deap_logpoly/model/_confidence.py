"""The intervals that a stored model gives: of coefficients, effects, risks and outcomes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ..factors import read_cells
from ..formula import Formula
from ._posterior import CERTAIN
from ._record import Record
from ._task import Statistics, check_confidence


def margins(record: Record, score: int, gradients: np.ndarray, confidence: float) -> np.ndarray:
    """Give the half-widths of Student's intervals, for combinations of a score's coefficients.

    The `gradients` have the shape (combinations, 1 + terms). A margin is unknown if the error of a
    coefficient in it is. The degrees of freedom are Satterthwaite's.
    """
    check_confidence(confidence)
    statistics = record.statistics
    errors = np.array(statistics.standard_errors[score], dtype=float)
    held_at_zero = np.isnan(errors) & (np.array(record.formula.coefficients[score]) == 0)
    involved = (gradients != 0) & ~held_at_zero
    parts = np.where(involved, gradients * errors, 0.0)
    sizes = abs(parts).max(axis=1)
    parts /= np.where(sizes > 0, sizes, 1)[:, None]
    correlations = np.nan_to_num(statistics.correlation_matrix(score))
    variances = np.sum(parts @ correlations * parts, axis=1).clip(min=0)
    is_unknown = gradients.any(axis=1) & ~involved.any(axis=1)
    inverses = np.array(
        [1 / max(one, 1e-9) if one is not None else 0 for one in statistics.freedom]
    )
    weighed = parts**4 @ inverses / (np.sum(parts**2, axis=1) ** 2 + 1e-300)
    least = np.where(involved, inverses, inverses.max()).min(axis=1)
    critical = stdtrit(1 / np.maximum(weighed, least).clip(min=1e-300), (1 + confidence) / 2)
    return np.where(is_unknown, np.nan, critical * sizes * np.sqrt(variances))


def with_linear_terms(formula: Formula, statistics: Statistics) -> Formula:
    """Add the linear terms that a formula's own columns lack, with coefficients of 0."""
    posterior = statistics.posterior
    added = [(one.factor,) for one in posterior.linear_terms] if posterior else []
    coefficients = tuple((*row, *[0.0] * len(added)) for row in formula.coefficients)
    return replace(formula, terms=(*formula.terms, *added), coefficients=coefficients)


def ends(
    record: Record,
    score: int,
    gradients: np.ndarray,
    confidence: float,
    values: np.ndarray,
    moved: np.ndarray | None = None,
) -> np.ndarray:
    """Give the intervals of combinations that have these `values`, with the shape (2, count).

    After a search they lie around the unshrunk fit, and reach at least to the formula's value. An
    effect, whose `moved` terms are flagged, also gets the posterior in place of Student's interval.
    The `gradients` of anything but a coefficient are those of the formula `with_linear_terms`.
    """
    own, linear = np.hsplit(gradients, [1 + len(record.formula.terms)])
    halves, posterior = margins(record, score, own, confidence), record.statistics.posterior
    is_coefficient = len(own) == own.shape[1] and np.array_equal(own, np.eye(len(own)))
    if None in record.statistics.correlations[score] and not is_coefficient:
        halves *= np.nan
    if posterior is None:
        return values + np.array([-halves, halves])
    shares = (1 + np.array([-1, 1]) * confidence) / 2
    centres, critical = values + own @ posterior.offsets[score], ndtri(shares[1])
    for term, changes in zip(posterior.linear_terms, linear.T, strict=False):
        left = changes - own @ term.slopes
        centres += left * term.coefficients[score]
        halves = np.hypot(halves, critical * left * term.errors[score])
    found, kinds = centres + np.array([-halves, halves]), (*posterior.tries, *[1] * linear.shape[1])
    for place, flags in enumerate(() if moved is None else moved):
        tries, error = min(np.compress(flags, kinds), default=0), halves[place] / critical
        if tries and abs(centres[place]) < CERTAIN * error:
            found[:, place] = error * posterior.interval(centres[place] / error, tries, shares)
    return np.array([np.minimum(found[0], values), np.maximum(found[1], values)])


def row_intervals(record: Record, X: Any, confidence: float, exposures: Any = 1.0) -> np.ndarray:
    """Give each row's prediction and the ends of its interval, with the shape (3, rows).

    That is the interval of a regression's outcome, or of the risk of an event. A blank cell widens
    it by as much as its column moves the score among the training rows.
    """
    check_confidence(confidence)
    record.require("risk intervals" if record.task.labels else "residuals")
    formula, statistics, expected = record.formula, record.statistics, record.task.expected
    inputs = formula.inputs(X)
    cells, critical = read_cells(formula.factors, inputs), ndtri((1 + confidence) / 2)
    scores, unknown = formula.scores_of(cells, len(inputs)), np.zeros(len(inputs))
    for name, column in cells.items():
        unknown = np.hypot(unknown, critical * statistics.blanks.get(name, 0) * pd.isna(column))
    if statistics.errors is not None:
        moved = (
            np.maximum(scores + k * record.task.direction * unknown, formula.floor)
            for k in (-1, 0, 1)
        )
        lower, means, upper = (expected(one)[0] * exposures for one in moved)
        return np.array([means, *statistics.errors.interval(means, confidence, lower, upper)])
    with np.errstate(over="ignore", invalid="ignore"):
        values = [factor.values(cells[factor.column]) for factor in formula.factors]
        halves = margins(record, 0, formula.term_values(values, len(inputs)).T, confidence)
    inflation = statistics.posterior.inflation if statistics.posterior else 1.0
    unknown = np.hypot(unknown, critical * statistics.unexplained**0.5)
    return expected(
        scores + np.array([[0], [-1], [1]]) * np.hypot(halves * inflation**0.5, unknown)
    )


def interval_table(record: Record, X: Any, confidence: float, exposures: Any = 1.0) -> pd.DataFrame:
    """Tabulate the `row_intervals`."""
    index = X.index if isinstance(X, pd.DataFrame) else None
    columns = ["prediction", "lower", "upper"]
    return pd.DataFrame(row_intervals(record, X, confidence, exposures).T, index, columns)
