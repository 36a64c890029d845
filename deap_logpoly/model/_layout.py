"""Setting a formula out for a reader: the strongest column first, and no needless digit."""

import math
from dataclasses import replace

import numpy as np

from ..export import Layout, quoted
from ..expression import Number, leaves
from ..variables import Complexity, Variable
from ._profile import numbers_of
from ._record import Record
from ._wording import pair_text

_MOST_DIGITS_AT_FIRST = 6
_ALL_DIGITS = 17


def exact_layout(record: Record) -> Layout:
    """Keep every digit and every footnote."""
    formula = record.formula
    mean = f"mean {quoted(record.task.subject)}" if record.task.log_link else None
    return Layout(formula.coefficients, term_order(record), formula.columns, mean)


def rounded_layout(record: Record) -> Layout:
    """Round the coefficients and the fills, and keep every footnote."""
    statistics, sizes = record.statistics, _term_sizes(record)
    tolerance = record.task.printing_tolerance(statistics.measures, statistics.spread)
    rows = zip(record.formula.coefficients, statistics.standard_errors, strict=True)
    coefficients = [
        _rounded(np.array(row), errors, sizes, tolerance, record.formula.digits)
        for row, errors in rows
    ]
    fills = {}
    for name, column in record.profile.columns.items() if record.profile else ():
        if (numbers := numbers_of(record.formula, name)) and column.usual_range:
            fill, (low, high) = numbers[0].fill, column.usual_range
            fills[name] = float(pair_text(fill, fill + (high - low) / 100)[0])
    return replace(exact_layout(record), coefficients=coefficients, fills=fills)


def short_layout(record: Record) -> Layout:
    """Round the coefficients, and leave out the fills that no training row needed."""
    formula = record.formula
    if record.profile:
        columns = record.profile.columns
        filled = [name for name, column in columns.items() if column.missing]
    else:
        numbers = [number for name in formula.columns for number in numbers_of(formula, name)]
        filled = [number.column for number in numbers if number.filled]
    return replace(rounded_layout(record), filled=filled)


def column_order(record: Record) -> list[str]:
    """List the columns from the strongest. A model without strengths goes by its z values."""
    formula, strengths = record.formula, dict(record.statistics.strengths)
    if not strengths:
        errors = np.array(record.statistics.standard_errors, dtype=float)
        with np.errstate(divide="ignore", invalid="ignore"):
            z_values = np.nan_to_num(np.abs(formula.coefficients) / errors).max(axis=0)
        for term, z in zip(formula.terms, z_values[1:], strict=True):
            for column in (formula.variables[index].column for index in term):
                strengths[column] = max(strengths.get(column, 0.0), z)
    return sorted(formula.columns, key=lambda column: -strengths.get(column, 0.0))


def term_order(record: Record) -> list[int]:
    """Put each term under its strongest column: first its line, then its bends, then products."""
    formula = record.formula
    rank = {column: place for place, column in enumerate(column_order(record))}

    def key(place: int) -> tuple[int, int, list[int], int, int]:
        term = formula.terms[place]
        ranks = sorted({rank[formula.variables[index].column] for index in term})
        knots = sum(formula.variables[index].complexity == Complexity.KNOTTED for index in term)
        return ranks[0], len(ranks), ranks, knots, len(term)

    return sorted(range(len(formula.terms)), key=key)


def _term_sizes(record: Record) -> np.ndarray:
    """Bound the size of the intercept's 1 and of each term, in the training rows."""
    if record.statistics.term_sizes:
        return np.array(record.statistics.term_sizes)
    sizes = [_largest_value(variable) for variable in record.formula.variables]
    return np.array([math.prod(sizes[i] for i in term) for term in [(), *record.formula.terms]])


def _largest_value(variable: Variable) -> float:
    """Bound a variable by its clipping. Without any, a number has no bound."""
    for node in leaves(variable.expression()):
        if isinstance(node, Number):
            return float(abs(variable.values(np.array([node.low, node.high]))).max())
    return 1.0


def _rounded(
    values: np.ndarray,
    errors: tuple[float | None, ...],
    sizes: np.ndarray,
    tolerance: float,
    safe_digits: int,
) -> list[float]:
    """Round to the second digit of each standard error, then add digits where they matter most.

    That goes on until no training row's score can be off by more than the `tolerance`. A term of
    unknown size gets the `safe_digits`.
    """
    digits = [_warranted_digits(value, error) for value, error in zip(values, errors, strict=True)]
    for place in np.flatnonzero(~np.isfinite(sizes)):
        digits[place] = safe_digits
    is_dust = abs(values) * np.nan_to_num(sizes, posinf=1e150) < tolerance * 1e-3
    sizes = np.where(np.isfinite(sizes), sizes, 0.0)
    while True:
        rounded = [float(f"{value:.{n}g}") for value, n in zip(values, digits, strict=True)]
        misses = np.where(is_dust, 0.0, abs(values - rounded) * sizes)
        worst = int(misses.argmax())
        if misses.sum() <= tolerance or digits[worst] >= _ALL_DIGITS:
            return np.where(is_dust, 0.0, rounded).tolist()
        digits[worst] += 1


def _warranted_digits(value: float, error: float | None) -> int:
    if not value or error is None or not 0 < error < math.inf:
        return 2
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    return min(max(digits, 2), _MOST_DIGITS_AT_FIRST)
