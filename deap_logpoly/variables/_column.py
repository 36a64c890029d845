"""What variables are learnt from: one column of the training rows, beside their target."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..tables import Cells
from ._outcomes import Outcomes


@dataclass(frozen=True)
class Transforms:
    """Which steps may be applied to numeric columns, and how many knots each may have."""

    center: bool
    clip: bool
    log: bool
    knots: int = 0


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
