"""A number as one factor: as it is, or after all of its transforms."""

import math
from collections.abc import Iterator

import numpy as np

from ..expression import Expression, minus, scaled
from ..factors import Factor
from ..training import Column, quantiles
from .logarithm import logged

_SAFE_MAGNITUDES = (1e-9, 1e12)
"""Outside this range, high powers of a column would leave the range of floats."""


def propose(column: Column) -> Iterator[Factor]:
    """Offer a number as it is, so that the rows must bear its transforms out."""
    if column.transforms.alternatives and not column.is_text:
        yield plain(column)


def plain(column: Column) -> Factor:
    """Give a number with no transform but a safe scale."""
    return Factor(scaled(column.number, safe_scale(column.amounts)))


def transformed(column: Column) -> Factor:
    """Clip, log and centre a number. Constants are rounded, so the printed ones are exact."""
    x, allowed = column.amounts, column.transforms
    if not x.size:
        return Factor(column.number)
    value: Expression = logged(column) if allowed.log and column.is_continuous else column.clipped
    if allowed.center:
        values = Factor(value).values(x)
        median = column.rounded(float(quantiles(values, column.ascending.weights, 0.5)), values)
        value = minus(value, median if column.is_continuous else float(x[0]))
    return Factor(scaled(value, safe_scale(Factor(value).values(x[[0, -1]]))))


def safe_scale(values: np.ndarray) -> float:
    """Return the power of ten by which these values must be divided, which is mostly 1."""
    magnitude = abs(values).max(initial=0)
    safe = not magnitude or _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1]
    return 1.0 if safe else 10.0 ** math.floor(math.log10(magnitude))
