"""Exact Shapley values of the raw columns, against one reference row."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..export import Reasons
from ..expression import Label
from ..factors import factor_values, read_cells
from ..formula import Formula, saturated
from ..tables import Cells
from ._messages import messages
from ._profile import NO_TERM
from ._record import Record
from ._wording import value_text

_ANY_NUMBER = 0.5


def explain(
    record: Record, X: Any, label: Label | None, reasons: int | None, details: bool
) -> pd.DataFrame:
    """Give the table of `Model.explain`."""
    formula, task = record.formula, record.task
    index = X.index if isinstance(X, pd.DataFrame) else None
    if details and reasons is None:
        raise ValueError("The details describe reasons, so say how many reasons are wanted.")
    with np.errstate(over="ignore", invalid="ignore"):
        reference, values = _reference_values(record), formula.factor_values(X)
        if reasons is not None and label is None and None not in task.scored_labels:
            score = task.predict(formula.scores(X))
        else:
            score = np.array(task.score_index(label))
        baseline, parts = contributions(formula, score, values, reference)
    if reasons is None:
        table = pd.DataFrame(parts.T, index, formula.columns)
        table.insert(0, "baseline", baseline, allow_duplicates=True)
    else:
        wanted = request(record, reasons)
        ranked = _ranked(formula, wanted, parts, values)
        cells = read_cells(formula.factors, formula.inputs(X)) if details else {}
        columns = {}
        for heading, chosen in zip(wanted.names, ranked, strict=True):
            columns[heading] = np.array([*formula.columns, ""])[chosen]
            if details:
                columns[f"{heading}_detail"] = _details(record, chosen, parts, cells)
        table = pd.DataFrame(columns, index)
    table.attrs["reference"] = reference_row(record)
    for note in messages(record, "reference"):
        table.attrs["note"] = note
    return table


def request(record: Record, count: int) -> Reasons:
    """Ask for so many reasons, measured from a model's reference row."""
    return Reasons(count, tuple(_reference_values(record).tolist()), record.task.direction)


def reference_row(record: Record) -> dict[str, Any]:
    """Give each column its typical value. One that had no value gets its fill, or any other."""
    row = {}
    for factor in record.formula.factors:
        number = record.formula.number_of(factor.column)
        stand_in = NO_TERM if factor.is_text else number.fill if number else _ANY_NUMBER
        typical = record.profile.columns[factor.column].typical
        row[factor.column] = stand_in if typical is None else typical
    return {column: row[column] for column in record.formula.columns}


def _reference_values(record: Record) -> np.ndarray:
    return factor_values(record.formula.factors, pd.DataFrame(reference_row(record), [0]))[:, 0]


def contributions(
    formula: Formula, score: np.ndarray, values: np.ndarray, reference: np.ndarray
) -> tuple[Any, np.ndarray]:
    """Split a score among the columns, given the factors' values in the rows and the reference.

    A term is a product of one part for each column. The Shapley value of a part is its change,
    times the mean product of the others along the straight path from the reference to the row.
    That product is a polynomial along the path, so the Gauss-Legendre rule is exact for it.
    `score` is the position of one score, or of one for each row.

    Returns
    -------
    baseline
        The score of the reference row.
    parts : ndarray of shape (columns, rows)
    """
    coefficients = (by_score[score] for by_score in np.transpose(formula.coefficients))
    baseline = next(coefficients)
    parts = np.zeros((len(formula.columns), values.shape[1]))
    for coefficient, factors in zip(coefficients, Reasons.factors(formula), strict=True):
        starts = {column: reference[indices].prod() for column, indices in factors.items()}
        changes = {c: values[indices].prod(axis=0) - starts[c] for c, indices in factors.items()}
        baseline += coefficient * math.prod(starts.values())
        others = dict.fromkeys(factors, 0.0)
        for step, weight in Reasons.quadrature(len(factors)):
            path = {column: starts[column] + step * changes[column] for column in factors}
            for column in factors:
                others[column] += math.prod((path[c] for c in factors if c != column), start=weight)
        for column, change in changes.items():
            parts[column] += saturated(coefficient * others[column] * change)
    return baseline, parts


def _ranked(formula: Formula, wanted: Reasons, parts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Give the positions of the columns that raise each score the most, as (reasons, rows).

    Of equal contributions, that of the earlier column comes first. Where no more columns raise the
    score, the position is -1.
    """
    rows = parts.shape[1]
    sizes = abs(values) + np.abs(wanted.reference)[:, None]
    coefficients = np.array([[wanted.smallest_unit, *wanted.unit_coefficients(formula)]])
    rounded = np.floor(wanted.direction * parts / formula.sums(coefficients, sizes, rows) + 0.5)
    order = np.argsort(-rounded, axis=0, kind="stable")[: wanted.count]
    ranked = np.full((wanted.count, rows), -1)
    ranked[: len(order)] = np.where(np.take_along_axis(rounded, order, axis=0) > 0, order, -1)
    return ranked


def _details(
    record: Record, chosen: np.ndarray, parts: np.ndarray, cells: dict[str, Cells]
) -> np.ndarray:
    """Describe the cell of each row's `chosen` column.

    A word comes first, as a spreadsheet would take a leading minus sign for a formula.
    """
    details = np.full(len(chosen), "", dtype=object)
    for position, column in enumerate(record.formula.columns):
        rows = np.flatnonzero(chosen == position)
        value = record.profile.columns[column].typical
        typical = f"{record.reference} {'value unknown' if value is None else value_text(value)}"
        details[rows] = [
            f"{'' if pd.isna(cell) else 'value '}{value_text(cell)}; {typical}; "
            f"contribution {_size_text(part)}"
            for cell, part in zip(cells[column][rows], parts[position, rows], strict=True)
        ]
    return details


def _size_text(part: float) -> str:
    return f"{part:+.0f}" if 1000 <= part < 1e15 else f"{part:+.4g}"
