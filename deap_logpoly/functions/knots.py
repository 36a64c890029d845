"""Where a number may have a hinge or a step: at round values that are spread over its rows."""

import math

import numpy as np

from ..training import Column, quantiles

FEWEST_ROWS_BESIDE = 15
"""The rows that a knot needs on either side."""
_ROWS_PER_KNOT = 25
_POINT_MASS = 0.1
"""The share of the rows at a column's least or greatest value that makes it a point mass."""
_ROUND, _ROUND_IN_TABLE = 5, 1000
"""The round knots of a column, and of all columns together."""
_FINE, _FINE_IN_TABLE, _ROWS_PER_FINE_KNOT = 40, 240, 50
_FINE_COST = 4


def has_knots(column: Column) -> bool:
    """Tell whether hinges and steps are allowed, and the table is narrow enough for any."""
    return column.transforms.bends and column.table_width <= _ROUND_IN_TABLE


def knots(column: Column) -> dict[float, int]:
    """Give a column's knots, each with its surcharge.

    A few are very round, and free, so that two fits agree on them. Between those lie as many as the
    rows can tell apart, for a threshold that is really in the table.
    """
    x, weights = column.amounts, column.ascending.weights
    round_ones = placed(x, weights, min(_ROUND, _ROUND_IN_TABLE // column.table_width))
    others = [knot for knot in fine_knots(column) if knot not in round_ones]
    return dict.fromkeys(round_ones, 0) | dict.fromkeys(others, _FINE_COST)


def fine_knots(column: Column) -> list[float]:
    """Place as many knots as the rows can tell apart."""
    x, weights = column.amounts, column.ascending.weights
    affordable = min(_FINE, _FINE_IN_TABLE // column.table_width, len(x) // _ROWS_PER_FINE_KNOT)
    return placed(x, weights, affordable)


def fences(ascending: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Give the limits past which a number is an outlier: the middle 95%, and half as much each way.

    If those 95% are all equal, no number is an outlier.
    """
    low, high = quantiles(ascending, weights, [0.025, 0.975]).tolist()
    reach = high / 2 - low / 2 or math.inf
    return low - reach, high + reach


def point_masses(ascending: np.ndarray, weights: np.ndarray) -> tuple[bool, bool]:
    """Tell whether many rows share the least value, such as 0, and whether many the greatest."""
    at_low, at_high = (weights[ascending == end].sum() for end in ascending[[0, -1]])
    return bool(at_low > _POINT_MASS * weights.sum()), bool(at_high > _POINT_MASS * weights.sum())


def placed(x: np.ndarray, weights: np.ndarray, most: int, slack: float = 0.5) -> list[float]:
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
    found = np.unique([roundest(*window) for window in windows])
    cumulative = np.concatenate([[0], weights.cumsum()])
    below = cumulative[x.searchsorted(found, "left")]
    above = cumulative[-1] - cumulative[x.searchsorted(found, "right")]
    return found[np.minimum(below, above) >= FEWEST_ROWS_BESIDE].tolist()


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
