"""The one logarithm of a number: ln(x), with zeros ln(x + c), and with both signs asinh(x/c).

The constant c is a power of ten, so that it is the same in another sample.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..expression import ADD, Expression, Function, Number, scaled
from ..factors import Factor
from ..training import Column, in_order, quantiles

LN = Function(
    "ln",
    np.log,
    sql="LN({})",
    python="math.log({})",
    sympy="log({})",
    latex=r"\ln({})",
    dialects={"tsql": "LOG({})"},
    slopes=(1,),
    needs_positive=True,
    is_transform=True,
)
_ASINH_BY_LN = "(SIGN({0}) * LN(ABS({0}) + POWER(POWER({0}, 2) + 1e0, 5e-1)))"
ASINH = Function(
    "asinh",
    np.arcsinh,
    sql=_ASINH_BY_LN,
    python="math.asinh({})",
    sympy="asinh({})",
    latex=r"\operatorname{{asinh}}({})",
    dialects=dict.fromkeys(("duckdb", "postgres", "bigquery", "snowflake"), "ASINH({})")
    | {"tsql": _ASINH_BY_LN.replace("LN", "LOG")},
    slopes=(1,),
    is_transform=True,
)

_LEAST_RATIO = 3
"""Over a narrower range than this, a logarithm cannot be told from a straight line."""


def propose(column: Column) -> Iterator[Factor]:
    """Offer the logarithm of a column that spans a wide range.

    Under a log link offer that of any positive column, as a power law is a sum of them.
    """
    allowed = column.transforms
    if allowed.alternatives and allowed.log and (value := logarithm(column, column.number)):
        yield Factor(value)


def logarithm(column: Column, number: Number) -> Expression | None:
    """Take the logarithm of a column's `number`, if it has one that differs from a line."""
    x = column.amounts
    if not column.is_continuous or column.origin:
        return None
    if column.is_positive:
        is_wanted = column.transforms.log_link or _LEAST_RATIO * x[0] <= x[-1]
        return LN(replace(number, low=max(number.low, floor_under(x[0])))) if is_wanted else None
    sizes, weights = in_order(abs(x[x != 0]), column.ascending.weights[x != 0])
    typical = float(quantiles(sizes, weights, 0.5))
    if x[0] < 0:
        # Without long tails, this would be little more than a step at 0.
        scale = _power_of_ten(math.sqrt(10) * typical)
        return ASINH(scaled(number, scale)) if sizes[-1] / _LEAST_RATIO**2 > typical else None
    offset = _power_of_ten(typical)
    is_wanted = _LEAST_RATIO * offset <= x[-1] + offset
    return LN(ADD(replace(number, low=max(number.low, 0.0)), offset)) if is_wanted else None


def floor_under(least: float) -> float:
    """Give the bound of a divisor or a logarithm: a power of ten far under the `least` value.

    New rows may lie well below the training rows, but a 0 must still get a finite score.
    """
    return _power_of_ten(least, places_lower=2)


def _power_of_ten(value: float, places_lower: int = 0) -> float:
    return float(f"1e{max(math.floor(math.log10(value)) - places_lower, -320)}")
