"""Powers of a positive column: 1/x, sqrt(x) and 1/sqrt(x), whose products give all the others."""

from collections.abc import Iterator
from dataclasses import replace

from ..expression import scaled
from ..factors import Factor
from ..training import Column
from .linear import safe_scale
from .logarithm import floor_under


def propose(column: Column) -> Iterator[Factor]:
    """Offer the powers of a column, unless it lies so far from 0 that they would all be lines."""
    if column.transforms.powers and not column.origin:
        yield from powers(column)


def powers(column: Column) -> Iterator[Factor]:
    """Yield the powers of a positive column. A divisor has a floor, and a root stops at 0."""
    x, scale = column.amounts, safe_scale(column.amounts)
    # Powers of a column that spans most of the range of floats would overflow.
    if column.is_positive and safe_scale(x[:1] / scale) == 1:
        for exponent in (-1.0, 0.5, -0.5):
            low = floor_under(x[0]) if exponent < 0 else 0.0
            yield Factor(scaled(replace(column.number, low=low), scale), exponent)
