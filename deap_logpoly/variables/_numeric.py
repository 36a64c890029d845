"""A numeric column as one variable: its fill, clipping, logarithm and centre."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..expression import Expression, Number, apply, minus
from ._column import Column, Outcomes, quantile, standardised
from ._variables import Variable

_TAIL = 0.025
_SKEWED = 1.0
_LOG_SCALES = (3.0, 1.0, 0.3, 0.1, 0.03)
"""Candidates for c in ln(1 + x/c), as multiples of the median positive value."""
_SAFE_MAGNITUDES = (1e-9, 1e12)
"""Outside this range, high powers of a column would leave the range of floats."""


@dataclass(frozen=True)
class Numeric(Variable):
    """A number after these steps, in order: fill, clip, ln(1 + x / `log_scale`), centre, scale.

    `filled` and `clipped` tell whether any training row needed that step.
    """

    fill: float
    low: float | None = None
    high: float | None = None
    log_scale: float | None = None
    center: float = 0.0
    scale: float = 1.0
    binary: bool = False
    filled: bool = True
    clipped: bool = True
    kind: Literal["numeric"] = "numeric"

    def __post_init__(self) -> None:
        if self.log_scale is not None and (self.log_scale <= 0 or self.limits[0] < 0):
            raise ValueError("A logarithm needs a positive scale and a lower bound of 0 or more.")
        if self.scale <= 0 or self.limits[0] > self.limits[1]:
            raise ValueError("The scale must be positive, and the bounds in order.")

    def expression(self) -> Expression:
        value: Expression = Number(
            self.column, self.fill, *self.limits, (), self.filled, self.clipped
        )
        if self.log_scale is not None:
            value = apply("ln", apply("add", 1.0, apply("divide", value, self.log_scale)))
        value = minus(value, self.center)
        return value if self.scale == 1 else apply("divide", value, self.scale)

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds of the clipping, infinite where there is none."""
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    @property
    def idempotent(self) -> bool:
        return self.binary

    @property
    def in_units(self) -> bool:
        return self.log_scale is None and self.scale == 1

    @property
    def inline(self) -> bool:
        unclipped = self.low is None or not self.clipped
        return unclipped and (self.log_scale, self.center, self.scale) == (None, 0, 1)


def learn_numeric(column: Column) -> list[Numeric]:
    """Learn one variable. Its constants are rounded, so the printed ones are the real ones."""
    if column.text:
        return []
    (x, outcomes), steps = column.ascending(), column.steps
    if not x.size:
        return [Numeric(column.name, fill=0.0)]
    weights, binary = outcomes.weights, bool(((x == x[0]) | (x == x[-1])).all())
    variable = Numeric(column.name, fill=quantile(x, weights, 0.5), binary=binary)
    if steps.clip and not binary:
        variable = _clipped(variable, x, outcomes)
    if steps.log and not binary and x[0] >= 0:
        variable = _logged(variable, x, outcomes)
    if steps.center:
        values = variable.values(x)
        median = _rounded(quantile(values, weights, 0.5), _spread(values, weights))
        variable = replace(variable, center=float(x[0]) if binary else median)
    magnitude = abs(variable.values(x[[0, -1]])).max()
    if magnitude and not _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1]:
        variable = replace(variable, scale=10.0 ** math.floor(math.log10(magnitude)))
    low, high = variable.limits
    clipped = bool(x[0] < low or x[-1] > high)
    return [replace(variable, filled=len(x) < len(column.cells), clipped=clipped)]


def _clipped(variable: Numeric, x: np.ndarray, outcomes: Outcomes) -> Numeric:
    """Spare the middle 95% of each class: a rare class may lie wholly in the column's tail."""
    weights, groups = outcomes.weights, outcomes.groups()
    low = min(quantile(x[rows], weights[rows], _TAIL) for rows in groups)
    high = max(quantile(x[rows], weights[rows], 1 - _TAIL) for rows in groups)
    if low == high:
        low, high = float(x[0]), float(x[-1])
    spread = _spread(x.clip(low, high), weights)
    return replace(variable, low=_rounded(low, spread), high=_rounded(high, spread))


def _logged(variable: Numeric, x: np.ndarray, outcomes: Outcomes) -> Numeric:
    """Give a skewed column the logarithm that best follows the target, if any beats the column."""
    weights = outcomes.weights
    if np.average(standardised(variable.values(x), weights) ** 3, weights=weights) <= _SKEWED:
        return variable
    typical = quantile(x[x > 0], weights[x > 0], 0.5)
    options = [variable] + [
        replace(variable, low=variable.low or 0.0, log_scale=float(f"{multiple * typical:.2g}"))
        for multiple in _LOG_SCALES
    ]
    # Rounding lets the plain column win a tie, whatever the order of the sums.
    return max(options, key=lambda v: round(outcomes.association(v.values(x)) ** 0.5, 9))


def _spread(x: np.ndarray, weights: np.ndarray) -> float:
    """The mean absolute deviation, which cannot overflow as a variance can."""
    return float(np.average(abs(x - np.average(x, weights=weights)), weights=weights))


def _rounded(value: float, spread: float) -> float:
    """Round to between a hundredth and a tenth of the spread."""
    return round(value, 1 - math.floor(math.log10(spread))) + 0.0 if spread else value
