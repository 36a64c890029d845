"""What a model keeps of its training rows. It is aggregates only, so no row can be read back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from ..expression import Number, leaves
from ..formula import Formula
from ..tables import Cells
from ..variables import Bend, Levels, Outcomes, Variable, in_order, quantiles, read_cells
from ._task import Task

_MOST_LEVELS, _FEWEST_ROWS = 50, 5
_TAIL = 0.05


@dataclass(frozen=True)
class ColumnProfile:
    """One column of the training rows. Every share is of all rows, by weight.

    Attributes
    ----------
    typical
        The median, or the commonest level. It is None if no cell had a value.
    missing, clipped
        The shares of cells that are missing, and that some variable clips.
    levels
        The share of each of the commonest levels, from the largest. Rare ones are left out.
    singletons
        The share of cells whose level occurs only once. About as many new cells will have a level
        that training did not meet (Good, 1953).
    usual_range, below, above
        The 5th and 95th percentiles of a number, and the shares of cells beyond them.
    limits
        Its least and greatest value, rounded outwards. Files before version 4 have none.
    """

    typical: float | str | None
    missing: float
    clipped: float = 0.0
    levels: dict[str, float] = field(default_factory=dict)
    singletons: float = 0.0
    usual_range: tuple[float, float] | None = None
    below: float = 0.0
    above: float = 0.0
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Profile:
    """The columns that a formula uses, and the number of rows in which each term is not zero.

    Attributes
    ----------
    sample_size
        The number of rows, whatever their weights.
    term_events
        The events in those rows, where `Statistics.events` counts any.
    """

    columns: dict[str, ColumnProfile]
    term_rows: tuple[int, ...]
    sample_size: Annotated[int, Field(gt=0)]
    term_events: tuple[int, ...] = ()

    def describes(self, formula: Formula) -> bool:
        """Tell whether this has an entry for each of a formula's columns and terms."""
        same_columns = set(self.columns) == set(formula.columns)
        terms = len(formula.terms)
        return same_columns and len(self.term_rows) == terms and len(self.term_events) in (0, terms)


class Profiler:
    """Describes one set of rows for any number of formulas, and works out each part only once."""

    def __init__(self, cells: Mapping[str, Cells], rows: Outcomes, task: Task) -> None:
        self._cells, self._rows, self._sample_size = cells, rows, rows.count
        self._counts, self._events = task.observations(rows), task.events(rows)
        self._columns: dict[tuple[str, tuple[float, ...]], ColumnProfile] = {}
        self._clipped: dict[tuple[Number, ...], float] = {}
        self._non_zero: dict[Variable, np.ndarray] = {}
        self._totals: dict[frozenset[Variable], tuple[int, int]] = {}

    def profile(self, formula: Formula) -> Profile:
        """Describe the rows for one formula."""
        terms = (frozenset(formula.variables[index] for index in term) for term in formula.terms)
        totals = [self._totals_of(term) for term in terms]
        return Profile(
            {name: self._column(name, numbers_of(formula, name)) for name in formula.columns},
            tuple(rows for rows, _ in totals),
            self._sample_size,
            () if self._events is None else tuple(events for _, events in totals),
        )

    def _column(self, name: str, numbers: tuple[Number, ...]) -> ColumnProfile:
        cells, codes = self._cells[name], numbers[0].codes if numbers else ()
        if (name, codes) not in self._columns:
            if isinstance(cells, pd.Categorical):
                self._columns[name, codes] = _text_profile(cells, self._rows)
            else:
                self._columns[name, codes] = _number_profile(cells, codes, self._rows.weights)
        if not numbers:
            return self._columns[name, codes]
        if numbers not in self._clipped:
            self._clipped[numbers] = share(is_clipped(cells, numbers), self._rows.weights)
        return replace(self._columns[name, codes], clipped=self._clipped[numbers])

    def _totals_of(self, factors: frozenset[Variable]) -> tuple[int, int]:
        """Count the rows in which a term is not zero, and their events."""
        if factors not in self._totals:
            for variable in factors - self._non_zero.keys():
                self._non_zero[variable] = variable.values(self._cells[variable.column]) != 0
            non_zero = np.logical_and.reduce([self._non_zero[variable] for variable in factors])
            events = 0 if self._events is None else round(self._events @ non_zero)
            self._totals[factors] = round(self._counts @ non_zero), events
        return self._totals[factors]


