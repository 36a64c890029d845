"""Setting a formula out for a reader: the strongest column first, and no needless digit."""

import math
from dataclasses import replace

import numpy as np

from ..export import Layout, formula_text
from ..factors import degree_of
from ._record import Record
from ._wording import pair_text

_MOST_DIGITS_AT_FIRST = 6
_ALL_DIGITS = 17


def exact_layout(record: Record) -> Layout:
    """Keep every digit and every footnote."""
    formula = record.formula
    return Layout(
        formula.coefficients, term_order(record), formula.columns, record.task.exponential
    )


def rounded_layout(record: Record) -> Layout:
    """Round the coefficients and the fills, and leave out the bounds that change no row."""
    statistics, sizes = record.statistics, np.array(record.statistics.term_sizes, dtype=float)
    tolerance = record.task.printing_tolerance(statistics.measures, statistics.spread)
    rows = zip(record.formula.coefficients, statistics.standard_errors, strict=True)
    coefficients = [
        _rounded(np.array(row), errors, sizes, tolerance, record.formula.digits)
        for row, errors in rows
    ]
    fills, reach = {}, {}
    for name, column in record.profile.columns.items():
        if (number := record.formula.number_of(name)) and column.usual_range:
            fill, (low, high) = number.fill, column.usual_range
            fills[name] = float(pair_text(fill, fill + (high - low) / 100)[0])
        if column.limits:
            # The limits are rounded outwards, so they may pass a bound that no cell does.
            reach[name] = column.limits if column.clipped else (math.inf, -math.inf)
    return replace(exact_layout(record), coefficients=coefficients, fills=fills, reach=reach)


def short_text(record: Record, is_packed: bool = False) -> str:
    """Print the rounded formula, without the fills that no training row needed."""
    filled = [name for name, column in record.profile.columns.items() if column.missing != 0]
    layout = replace(
        rounded_layout(record), filled=filled, is_packed=is_packed, wrapper=record.task.wrapper
    )
    return formula_text(record.formula, record.task.left_sides, layout, record.task.link_note)


def column_order(record: Record) -> list[str]:
    """List the columns from the strongest."""
    return sorted(
        record.formula.columns, key=lambda name: -record.statistics.strengths.get(name, 0)
    )


def term_order(record: Record) -> list[int]:
    """Put each term under its strongest column: linear terms first, then hinges, then products."""
    formula = record.formula
    rank = {column: place for place, column in enumerate(column_order(record))}

    def key(place: int) -> tuple[int, int, list[int], int, int]:
        term = formula.terms[place]
        ranks = sorted({rank[factor.column] for factor in term})
        knots = sum(factor.has_knot for factor in term)
        return ranks[0], len(ranks), ranks, knots, degree_of(term)

    return sorted(range(len(formula.terms)), key=key)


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
    is_negligible = abs(values) * np.nan_to_num(sizes, nan=1e150, posinf=1e150) < tolerance * 1e-3
    sizes = np.where(np.isfinite(sizes), sizes, 0.0)
    while True:
        rounded = [float(f"{value:.{n}g}") for value, n in zip(values, digits, strict=True)]
        misses = np.where(is_negligible, 0.0, abs(values - rounded) * sizes)
        worst = int(misses.argmax())
        if misses.sum() <= tolerance or digits[worst] >= _ALL_DIGITS:
            return np.where(is_negligible, 0.0, rounded).tolist()
        digits[worst] += 1


def _warranted_digits(value: float, error: float | None) -> int:
    if not value or error is None or not 0 < error < math.inf:
        return 2
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    return min(max(digits, 2), _MOST_DIGITS_AT_FIRST)
