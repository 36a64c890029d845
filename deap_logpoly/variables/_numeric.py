"""A numeric column as one variable: its fill, clipping, logarithm and centre."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..expression import Expression, Number, apply, minus
from ._column import Column, Stage
from ._outcomes import Outcomes, quantiles, standardised
from ._variables import Complexity, Variable

_TAIL = 0.025
_SKEWED, _HEAVY_TAILED = 1.0, 6.0
"""The skewness, and with negative values the kurtosis, past which a logarithm is tried."""
_FAR = 5
_LOG_SCALES = (3.0, 1.0, 0.3, 0.1, 0.03)
"""Candidates for c in ln(1 + x/c) or asinh(x/c), as multiples of the median size other than 0."""
_ASINH_SCALES = (3.0, 1.0)
"""A smaller c would make asinh(x/c) little more than a step at 0."""
_SAFE_MAGNITUDES = (1e-9, 1e12)
"""Outside this range, high powers of a column would leave the range of floats."""


@dataclass(frozen=True)
class Numeric(Variable):
    """A number after these steps, in order: fill, clip, logarithm, centre, scale.

    The logarithm is ln(1 + x / `log_scale`) or, where it is `signed`, asinh(x / `log_scale`). The
    `codes` are filled like missing cells. `filled` and `clipped` tell whether any training row
    needed that step.
    """

    fill: float
    low: float | None = None
    high: float | None = None
    log_scale: float | None = None
    center: float = 0.0
    scale: float = 1.0
    binary: bool = False
    signed: bool = False
    codes: tuple[float, ...] = ()
    filled: bool = True
    clipped: bool = True
    kind: Literal["numeric"] = "numeric"
    direction = 1

    def __post_init__(self) -> None:
        defined = self.signed or self.limits[0] >= 0
        if self.log_scale is not None and not (self.log_scale > 0 and defined):
            raise ValueError("A logarithm needs a positive scale and a lower bound of 0 or more.")
        if self.scale <= 0 or self.limits[0] > self.limits[1]:
            raise ValueError("The scale must be positive, and the bounds in order.")

    def expression(self) -> Expression:
        value: Expression = self.number()
        if self.log_scale is not None:
            value = apply("divide", value, self.log_scale)
            value = apply("asinh", value) if self.signed else apply("ln", apply("add", 1.0, value))
        value = minus(value, self.center)
        return value if self.scale == 1 else apply("divide", value, self.scale)

    def number(self) -> Number:
        """Return the column after the first two steps."""
        return Number(self.column, self.fill, *self.limits, self.codes, self.filled)

    def untransformed(self) -> "Numeric":
        """Return the column with its fill, and no other step."""
        return Numeric(
            self.column,
            self.fill,
            binary=self.binary,
            codes=self.codes,
            filled=self.filled,
            clipped=False,
        )

    def relearnt(self, fresh: Mapping[Variable, Variable]) -> Variable:
        return fresh.get(self, self)

    @property
    def shape(self) -> Hashable:
        return self.column, self.kind

    @property
    def complexity(self) -> Complexity:
        steps = self.low, self.high, self.log_scale, self.center
        return Complexity.PLAIN if steps == (None, None, None, 0) else Complexity.TRANSFORMED

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds of the clipping, infinite where there is none."""
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    @property
    def idempotent(self) -> bool:
        return self.binary

    @property
    def bounded(self) -> bool:
        return self.binary or self.high is not None

    @property
    def non_negative(self) -> bool:
        return bool(replace(self, codes=()).values(np.array(self.limits))[0] >= 0)

    @property
    def in_units(self) -> bool:
        return self.log_scale is None and self.scale == 1


def learn_numeric(column: Column) -> None:
    """Offer a number with all of its transforms, and as it is, so the rows must bear them out."""
    if column.text:
        return
    column.add(first := transformed(column), Stage.FIRST)
    if column.transforms.alternatives and first.complexity != Complexity.PLAIN:
        plain = replace(first.untransformed(), scale=safe_scale(column.amounts))
        column.add(plain, Stage.SECOND_FORMS)