def counted_cells(formula: Formula, X: Any, rows: Outcomes) -> dict[str, Cells]:
    """Read a formula's columns in those raw rows that have a target and a weight."""
    cells, counted = read_cells(formula.variables, formula.inputs(X)), rows.counted
    return {name: column[counted] for name, column in cells.items()}


def level_weights(cells: pd.Categorical, weights: np.ndarray, y: Any = 0) -> pd.Series:
    """Add up the weights of each level that occurs, under its usual spelling, from the commonest.

    A target `y` decides among equally common levels, so that their names have no say.
    """
    levels = Levels(cells, weights)
    order = levels.by_frequency(weights * y)
    return pd.Series({levels.names[i]: levels.counts[i] for i in order}, dtype=float)


def numbers_of(formula: Formula, column: str) -> tuple[Number, ...]:
    """List the different ways in which a formula fills and clips a column."""
    variables = (variable for variable in formula.variables if variable.column == column)
    return tuple(dict.fromkeys(number for v in variables for number in _numbers(v)))


def _numbers(variable: Variable) -> list[Number]:
    """A bound on the flat side of a bend changes nothing, so it does not count as clipping."""
    numbers = [node for node in leaves(variable.expression()) if isinstance(node, Number)]
    if not isinstance(variable, Bend):
        return numbers
    return [replace(n, low=-np.inf) if variable.above else replace(n, high=np.inf) for n in numbers]


def is_clipped(cells: np.ndarray, numbers: tuple[Number, ...]) -> np.ndarray:
    """Flag the cells that any of these `numbers` moves to a bound."""
    clipped = np.zeros(len(cells), dtype=bool)
    for number in numbers:
        clipped |= ((cells < number.low) | (cells > number.high)) & ~np.isin(cells, number.codes)
    return clipped


def share(flags: np.ndarray, weights: np.ndarray) -> float:
    """Give the share of the weight that is flagged, without the noise of the order of the sum."""
    return round(float(weights[flags].sum() / weights.sum()), 9)


def _number_profile(
    cells: np.ndarray, codes: tuple[float, ...], weights: np.ndarray
) -> ColumnProfile:
    missing = np.isnan(cells)
    amounts = ~missing & ~np.isin(cells, codes)
    if not amounts.any():
        return ColumnProfile(None, share(missing, weights))
    x, own_weights = in_order(cells[amounts], weights[amounts])
    least, greatest = x[[0, -1]].tolist()
    low, median, high = quantiles(x, own_weights, np.array([_TAIL, 0.5, 1 - _TAIL])).tolist()
    return ColumnProfile(
        median,
        share(missing, weights),
        usual_range=(low, high),
        below=share(amounts & (cells < low), weights),
        above=share(amounts & (cells > high), weights),
        limits=(_rounded_outwards(least, greatest), _rounded_outwards(greatest, least)),
    )


def _rounded_outwards(end: float, other: float) -> float:
    """Round one end of a range away from the other, so as to store no cell.

    It keeps two digits of its own, and moves by under a hundredth of the range.
    """
    if not end or not 0 < abs(end - other) < math.inf:
        return end
    place = math.floor(math.log10(min(abs(end - other), 10 * abs(end)))) - 2
    rounding = ROUND_FLOOR if end < other else ROUND_CEILING
    return float(Decimal(repr(end)).quantize(Decimal(1).scaleb(place), rounding))


def _text_profile(cells: pd.Categorical, rows: Outcomes) -> ColumnProfile:
    counts = level_weights(cells, rows.weights, rows.y)
    shares = (counts / rows.weights.sum()).round(9)
    return ColumnProfile(
        next(iter(counts.index), None),
        share(cells.isna(), rows.weights),
        levels=shares[counts >= _FEWEST_ROWS].iloc[:_MOST_LEVELS].to_dict(),
        singletons=float(shares[counts < 2].sum()),
    )
