"""Learning a numeric column's fill, clipping, logarithm and centre from training rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ._variables import Numeric

_TAIL = 0.025
_SKEWED = 1.0
_LOG_SCALES = (3.0, 1.0, 0.3, 0.1, 0.03)
"""Candidates for c in ln(1 + x/c), as multiples of the median positive value."""
_SAFE_MAGNITUDES = (1e-9, 1e12)
"""Outside this range, high powers of a column would leave the range of floats."""


@dataclass(frozen=True)
class Transforms:
    """Which steps may be applied to numeric columns."""

    center: bool
    clip: bool
    log: bool


def learn_numeric(
    name: str, cells: np.ndarray, y: np.ndarray, weights: np.ndarray, steps: Transforms
) -> Numeric:
    """Learn one variable. Its constants are rounded, so the printed ones are the real ones."""
    order = np.argsort(cells)[: np.count_nonzero(~np.isnan(cells))]
    x, y, weights = cells[order], y[order], weights[order]
    if not x.size:
        return Numeric.plain(name, fill=0.0, binary=False)
    binary = bool(((x == x[0]) | (x == x[-1])).all())
    variable = Numeric.plain(name, fill=_quantile(x, weights, 0.5), binary=binary)
    if steps.clip and not binary:
        variable = _clipped(variable, x, y, weights)
    if steps.log and not binary and x[0] >= 0:
        variable = _logged(variable, x, y, weights)
    if steps.center:
        values = variable.values(x)
        median = _rounded(_quantile(values, weights, 0.5), _spread(values, weights))
        variable = replace(variable, center=float(x[0]) if binary else median)
    magnitude = abs(variable.values(x[[0, -1]])).max()
    if magnitude and not _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1]:
        variable = replace(variable, scale=10.0 ** math.floor(math.log10(magnitude)))
    return variable


def _clipped(variable: Numeric, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Numeric:
    """Spare the middle 95% of either class: a rare class may lie wholly in the column's tail."""
    classes = [y == 0, y == 1] if np.isin(y, (0, 1)).all() else [np.ones(len(y), dtype=bool)]
    low = min(_quantile(x[rows], weights[rows], _TAIL) for rows in classes if rows.any())
    high = max(_quantile(x[rows], weights[rows], 1 - _TAIL) for rows in classes if rows.any())
    if low == high:
        low, high = float(x[0]), float(x[-1])
    spread = _spread(x.clip(low, high), weights)
    return replace(variable, low=_rounded(low, spread), high=_rounded(high, spread))


def _logged(variable: Numeric, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Numeric:
    """Give a skewed column the logarithm that best correlates with `y`, if any beats the column."""
    if np.average(_standardised(variable.values(x), weights) ** 3, weights=weights) <= _SKEWED:
        return variable
    typical = _quantile(x[x > 0], weights[x > 0], 0.5)
    options = [variable] + [
        replace(variable, low=variable.low or 0.0, log_scale=float(f"{multiple * typical:.2g}"))
        for multiple in _LOG_SCALES
    ]
    response = weights * _standardised(y, weights) / weights.sum()
    # Rounding lets the plain column win a tie, whatever the order of the sums.
    return max(
        options, key=lambda v: round(abs((_standardised(v.values(x), weights) * response).sum()), 9)
    )


def _quantile(ascending: np.ndarray, weights: np.ndarray, share: float) -> float:
    cumulative = weights.cumsum()
    return float(ascending[cumulative.searchsorted(share * cumulative[-1] * (1 - 1e-12))])


def _spread(x: np.ndarray, weights: np.ndarray) -> float:
    """The mean absolute deviation, which cannot overflow as a variance can."""
    return float(np.average(abs(x - np.average(x, weights=weights)), weights=weights))


def _standardised(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    z = (x - np.average(x, weights=weights)) / (np.ptp(x) or 1.0)
    return z / (math.sqrt(np.average(z * z, weights=weights)) or 1.0)


def _rounded(value: float, spread: float) -> float:
    """Round to between a hundredth and a tenth of the spread."""
    return round(value, 1 - math.floor(math.log10(spread))) + 0.0 if spread else value
