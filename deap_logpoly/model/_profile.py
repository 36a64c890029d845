"""What a model keeps of its training rows. It is aggregates only, so no row can be read back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from ..expression import Number, leaves
from ..formula import Formula
from ..tables import Cells
from ..variables import Bend, Outcomes, Variable, in_order, merge_spellings, quantiles, read_cells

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
    """

    typical: float | str | None
    missing: float
    clipped: float = 0.0
    levels: dict[str, float] = field(default_factory=dict)
    singletons: float = 0.0
    usual_range: tuple[float, float] | None = None
    below: float = 0.0
    above: float = 0.0


@dataclass(frozen=True)
class Profile:
    """The columns that a formula uses, and the number of rows in which each term is not zero.

    Attributes
    ----------
    sample_size
        The number of rows, whatever their weights.
    """

    columns: dict[str, ColumnProfile]
    term_rows: tuple[int, ...]
    sample_size: Annotated[int, Field(gt=0)]

    def describes(self, formula: Formula) -> bool:
        """Tell whether this has an entry for each of a formula's columns and terms."""
        same_columns = set(self.columns) == set(formula.columns)
        return same_columns and len(self.term_rows) == len(formula.terms)


class Profiler:
    """Describes one set of rows for any number of formulas, and works out each part only once.

    A row counts as many times as its weight says, unless the weight is an `exposure`.
    """

    def __init__(self, cells: Mapping[str, Cells], rows: Outcomes, exposure: bool) -> None:
        self._cells, self._rows, self._sample_size = cells, rows, rows.count
        self._counts = rows.weights
        if exposure:
            self._counts = np.ones(len(rows.y)) if rows.copies is None else rows.copies
        self._columns: dict[tuple[str, tuple[float, ...]], ColumnProfile] = {}
        self._clipped: dict[tuple[Number, ...], float] = {}
        self._non_zero: dict[Variable, np.ndarray] = {}
        self._term_rows: dict[frozenset[Variable], int] = {}

    def profile(self, formula: Formula) -> Profile:
        """Describe the rows for one formula."""
        terms = (frozenset(formula.variables[index] for index in term) for term in formula.terms)
        return Profile(
            {name: self._column(name, numbers_of(formula, name)) for name in formula.columns},
            tuple(map(self._rows_of, terms)),
            self._sample_size,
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

    def _rows_of(self, factors: frozenset[Variable]) -> int:
        if factors not in self._term_rows:
            for variable in factors - self._non_zero.keys():
                self._non_zero[variable] = variable.values(self._cells[variable.column]) != 0
            non_zero = np.logical_and.reduce([self._non_zero[variable] for variable in factors])
            self._term_rows[factors] = round(float(self._counts @ non_zero))
        return self._term_rows[factors]


def profile_of(formula: Formula, X: Any, rows: Outcomes, exposure: bool) -> Profile:
    """Describe raw rows. `rows` has the outcome of each, also of those that do not count."""
    cells = read_cells(formula.variables, formula.inputs(X))
    counted = {name: column[rows.counted] for name, column in cells.items()}
    return Profiler(counted, rows[rows.counted].rescaled(), exposure).profile(formula)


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
    low, median, high = quantiles(x, own_weights, np.array([_TAIL, 0.5, 1 - _TAIL])).tolist()
    return ColumnProfile(
        median,
        share(missing, weights),
        usual_range=(low, high),
        below=share(amounts & (cells < low), weights),
        above=share(amounts & (cells > high), weights),
    )


def _text_profile(cells: pd.Categorical, rows: Outcomes) -> ColumnProfile:
    def totals(codes: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
        return np.bincount(codes.astype(int) + 1, values, count + 1)[1:]

    codes, levels = merge_spellings(cells)
    counts = totals(codes, rows.weights, len(levels))
    shares = (counts / rows.weights.sum()).round(9)
    # The target decides among equally common levels, so that their names have no say.
    order = np.lexsort([totals(codes, rows.weights * rows.y, len(levels)), -shares])
    uses = totals(cells.codes, rows.weights, len(cells.categories))
    use_of = dict(zip(cells.categories, uses, strict=True))
    names = [max(spellings, key=use_of.__getitem__) for spellings in levels]
    common = [level for level in order[:_MOST_LEVELS] if counts[level] >= _FEWEST_ROWS]
    return ColumnProfile(
        names[order[0]] if counts.any() else None,
        share(cells.isna(), rows.weights),
        levels={names[level]: float(shares[level]) for level in common},
        singletons=float(shares[counts < 2].sum()),
    )
