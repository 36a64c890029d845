"""What variables are learnt from: one column of the training rows, beside their target."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..tables import Cells
from ._outcomes import Outcomes
from ._variables import Variable

V = TypeVar("V", bound=Variable)


@dataclass(frozen=True)
class Transforms:
    """What may be done to the columns.

    Attributes
    ----------
    bends
        Whether numbers get bends and steps.
    alternatives
        Whether a column gets several forms, among which the search chooses. Without them it has
        one form, with all the transforms that suit it.
    powers
        Whether positive columns get reciprocals and square roots.
    log_link
        Whether the prediction is the exponential of the score.
    """

    center: bool
    clip: bool
    log: bool
    bends: bool = False
    alternatives: bool = False
    powers: bool = False
    log_link: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    """One column's training cells, and what has been learnt from them so far.

    Attributes
    ----------
    table_width
        The number of columns, which share a limited number of knots.
    codes
        Numbers that are codes and not amounts.
    order
        The levels from lowest to highest, if they have an order.
    retired
        Variables that a later one replaces. Stored trees may name them, but no search proposes
        them.
    """

    name: str
    cells: Cells
    outcomes: Outcomes
    transforms: Transforms
    table_width: int = 1
    codes: tuple[float, ...] = ()
    order: tuple[str, ...] = ()
    variables: list[Variable] = field(default_factory=list)
    retired: list[Variable] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def text(self) -> bool:
        """Whether the cells are text."""
        return not isinstance(self.cells, np.ndarray)

    def learnt(self, kind: type[V]) -> list[V]:
        """List the variables of one kind that earlier stages have learnt."""
        return [variable for variable in self.variables if isinstance(variable, kind)]

    def ascending(self) -> tuple[np.ndarray, Outcomes]:
        """Return the numbers that are neither missing nor codes, in order, with their outcomes."""
        return self._ascending

    @cached_property
    def _ascending(self) -> tuple[np.ndarray, Outcomes]:
        amounts = self.cells
        if self.codes:
            amounts = np.where(np.isin(amounts, self.codes), np.nan, amounts)
        order = np.argsort(amounts)[: np.count_nonzero(~np.isnan(amounts))]
        outcomes = self.outcomes
        return amounts[order], Outcomes(
            outcomes.y[order], outcomes.weights[order], outcomes.classes
        )


def in_order(numbers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort some numbers, and their weights with them."""
    if not np.ptp(weights):  # Sorting the numbers alone is several times as quick.
        return np.sort(numbers), weights
    order = np.argsort(numbers)
    return numbers[order], weights[order]


def quantiles(ascending: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the least values at which the weights add up to these shares of their total."""
    cumulative = weights.cumsum()
    return ascending[cumulative.searchsorted(shares * cumulative[-1] * (1 - 1e-12))]


def quantile(ascending: np.ndarray, weights: np.ndarray, share: float) -> float:
    """Return one of the `quantiles`."""
    return float(quantiles(ascending, weights, np.array(share)))
