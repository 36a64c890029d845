"""The changes of a column that an effect is measured over, and what they do to the terms."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..expression import IsCode, IsLevel, IsMissing, Number, leaves
from ..formula import Formula, saturated
from ..tables import Cells, read_text
from ..variables import Variable, in_order, merge_spellings

Value = float | str | None
"""A number, a level, or None for a missing cell."""


@dataclass(frozen=True)
class Change:
    """A column moves from `start` to `end` in every row. `terms` has each term's mean change."""

    column: str
    start: Value
    end: Value
    terms: tuple[float, ...]


class Changes:
    """Finds the changes in one set of rows for any number of formulas, sharing the work."""

    def __init__(self, cells: Mapping[str, Cells], weights: np.ndarray) -> None:
        self._cells, self._weights = cells, weights
        self._means: dict[tuple[Variable, ...], float] = {(): 1.0}
        self._ranges: dict[tuple[str, tuple[float, ...]], tuple[float, float] | None] = {}
        self._levels: dict[str, list[str]] = {}

    def of(self, formula: Formula) -> tuple[Change, ...]:
        """List one change for each numeric column, and one for each level that a formula uses."""
        changes = []
        for column in formula.columns:
            own = [variable for variable in formula.variables if variable.column == column]
            pairs = self._level_pairs(own) if own[0].text else self._number_pairs(own)
            for start, end in pairs:
                terms = self._term_changes(formula, column, start, end)
                changes.append(Change(column, start, end, terms))
        return tuple(changes)

    def _term_changes(
        self, formula: Formula, column: str, start: Value, end: Value
    ) -> tuple[float, ...]:
        """Multiply the change of the column's own factors by the mean product of the others."""
        changes = np.zeros(len(formula.terms))
        for place, term in enumerate(formula.terms):
            factors = [formula.variables[index] for index in term]
            if own := [factor for factor in factors if factor.column == column]:
                before, after = np.prod([values_at(factor, [start, end]) for factor in own], axis=0)
                others = tuple(factor for factor in factors if factor.column != column)
                changes[place] = (after - before) * self._mean_product(others)
        return tuple(saturated(changes).tolist())

    def _mean_product(self, factors: tuple[Variable, ...]) -> float:
        if factors not in self._means:
            product = math.prod(factor.values(self._cells[factor.column]) for factor in factors)
            self._means[factors] = float(np.average(product, weights=self._weights))
        return self._means[factors]

    def _number_pairs(self, variables: Sequence[Variable]) -> list[tuple[Value, Value]]:
        """Go between the quartiles or, if only indicators are used, from an amount to each."""
        column = variables[0].column
        nodes = [node for variable in variables for node in leaves(variable.expression())]
        if number := next((node for node in nodes if isinstance(node, Number)), None):
            return [self._range(column, number.codes) or (number.fill, number.fill)]
        codes = tuple(dict.fromkeys(node.code for node in nodes if isinstance(node, IsCode)))
        # Any other amount scores alike, so one that the rows lack will do if they have none.
        start, _ = self._range(column, codes) or (max(codes, default=0.0) + 1, None)
        pairs: list[tuple[Value, Value]] = [(start, code) for code in codes]
        if IsMissing(column) in nodes:
            pairs.append((start, None))
        return pairs

    def _range(self, column: str, codes: tuple[float, ...]) -> tuple[float, float] | None:
        if (column, codes) not in self._ranges:
            cells = self._cells[column]
            amounts = ~np.isnan(cells) & ~np.isin(cells, codes)
            found = _quartiles(cells[amounts], self._weights[amounts]) if amounts.any() else None
            self._ranges[column, codes] = found
        return self._ranges[column, codes]

    def _level_pairs(self, variables: Sequence[Variable]) -> list[tuple[Value, Value]]:
        """Set each level with a term, and the commonest without one, against the commonest."""
        column = variables[0].column
        nodes = [node for variable in variables for node in leaves(variable.expression())]
        indicators = [node for node in nodes if isinstance(node, IsLevel)]
        present = self._levels_by_frequency(column)
        candidates: list[Value] = [*present[:1], *(node.level for node in indicators), *present]
        if IsMissing(column) in nodes:
            candidates.append(None)
        # Levels that switch on the same indicators score alike, so the first stands for them all.
        distinct: dict[tuple[float, ...], Value] = {}
        patterns = np.transpose([values_at(variable, candidates) for variable in variables])
        for level, pattern in zip(candidates, patterns.tolist(), strict=True):
            distinct.setdefault(tuple(pattern), level)
        (_, start), *others = distinct.items()
        if any(node.relation == ">=" for node in indicators):
            # The higher a level of an order is, the more steps it switches on.
            others.sort(key=lambda other: (other[1] is None, sum(other[0])))
        ends = [level for _, level in others]
        return [(start, end) for end in ends]

    def _levels_by_frequency(self, column: str) -> list[str]:
        if column not in self._levels:
            cells = self._cells[column]
            codes, levels = merge_spellings(cells)
            counts = np.bincount(codes + 1, self._weights, len(levels) + 1)[1:].round(9)
            order = np.argsort(-counts, kind="stable")
            uses = pd.Series(cells).value_counts().to_dict()
            self._levels[column] = [
                max(levels[i], key=uses.__getitem__) for i in order if counts[i]
            ]
        return self._levels[column]


def values_at(variable: Variable, cells: Sequence[Value]) -> np.ndarray:
    """Compute a variable for a few values of its column."""
    if variable.text:
        return variable.values(read_text(pd.Series(cells, dtype=object)))
    return variable.values(np.array(cells, dtype=float))


def _quartiles(amounts: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Interpolate as NumPy does, with a weight as that many copies.

    Equal quartiles give way to the 5th and 95th percentiles, and those to the least and greatest
    amount, which a column of two values always gets.
    """
    ascending, sorted_weights = in_order(amounts, weights)
    cumulative = sorted_weights.cumsum()
    least, greatest = float(ascending[0]), float(ascending[-1])
    if ((ascending == least) | (ascending == greatest)).all():
        return least, greatest
    for tail in (0.25, 0.05):
        places = max(cumulative[-1] - 1, 0) * np.array([tail, 1 - tail])
        below, above = (
            ascending[cumulative.searchsorted(whole, "right").clip(max=len(ascending) - 1)]
            for whole in (np.floor(places), np.ceil(places))
        )
        low, high = (below + (above - below) * (places % 1)).tolist()
        if low < high:
            return low, high
    return least, greatest
