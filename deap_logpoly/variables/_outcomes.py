"""The one container of rows: their target, their weights and their groups."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The target, weight and group of some rows. Indexing takes the same rows of every array.

    A weight is the number of cases that its row stands for, in `fit`, `refit` and `validate` alike.
    Weights that average less than 1, such as shares, are scaled up to a mean of 1.

    Attributes
    ----------
    y
        The response, or the number of the class.
    classes
        How many classes there are. A response has none.
    groups
        A label for each row, if rows with one label belong together.
    copies
        How many of the user's rows each row stands for, if equal rows were merged.
    weight_unit
        The user's weight that a weight of 1 stands for, after `rescaled`.
    """

    y: np.ndarray
    weights: np.ndarray
    classes: int
    groups: np.ndarray | None = field(default=None, kw_only=True)
    copies: np.ndarray | None = field(default=None, kw_only=True)
    weight_unit: float = field(default=1.0, kw_only=True)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        arrays: dict[str, Any] = {
            name: part[rows] if part.ndim == 1 else part[:, rows]
            for name, part in vars(self).items()
            if isinstance(part, np.ndarray)
        }
        return replace(self, **arrays)

    @property
    def has_classes(self) -> bool:
        """Whether the target is a class, and not a number."""
        return self.classes > 0

    @property
    def counted(self) -> np.ndarray:
        """The positions of the rows that have a target and a weight."""
        return np.flatnonzero(~np.isnan(self.y) & (self.weights > 0))

    @property
    def count(self) -> int:
        """How many of the user's rows have a target and a weight."""
        return len(self.counted) if self.copies is None else int(self.copies[self.counted].sum())

    def rescaled(self) -> Self:
        """Scale the weights up to a mean of 1 over the user's rows that count, if it is lower."""
        total, count = self.weights[self.counted].sum(), self.count
        if total >= count:
            return self
        mean = total / count
        return replace(self, weights=self.weights / mean, weight_unit=mean)

    def strata(self) -> list[np.ndarray]:
        """Index the rows of each class that has any, or else all rows together."""
        if not self.has_classes:
            return [np.arange(len(self.y))]
        members = (np.flatnonzero(self.y == code) for code in range(self.classes))
        return [rows for rows in members if len(rows)]

    def association(self, x: np.ndarray) -> float:
        """Return the share of the variance of `x` that the class, or a line in `y`, explains."""
        shares = self.weights / self.weights.sum()
        deviations = shares * standardised(x, shares)
        if not self.has_classes:
            return float(deviations @ standardised(self.y, shares)) ** 2
        sums, sizes = (np.bincount(self.y.astype(int), part) for part in (deviations, shares))
        return float(np.sum(sums[sizes > 0] ** 2 / sizes[sizes > 0]))


def standardised(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give `x` a mean of 0 and, unless it is constant, a variance of 1."""
    z = (x - np.average(x, weights=weights)) / (np.ptp(x) or 1.0)
    return z / (math.sqrt(np.average(z * z, weights=weights)) or 1.0)


def in_order(numbers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort some numbers, and their weights with them."""
    if not np.ptp(weights):  # Sorting the numbers alone is several times as quick.
        return np.sort(numbers), weights
    order = np.argsort(numbers)
    return numbers[order], weights[order]


def quantiles(ascending: np.ndarray, weights: np.ndarray, shares: Any) -> np.ndarray:
    """Return the least values at which the weights add up to these shares of their total.

    NumPy's weighted quantile would sort again, and let the rounding of a sum pick the next value.
    """
    cumulative = weights.cumsum()
    return ascending[cumulative.searchsorted(np.multiply(shares, cumulative[-1]) * (1 - 1e-12))]
