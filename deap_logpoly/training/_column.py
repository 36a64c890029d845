"""One column of the training rows, and what a user should hear about it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..expression import Function, Number
from ..tables import argument, matches
from ._levels import FEWEST_ROWS, Levels, check_order, spellings_of
from ._rows import quantiles
from ._table import Table

_TAIL = 0.025
_HUGE_OFFSET = 1e4
"""Numbers that are so many times their range, as a clock's, cannot be multiplied precisely."""
_LOW_CODES = (*range(-9, 0), -77, -88, -97, -98, -99, -998, -999, -9998, -9999, -99999)
_HIGH_CODES = tuple(10**n - less for n in range(2, 9) for less in (1, 2, 3))
_STRAYS = 0.01
_FEWEST_TELLING_ROWS = 20
_MISSING_TELLS, _VALUE_TELLS = 0.95, 0.999
"""The shares of variance from which missingness, or a linear term, gives the target away."""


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
    functions: tuple[Function, ...] = ()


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
    def origin(self) -> float:
        """A round number to subtract from a column that lies very far from 0, and else 0."""
        if not self.is_continuous:
            return 0.0
        least, half_range = float(self.amounts[0]), self.amounts[-1] / 2 - self.amounts[0] / 2
        if abs(least) / (2 * _HUGE_OFFSET) < half_range:
            return 0.0
        return round(least, -math.ceil(math.log10(2 * half_range)))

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


def column_notices(column: Column) -> Iterator[str]:
    """Say what was left without a term, or may have been misread."""
    name, rows = column.name, column.rows
    if column.order:
        counts = zip(column.order, column.order_counts, strict=True)
        if absent := ", ".join(repr(level) for level, count in counts if not count):
            yield f"The order of column {name!r} has levels that no row has: {absent}."
    elif column.is_text and (rare := np.count_nonzero(column.levels.counts < FEWEST_ROWS)):
        yield (
            f"Column {name!r} has levels with under {FEWEST_ROWS} rows, which get no term: "
            f"{rare:,} of {len(column.levels.names):,}."
        )
    if missing := rows[pd.isna(column.cells)].count:
        yield f"Column {name!r} is missing in {missing} of {rows.count} rows."
    low = np.count_nonzero(column.amounts <= 0)
    is_measure = column.transforms.powers and not rows.classes and (column.amounts % 1).any()
    if is_measure and 0 < low < min(FEWEST_ROWS, _STRAYS * len(column.amounts)):
        yield (
            f"Column {name!r} is zero or less in only {low} of its rows, but that rules out "
            "dividing by it and taking its root. If those cells are mistakes, empty them."
        )
    if column.amounts.size and (found := _suspects(column.amounts, column.ascending.weights)):
        codes = [int(code) for code in found]
        yield (
            f"Column {name!r} holds {','.join(map(str, codes))}, which may stand for something "
            "like 'no record' but counts as an amount. If so, declare it with "
            f"{argument('special_values', {name: codes})}."
        )


def _suspects(ascending: np.ndarray, weights: np.ndarray) -> list[float]:
    """Find customary codes that recur, and lie apart from all of the column's other values."""
    if not np.isin(ascending[[0, -1]], _LOW_CODES + _HIGH_CODES).any():
        return []
    ordinary = np.unique(ascending[~np.isin(ascending, _LOW_CODES + _HIGH_CODES)])
    if len(ordinary) < 2:
        return []
    low, high = (
        np.unique(ascending[ascending * side > ordinary[end] * side])
        for side, end in ((-1, 0), (1, -1))
    )
    # A scale from -3 to 3 runs on through zero; a count with -1 for "never" does not.
    below = (
        ordinary[0] >= 0 and low.size and (low[-1] < -1 or (len(low) == 1 and len(ordinary) > 10))
    )
    below = below or (low.size and low[-1] < 2 * ordinary[0] - ordinary[-1])
    above = high.size and high[0] - ordinary[-1] > np.ptp(ordinary) / 4
    found = [*low[: len(low) if below else 0], *high[: len(high) if above else 0]]
    return found if weights[np.isin(ascending, found)].sum() >= FEWEST_ROWS else []


def leak_notice(column: Column) -> str | None:
    """Ask about a column that copies the target, or is missing for just one class."""
    rows, missing = column.rows, pd.isna(column.cells)
    may_tell_a_class = rows.classes and missing.any()
    if may_tell_a_class and rows.association(missing * 1.0) > _MISSING_TELLS:
        how = "is missing for one class and not for the rest"
    elif rows.weights[~missing].sum() >= _FEWEST_TELLING_ROWS and _gives_away(column):
        how = "gives the target away by itself"
    else:
        return None
    return f"Column {column.name!r} {how}. Is it known before the outcome? If not, leave it out."


def _gives_away(column: Column) -> bool:
    if column.is_text:
        pairs = pd.DataFrame({"level": column.cells, "y": column.rows.y}).dropna()
        by_level = pairs.groupby("level", observed=True)["y"].nunique()
        return bool(by_level.max() == 1 and pairs["y"].nunique() > 1)
    x, rows = column.amounts, column.ascending
    if not rows.classes:
        return rows.association(x) > _VALUE_TELLS
    changes = np.flatnonzero(np.diff(rows.y))
    apart = len(changes) == rows.classes - 1 == len(np.unique(rows.y)) - 1
    return bool(apart and (x[changes] < x[changes + 1]).all())
