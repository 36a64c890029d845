"""Exact Shapley values of the raw columns, against one reference row."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..export import Reasons
from ..expression import IsLevel, Label, leaves
from ..formula import Formula, polynomial_scores, saturated
from ..tables import Cells, matches
from ..variables import read_cells, variable_values
from ._profile import numbers_of
from ._record import Record
from ._wording import value_text

_OLD_REFERENCE = (
    "This model was stored without its typical row. Its contributions and reasons are measured "
    "from a level without a term, which may be a rare one. A refit gives it a typical row."
)
_NO_TERM = "(a level without a term)"
_ANY_NUMBER = 0.5
_MOST_NAMED = 6


def explain(
    record: Record, X: Any, label: Label | None, reasons: int | None, details: bool
) -> pd.DataFrame:
    """Give the table of `Model.explain`."""
    formula, task = record.formula, record.task
    index = X.index if isinstance(X, pd.DataFrame) else None
    if details and reasons is None:
        raise ValueError("The details describe reasons, so say how many reasons are wanted.")
    with np.errstate(over="ignore", invalid="ignore"):
        reference, values = _reference_values(record), formula.variable_values(X)
        if reasons is not None and label is None and task.score_per_class:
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
        cells = read_cells(formula.variables, formula.inputs(X)) if details else {}
        columns = {}
        for heading, chosen in zip(wanted.names, ranked, strict=True):
            columns[heading] = np.array([*formula.columns, ""])[chosen]
            if details:
                columns[f"{heading}_detail"] = _details(record, chosen, parts, cells)
        table = pd.DataFrame(columns, index)
    table.attrs["reference"] = reference_row(record)
    for note in old_reference(record):
        table.attrs["note"] = note
    return table


def request(record: Record, count: int) -> Reasons:
    """Ask for so many reasons, measured from a model's reference row."""
    return Reasons(count, tuple(_reference_values(record).tolist()))


def reference_row(record: Record) -> dict[str, Any]:
    """Give each column its typical value, or else the reference of a model stored without one."""
    row = {}
    for column in record.formula.columns:
        typical = record.profile.columns[column].typical if record.profile else None
        row[column] = _stand_in(record, column) if typical is None else typical
    return row


def reference_notes(record: Record) -> list[str]:
    """Name the levels that have no term, against which those with a term are measured."""
    if record.profile is None:
        return old_reference(record)
    nodes = [node for v in record.formula.variables for node in leaves(v.expression())]
    described = []
    for name, column in record.profile.columns.items():
        own = [node for node in nodes if isinstance(node, IsLevel) and node.column == name]
        known = pd.Categorical(list(column.levels))
        others = known[~matches(known, [text for node in own for text in node.spellings])]
        if own and len(others):
            listed = ", ".join(map(repr, others[:_MOST_NAMED]))
            has_rare_levels = column.missing + sum(column.levels.values()) < 1 - 1e-6
            more = " and rarer ones" if has_rare_levels or len(others) > _MOST_NAMED else ""
            described.append(f"in {name!r}, {listed}{more}")
    return [f"The levels without a term are: {'; '.join(described)}."] if described else []


def old_reference(record: Record) -> list[str]:
    """Say so if a text column's contributions are not measured from a typical row."""
    has_text = any(variable.text for variable in record.formula.variables)
    return [_OLD_REFERENCE] if has_text and record.profile is None else []


def _stand_in(record: Record, column: str) -> Any:
    """Give a number its fill, and a text column the first known level that has no term."""
    variables = [v for v in record.formula.variables if v.column == column]
    if variables[0].text:
        known = pd.Categorical(record.levels.get(column) or [_NO_TERM])
        return known[np.argmin(sum(variable.values(known) for variable in variables))]
    numbers = numbers_of(record.formula, column)
    # A column that enters by its indicators alone has no fill, and any amount scores alike.
    return numbers[0].fill if numbers else _ANY_NUMBER


def _reference_values(record: Record) -> np.ndarray:
    return variable_values(record.formula.variables, pd.DataFrame(reference_row(record), [0]))[:, 0]


def contributions(
    formula: Formula, score: np.ndarray, values: np.ndarray, reference: np.ndarray
) -> tuple[Any, np.ndarray]:
    """Split a score among the columns, given the variables' values in the rows and the reference.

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
    for coefficient, term in zip(coefficients, formula.terms, strict=True):
        factors = Reasons.factors(formula, term)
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
    rounded = np.floor(parts / polynomial_scores(coefficients, formula.terms, sizes, rows) + 0.5)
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
        typical = _typical_text(record, column)
        details[rows] = [
            f"{'' if pd.isna(cell) else 'value '}{value_text(cell)}; {typical}; "
            f"contribution {_size_text(part)}"
            for cell, part in zip(cells[column][rows], parts[position, rows], strict=True)
        ]
    return details


def _typical_text(record: Record, column: str) -> str:
    if record.profile:
        typical = record.profile.columns[column].typical
    else:
        numbers = numbers_of(record.formula, column)
        typical = numbers[0].fill if numbers else None
    return "typical value unknown" if typical is None else f"typical {value_text(typical)}"


def _size_text(part: float) -> str:
    return f"{part:+.0f}" if 1000 <= part < 1e15 else f"{part:+.4g}"
