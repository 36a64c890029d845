"""Powers of a positive column: 1/x, sqrt(x) and 1/sqrt(x), whose products give all the others."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal

from ..expression import Expression, apply
from ._column import Column
from ._numeric import Numeric, safe_scale
from ._variables import Complexity, Variable

EXPONENTS = (-1.0, 0.5, -0.5)


@dataclass(frozen=True)
class Power(Variable):
    """One of the `EXPONENTS` of the filled column. Its lower bound keeps the value finite."""

    source: Numeric
    exponent: float = -1.0
    kind: Literal["power"] = "power"
    idempotent = False
    in_units = False
    bounded = False
    complexity = Complexity.POWER

    def __post_init__(self) -> None:
        if self.exponent not in EXPONENTS:
            raise ValueError("A power must be a reciprocal or a square root.")
        low = self.source.limits[0]
        if low < 0 or (low == 0 and self.exponent < 0) or self.source.center:
            raise ValueError("A divisor needs a positive lower bound, and a root one of 0 or more.")

    def expression(self) -> Expression:
        value = self.source.expression()
        if abs(self.exponent) == 0.5:
            value = apply("sqrt", value)
        return apply("divide", 1.0, value) if self.exponent < 0 else value

    @property
    def direction(self) -> int:
        return 1 if self.exponent > 0 else -1

    @property
    def shape(self) -> Hashable:
        return self.column, self.kind, self.exponent


def learn_powers(column: Column) -> None:
    """Offer the powers of a positive column."""
    if not (column.transforms.powers and column.is_positive):
        return
    x = column.amounts
    source = replace(column.learnt(Numeric)[0].untransformed(), scale=safe_scale(x))
    # Powers of a column that spans most of the range of floats would overflow.
    if safe_scale(x[:1] / source.scale) == 1:
        for exponent in EXPONENTS:
            low = floor_under(x[0]) if exponent < 0 else 0.0
            column.add(Power(column.name, replace(source, low=low), exponent))


def floor_under(least: float) -> float:
    """Give the bound of a divisor or a logarithm: a power of ten far under the `least` value.

    New rows may lie well below the training rows, but a 0 must still get a finite score.
    """
    return float(f"1e{max(math.floor(math.log10(least)) - 2, -320)}")
