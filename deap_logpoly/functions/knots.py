"""Where a number may have a hinge or a step: at round values that are spread over its rows."""

import math

import numpy as np

from ..training import Column, quantiles

FEWEST_ROWS_BESIDE = 15
"""The rows that a knot needs on either side."""
_ROWS_PER_KNOT = 25
_POINT_MASS = 0.1
"""The share of the rows at a column's least or greatest value that makes it a point mass."""
_COARSE, _COARSE_IN_TABLE = 11, 1000
"""The most knots in a column and in all. Among still more, a true one is lost in chance."""
_FINE, _FINE_IN_TABLE, _ROWS_PER_FINE_KNOT = 40, 240, 50


def has_knots(column: Column) -> bool:
    """Tell whether hinges and steps are allowed, and the table is narrow enough for any."""
    return column.transforms.bends and column.table_width <= _COARSE_IN_TABLE


def coarse_knots(column: Column) -> list[float]:
    """Place as many knots in the clipped column as one of any length can have."""
    x = column.amounts.clip(column.clipped.low, column.clipped.high)
    affordable = min(_COARSE, _COARSE_IN_TABLE // column.table_width)
    return _placed(x, column.ascending.weights, affordable, slack=0.4)


def fine_knots(column: Column) -> list[float]:
    """Place as many knots as the rows can tell apart, so that a true threshold is among them."""
    x, weights = column.amounts, column.ascending.weights
    affordable = min(_FINE, _FINE_IN_TABLE // column.table_width, len(x) // _ROWS_PER_FINE_KNOT)
    return _placed(x, weights, affordable, slack=0.5)


def point_masses(ascending: np.ndarray, weights: np.ndarray) -> tuple[bool, bool]:
    """Tell whether many rows share the least value, such as 0, and whether many the greatest."""
    at_low, at_high = (weights[ascending == end].sum() for end in ascending[[0, -1]])
    return bool(at_low > _POINT_MASS * weights.sum()), bool(at_high > _POINT_MASS * weights.sum())


def _placed(x: np.ndarray, weights: np.ndarray, most: int, slack: float) -> list[float]:
    """Put knots near evenly spaced quantiles of the ascending `x`.

    Each may move to a rounder number, by the share `slack` of the way to the next. The rows of a
    point mass do not count in the quantiles, and one more knot goes right beside it.
    """
    low_mass, high_mass = point_masses(x, weights)
    spread = ~((low_mass & (x == x[0])) | (high_mass & (x == x[-1])))
    count = min(most, int(weights[spread].sum() // _ROWS_PER_KNOT) - 1)
    places = np.arange(0 if low_mass else 1, count + 2 if high_mass else count + 1)
    if count < 0 or not places.size:
        return []
    shares = ((places[:, None] + [-slack, 0, slack]) / (count + 1)).clip(0, 1)
    windows = quantiles(x[spread], weights[spread], shares).tolist()
    knots = np.unique([roundest(*window) for window in windows])
    cumulative = np.concatenate([[0], weights.cumsum()])
    below = cumulative[x.searchsorted(knots, "left")]
    above = cumulative[-1] - cumulative[x.searchsorted(knots, "right")]
    return knots[np.minimum(below, above) >= FEWEST_ROWS_BESIDE].tolist()


def roundest(low: float, ideal: float, high: float) -> float:
    """Find the number that a person would say: 40 rather than 45, and 45 rather than 43."""
    if low == high:
        return ideal
    if low <= 0 <= high:
        return 0.0
    power = math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(-power, 17 - power):
        for step in (10.0**-digits, 10.0**-digits / 2):
            nearby = [round(step * (ideal // step + up), digits + 1) for up in (0, 1)]
            if inside := [number for number in nearby if low <= number <= high]:
                return min(inside, key=lambda number: abs(number - ideal))
    return ideal
