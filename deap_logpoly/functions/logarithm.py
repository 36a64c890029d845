"""Logarithms: ln(x) as a law of nature has it, and ln(1 + x/c) or asinh(x/c) for a long tail."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..expression import ADD, Expression, Function, scaled
from ..factors import Factor
from ..training import Column, quantiles, standardised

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
)

_LEAST_RATIO = 3
"""Over a narrower range than this, a logarithm cannot be told from a straight line."""
_SKEWED, _HEAVY_TAILED = 1.0, 6.0
"""The skewness, and with negative values the kurtosis, past which a logarithm is tried."""
_FAR = 5
_LOG_SCALES = (3.0, 1.0, 0.3, 0.1, 0.03)
"""Candidates for c, as multiples of the median size other than 0."""
_ASINH_SCALES = (3.0, 1.0)
"""A smaller c would make asinh(x/c) little more than a step at 0."""


def propose(column: Column) -> Iterator[Factor]:
    """Offer the logarithm of a positive column that spans a wide range.

    Under a log link offer that of any positive column, as a power law is a sum of them.
    """
    allowed, x = column.transforms, column.amounts
    is_possible = allowed.alternatives and allowed.log and column.is_positive
    if is_possible and (allowed.log_link or _LEAST_RATIO * x[0] <= x[-1]):
        yield Factor(LN(replace(column.number, low=floor_under(x[0]))))


def floor_under(least: float) -> float:
    """Give the bound of a divisor or a logarithm: a power of ten far under the `least` value.

    New rows may lie well below the training rows, but a 0 must still get a finite score.
    """
    return float(f"1e{max(math.floor(math.log10(least)) - 2, -320)}")


def logged(column: Column) -> Expression:
    """Give a long-tailed column the logarithm that best follows the target, if any beats it."""
    x, rows, number = column.amounts, column.ascending, column.clipped
    is_signed, clipped = bool(x[0] < 0), Factor(number).values(x)
    z = standardised(clipped, rows.weights)
    cubes = z * z * z  # NumPy's power is many times slower.
    powers, usual = (cubes * z, _HEAVY_TAILED) if is_signed else (cubes, _SKEWED)
    if powers @ rows.weights <= usual * rows.weights.sum():
        return number
    order = np.argsort(abs(x), kind="stable")[np.count_nonzero(x == 0) :]
    typical = float(quantiles(abs(x)[order], rows.weights[order], 0.5))
    if is_signed and abs(clipped).max() < _FAR * typical:  # A point mass, not a tail.
        return number
    options: list[Expression] = [number]
    for multiple in _ASINH_SCALES if is_signed else _LOG_SCALES:
        scale = float(f"{multiple * typical:.2g}")
        if is_signed:
            options.append(ASINH(scaled(number, scale)))
        else:
            options.append(LN(ADD(1.0, scaled(replace(number, low=max(number.low, 0.0)), scale))))
    # Rounding lets the plain column win a tie, whatever the order of the sums.
    return max(options, key=lambda one: round(rows.association(Factor(one).values(x)) ** 0.5, 9))
