"""Exact Shapley values of the raw columns, against one reference row."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..expression import Number, leaves
from ..formula import Formula, saturated
from ._record import Record

_NO_TERM = "(a level without a term)"
_ANY_NUMBER = 0.5


def reference_row(record: Record) -> dict[str, Any]:
    """Give each numeric column its training median, and each text column a level without a term.

    Such levels all score alike. Where every known level has a term, the first is taken.
    """
    row: dict[str, Any] = {}
    for column in record.formula.columns:
        variables = [v for v in record.formula.variables if v.column == column]
        nodes = [node for variable in variables for node in leaves(variable.expression())]
        if variables[0].text:
            known = pd.Categorical(record.levels.get(column) or [_NO_TERM])
            used = sum(variable.values(known) for variable in variables)
            row[column] = known[np.argmin(used)]
        else:
            # A column that enters by its indicators alone has no stored median, and needs none.
            fills = [node.fill for node in nodes if isinstance(node, Number)]
            row[column] = fills[0] if fills else _ANY_NUMBER
    return row


def contributions(
    formula: Formula, score: int, values: np.ndarray, reference: np.ndarray
) -> tuple[float, np.ndarray]:
    """Split one score among the columns, given the variables' values in the rows and the reference.

    A term is a product of one part for each column. The Shapley value of a part is its change,
    times the mean product of the others along the straight path from the reference to the row.
    That product is a polynomial along the path, so the Gauss-Legendre rule is exact for it.

    Returns
    -------
    baseline : float
        The score of the reference row.
    parts : ndarray of shape (columns, rows)
    """
    baseline, *coefficients = formula.coefficients[score]
    parts = np.zeros((len(formula.columns), values.shape[1]))
    for coefficient, term in zip(coefficients, formula.terms, strict=True):
        factors = defaultdict(list)
        for index in term:
            factors[formula.columns.index(formula.variables[index].column)].append(index)
        starts = {column: reference[indices].prod() for column, indices in factors.items()}
        changes = {c: values[indices].prod(axis=0) - starts[c] for c, indices in factors.items()}
        baseline += coefficient * math.prod(starts.values())
        nodes, weights = np.polynomial.legendre.leggauss((len(factors) + 1) // 2)
        others = dict.fromkeys(factors, 0.0)
        for step, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
            path = {column: starts[column] + step * changes[column] for column in factors}
            for column in factors:
                others[column] += math.prod((path[c] for c in factors if c != column), start=weight)
        for column, change in changes.items():
            parts[column] += saturated(coefficient * others[column] * change)
    return float(baseline), parts


def own_contributions(
    formula: Formula, scores: np.ndarray, values: np.ndarray, reference: np.ndarray
) -> np.ndarray:
    """Give the parts of `contributions`, where `scores` says which score to split in each row."""
    parts = np.zeros((len(formula.columns), len(scores)))
    for score in np.unique(scores):
        rows = scores == score
        _, parts[:, rows] = contributions(formula, score, values[:, rows], reference)
    return parts


def ranked_reasons(columns: Sequence[str], parts: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Name the columns that raise each row's score the most, or nothing where no more raise it.

    `parts` has the shape (rows, columns).
    """
    if count < 1:
        raise ValueError(f"reasons must be 1 or more, not {count}.")
    # The padding gives every row enough places, however few columns the model has.
    parts, names = np.pad(parts, [(0, 0), (0, count)]), np.array([*columns] + [""] * count)
    order = np.argsort(-parts, kind="stable")
    ranked = np.where(np.take_along_axis(parts, order, axis=1) > 0, names[order], "")
    return {f"reason_{place + 1}": ranked[:, place] for place in range(count)}
