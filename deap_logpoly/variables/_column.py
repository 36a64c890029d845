"""What variables are learnt from: one column of the training rows, beside their target."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..tables import Cells


@dataclass(frozen=True)
class Transforms:
    """Which steps may be applied to numeric columns, and how many knots each may have."""

    center: bool
    clip: bool
    log: bool
    knots: int = 0


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The target and weight of some rows. `classes` counts the classes, and is 0 for a number."""

    y: np.ndarray
    weights: np.ndarray
    classes: int

    def __getitem__(self, rows: np.ndarray | slice) -> "Outcomes":
        return Outcomes(self.y[rows], self.weights[rows], self.classes)

    def groups(self) -> list[np.ndarray]:
        """Index the rows of each class that has any, or else all rows together."""
        strata = self.y if self.classes else np.zeros(len(self.y))
        return [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]

    def association(self, x: np.ndarray) -> float:
        """Return the share of the variance of `x` that the class, or a line in `y`, explains."""
        shares = self.weights / self.weights.sum()
        deviations = shares * standardised(x, shares)
        if not self.classes:
            return float(deviations @ standardised(self.y, shares)) ** 2
        sums, sizes = (np.bincount(self.y.astype(int), part) for part in (deviations, shares))
        return float(np.sum(sums[sizes > 0] ** 2 / sizes[sizes > 0]))


@dataclass(frozen=True, eq=False)
class Column:
    """One column's training cells. Whatever learns from it may add to its `notices`."""

    name: str
    cells: Cells
    outcomes: Outcomes
    steps: Transforms
    codes: tuple[float, ...] = ()
    notices: list[str] = field(default_factory=list)

    @property
    def text(self) -> bool:
        """Whether the cells are text."""
        return not isinstance(self.cells, np.ndarray)

    def ascending(self) -> tuple[np.ndarray, Outcomes]:
        """Return the numbers that are neither missing nor codes, in order, with their outcomes."""
        return self.cells[self._order], self.outcomes[self._order]

    @cached_property
    def _order(self) -> np.ndarray:
        amounts = np.where(np.isin(self.cells, self.codes), np.nan, self.cells)
        return np.argsort(amounts)[: np.count_nonzero(~np.isnan(amounts))]


def quantile(ascending: np.ndarray, weights: np.ndarray, share: float) -> float:
    """Return the least value at which the weights add up to this share of their total."""
    cumulative = weights.cumsum()
    return float(ascending[cumulative.searchsorted(share * cumulative[-1] * (1 - 1e-12))])


def standardised(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give `x` a mean of 0 and, unless it is constant, a variance of 1."""
    z = (x - np.average(x, weights=weights)) / (np.ptp(x) or 1.0)
    return z / (math.sqrt(np.average(z * z, weights=weights)) or 1.0)
