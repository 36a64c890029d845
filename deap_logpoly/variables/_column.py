"""One column of the training rows, beside their target. Factors are proposed from it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..expression import Number
from ..tables import matches
from ._levels import Levels, check_order, spellings_of
from ._rows import quantiles
from ._table import Table

_TAIL = 0.025


@dataclass(frozen=True)
class Transforms:
    """What may be done to the columns. `Settings` describes the fields that it has too.

    Attributes
    ----------
    alternatives
        Whether a column gets several forms, among which the search chooses. Without them it has
        one form, with all the transforms that suit it.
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


class Column:
    """One column's training cells.

    Attributes
    ----------
    table_width
        The number of columns, which share a limited number of knots.
    codes, order
        Numbers that are codes and not amounts, and the levels from the lowest if they have an
        order.
    amounts, ascending
        The numbers that are neither missing nor codes, in order, and their rows. Text has none.
    is_continuous, is_positive
        Whether there are more than two different amounts, and whether they are also all above 0.
    """

    def __init__(self, table: Table, name: str, transforms: Transforms) -> None:
        self.name, self.cells, self.rows = name, table.cells[name], table.rows
        self.transforms, self.table_width = transforms, len(table.cells)
        self.codes = table.declarations.codes_of(name)
        self.order = table.declarations.orders.get(name, ())
        self.is_text = not isinstance(self.cells, np.ndarray)
        numbers = np.empty(0) if self.is_text else self.cells
        numbers = np.where(np.isin(numbers, self.codes), np.nan, numbers)
        places = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
        self.amounts, self.ascending = numbers[places], self.rows[places]
        self.is_continuous = bool(np.count_nonzero(self.amounts[1:] > self.amounts[:-1]) > 1)
        self.is_positive = self.is_continuous and bool(self.amounts[0] > 0)

    @cached_property
    def levels(self) -> Levels:
        """The levels of a text column."""
        return Levels(self.cells, self.rows.weights, self.rows.sampled)

    @cached_property
    def order_counts(self) -> np.ndarray:
        """The weight of each level of the `order`."""
        check_order(self.name, self.order, self.cells)
        return np.array(
            [matches(self.cells, s) @ self.rows.weights for s in spellings_of(self.order)]
        )

    @cached_property
    def number(self) -> Number:
        """The node that reads a numeric column, and fills it with its median."""
        x = self.amounts
        median = float(quantiles(x, self.ascending.weights, 0.5)) if x.size else 0.0
        return Number(self.name, median, codes=self.codes, is_binary=not self.is_continuous)

    @cached_property
    def clipped(self) -> Number:
        """The `number`, within the middle 95% of every class. A rare one may lie in a tail."""
        if not (self.transforms.clip and self.is_continuous):
            return self.number
        x, weights, strata = self.amounts, self.ascending.weights, self.ascending.strata()
        ends = [quantiles(x[rows], weights[rows], [_TAIL, 1 - _TAIL]) for rows in strata]
        low, high = float(np.min(ends)), float(np.max(ends))
        if low == high:
            low, high = float(x[0]), float(x[-1])
        inside = x.clip(low, high)
        return replace(self.number, low=self.rounded(low, inside), high=self.rounded(high, inside))

    def rounded(self, constant: float, values: np.ndarray) -> float:
        """Round to between a hundredth and a tenth of the spread of some values of the `amounts`.

        The spread is the mean absolute deviation, which cannot overflow as a variance can.
        """
        shares = self.ascending.weights / self.ascending.weights.sum()
        spread = float(abs(values - values @ shares) @ shares)
        return round(constant, 1 - math.floor(math.log10(spread))) + 0.0 if spread else constant