def transformed(column: Column) -> Numeric:
    """Learn all the transforms. Constants are rounded, so the printed ones are the real ones."""
    x, outcomes, steps = column.amounts, column.ascending, column.transforms
    if not x.size:
        return Numeric(column.name, fill=0.0)
    weights, binary = outcomes.weights, not column.is_continuous
    variable = Numeric(column.name, _median(x, weights), binary=binary, codes=column.codes)
    if steps.clip and not binary:
        variable = _clipped(variable, x, outcomes)
    if steps.log and not binary:
        variable = _logged(variable, x, outcomes)
    if steps.center:
        values = variable.values(x)
        median = _rounded(_median(values, weights), _spread(values, weights))
        variable = replace(variable, center=float(x[0]) if binary else median)
    low, high = variable.limits
    filled, clipped = bool(np.isnan(column.cells).any()), bool(x[0] < low or x[-1] > high)
    scale = safe_scale(variable.values(x[[0, -1]]))
    return replace(variable, scale=scale, filled=filled, clipped=clipped)


def safe_scale(values: np.ndarray) -> float:
    """Return the power of ten by which these values must be divided, which is mostly 1."""
    magnitude = abs(values).max(initial=0)
    safe = not magnitude or _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1]
    return 1.0 if safe else 10.0 ** math.floor(math.log10(magnitude))


def _clipped(variable: Numeric, x: np.ndarray, outcomes: Outcomes) -> Numeric:
    """Spare the middle 95% of each class: a rare class may lie wholly in the column's tail."""
    weights, groups = outcomes.weights, outcomes.strata()
    ends = [quantiles(x[rows], weights[rows], [_TAIL, 1 - _TAIL]) for rows in groups]
    low, high = float(np.min(ends)), float(np.max(ends))
    if low == high:
        low, high = float(x[0]), float(x[-1])
    spread = _spread(x.clip(low, high), weights)
    return replace(variable, low=_rounded(low, spread), high=_rounded(high, spread))


def _logged(variable: Numeric, x: np.ndarray, outcomes: Outcomes) -> Numeric:
    """Give a long-tailed column the logarithm that best follows the target, if any beats it."""
    weights, signed = outcomes.weights, bool(x[0] < 0)
    z = standardised(variable.values(x), weights)
    cubes = z * z * z  # NumPy's power is many times slower.
    powers, usual = (cubes * z, _HEAVY_TAILED) if signed else (cubes, _SKEWED)
    if powers @ weights <= usual * weights.sum():
        return variable
    order = np.argsort(abs(x), kind="stable")[np.count_nonzero(x == 0) :]
    typical = _median(abs(x)[order], weights[order])
    if signed and abs(variable.values(x)).max() < _FAR * typical:  # A point mass, not a tail.
        return variable
    logged = replace(variable, signed=signed, low=variable.low if signed else variable.low or 0.0)
    options = [variable] + [
        replace(logged, log_scale=float(f"{multiple * typical:.2g}"))
        for multiple in (_ASINH_SCALES if signed else _LOG_SCALES)
    ]
    # Rounding lets the plain column win a tie, whatever the order of the sums.
    return max(options, key=lambda v: round(outcomes.association(v.values(x)) ** 0.5, 9))


def _median(ascending: np.ndarray, weights: np.ndarray) -> float:
    return float(quantiles(ascending, weights, 0.5))


def _spread(x: np.ndarray, weights: np.ndarray) -> float:
    """The mean absolute deviation, which cannot overflow as a variance can."""
    shares = weights / weights.sum()
    return float(abs(x - x @ shares) @ shares)


def _rounded(value: float, spread: float) -> float:
    """Round to between a hundredth and a tenth of the spread."""
    return round(value, 1 - math.floor(math.log10(spread))) + 0.0 if spread else value
