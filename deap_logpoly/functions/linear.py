"""A number as one factor: as it is, or after all of its transforms."""

import math
from dataclasses import replace

import numpy as np

from ..expression import Expression, minus, scaled
from ..factors import Factor
from ..training import Column, quantiles, standardised
from .logarithm import logarithm

_SKEWED = 1.0
_SAFE_MAGNITUDES = (1e-9, 1e12)
"""Outside this range, high powers of a column would leave the range of floats."""


def first_form(column: Column) -> Factor:
    """Give a number as it is or, if the search will have no other form, with all its transforms."""
    if not column.amounts.size:
        return Factor(column.number)
    if column.transforms.alternatives:
        return safely_scaled(minus(column.number, column.origin), column)
    return _transformed(column)


def _transformed(column: Column) -> Factor:
    """Clip, log and centre a number. Constants are rounded, so the printed ones are exact."""
    x, weights, clipped = column.amounts, column.ascending.weights, column.clipped
    number = replace(
        clipped,
        low=clipped.low if x[0] < clipped.low else -math.inf,
        high=clipped.high if x[-1] > clipped.high else math.inf,
    )
    value: Expression = number
    if column.transforms.log and has_long_tail(Factor(number).values(x), weights):
        value = logarithm(column, number) or number
    if column.transforms.center:
        values = Factor(value).values(x)
        median = column.rounded(float(quantiles(values, weights, 0.5)), values)
        value = minus(value, median if column.is_continuous else float(x[0]))
    return safely_scaled(value, column)


def has_long_tail(values: np.ndarray, weights: np.ndarray) -> bool:
    """Tell whether numbers are skewed to the right."""
    z = standardised(values, weights)
    return bool(np.average(z * z * z, weights=weights) > _SKEWED)


def safely_scaled(value: Expression, column: Column) -> Factor:
    """Make a factor of an expression that rises or falls with a column, at a `safe_scale`."""
    return Factor(scaled(value, safe_scale(Factor(value).values(column.amounts[[0, -1]]))))


def safe_scale(values: np.ndarray) -> float:
    """Return the power of ten by which these values must be divided, which is mostly 1."""
    magnitude = abs(values).max(initial=0)
    safe = not magnitude or _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1]
    return 1.0 if safe else 10.0 ** math.floor(math.log10(magnitude))
