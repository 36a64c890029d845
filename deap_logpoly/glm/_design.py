"""Standardised term columns, and the way back to coefficients in original units."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ..memo import Memo

_CACHE_BYTES = 48 * 2**20
_FEWEST_CACHED, _MOST_CACHED = 64, 4096
_OUTLIER_RATIO, _MOST_RATIO = 100, 1e10
"""Beyond the second, the squares of an outlier would overflow in single precision."""

_Column = tuple[np.ndarray, float, float]


class Design(NamedTuple):
    """A row of ones and a standardised row for each term, with the means and scales removed."""

    matrix: np.ndarray
    means: tuple[float, ...]
    scales: tuple[float, ...]

    def to_original_units(self) -> np.ndarray:
        """Return the matrix that turns standardised coefficients into those of the raw terms."""
        change = np.diag(1 / np.array(self.scales))
        change[0] -= np.divide(self.means, self.scales)
        return change


class TermColumns:
    """Builds designs, remembering recent terms. ``values[i]`` is factor i in every row."""

    def __init__(self, values: Any, weights: np.ndarray) -> None:
        self.values, self.weights = values, weights
        capacity = min(max(_CACHE_BYTES // weights.nbytes, _FEWEST_CACHED), _MOST_CACHED)
        self._columns = Memo(partial(_standardised, values, weights / weights.sum()), capacity)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.values, self.weights)

    def design(self, terms: Sequence[tuple[int, ...]]) -> Design:
        """Build the design of these terms, each a tuple of factors' indices."""
        columns, means, scales = zip(*map(self._columns.get, [(), *terms]), strict=True)
        return Design(np.array(columns), means, scales)


def _standardised(values: Any, shares: np.ndarray, term: tuple[int, ...]) -> _Column:
    if not term:
        return np.ones(len(shares)), 0.0, 1.0
    column = reduce(np.multiply, [values[index] for index in term])
    # Squares of large products would overflow.
    peak = float(np.abs(column).max()) or 1.0
    column = column / peak
    mean = float(column @ shares)
    column -= mean
    spread = math.sqrt(column * column @ shares)
    if spread < 1e-12:
        return np.zeros_like(column), mean * peak, 1.0
    outliers = len(term) == 1 and abs(column).max() > 5 * spread
    if outliers and (typical := _typical(values[term[0]], spread * peak)):
        return (values[term[0]] - typical[0]) / typical[1], *typical
    return column / spread, mean * peak, spread * peak


def _typical(values: np.ndarray, spread: float) -> tuple[float, float] | None:
    """Give the median and the usual distance from it, if a few outliers make all of the spread.

    Measured by that spread, the ridge would crush a slope that the other rows show plainly.
    """
    median = float(np.median(values))
    usual = float(np.median(abs(values[values != median] - median)))
    usual = max(usual, spread / _MOST_RATIO)
    return (median, usual) if spread > _OUTLIER_RATIO * usual else None
