"""What the names in a term stand for. A column that a formula has already keeps its form."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..expression import Expression, IsLevel, Number, substituted
from ..factors import Factor
from ..functions import FUNCTIONS, floor_under
from ..tables import fold
from ..terminals import TrainingSet


class Vocabulary:
    """What was learnt from some rows, and the terminals that a formula has `kept`."""

    def __init__(self, data: TrainingSet, kept: Sequence[Factor] = ()) -> None:
        self._data, self._kept, self.columns = data, kept, data.schema.columns
        own = [*data.transforms.functions, *(one for factor in kept for one in factor.functions)]
        self.functions = FUNCTIONS | {function.name: function for function in own}

    def is_text(self, column: str) -> bool:
        """Tell whether a column holds levels."""
        return self._of(column)[1][0].is_text

    def whole(self, column: str) -> list[Factor]:
        """Give a column's number, or its levels but the one that the others are compared with."""
        own, learnt = self._of(column)
        if not self.is_text(column):
            linear = [one for one in own if one.is_linear and isinstance(one.cell, Number)]
            return linear[:1] or [Factor(self.amount(column)) if own else learnt[0]]
        levels = every = [one for one in learnt if isinstance(one.expression, IsLevel)]
        if not levels:
            raise ValueError(f"Column {column!r} has no common level in these rows.")
        if len(every) > 1 and column not in self._data.declarations.orders:
            levels = [level for level in every if not _is_fill(level)]
            # If the formula has the commonest level already, another must be left out.
            if any(map(_is_fill, own)) and len(levels) < len(every) and self._covers(every):
                known = {one.shape for one in own}
                spare = [level for level in levels if level.shape not in known][-1:]
                levels = [level for level in levels if level not in spare]
        same = self._levels(column)
        return [Factor(same[level.shape]) for level in levels]

    def level(self, column: str, relation: str, text: str) -> IsLevel:
        """Find the indicator of one level or, with the `relation` ``>=``, of it and the higher."""
        levels = self._levels(column).values()
        for level in levels:
            spellings = () if level.is_ordered else level.spellings
            if level.relation == relation and fold(text) in (fold(level.level), *spellings):
                return level
        known = [f"{column}{level.relation}{level.level}" for level in levels]
        raise ValueError(
            f"The level {column + relation + text!r} is unknown, rare in these rows, the lowest of "
            f"an order or the commoner one of two. Levels with an indicator include {known[:10]}."
        )

    def amount(self, column: str) -> Number:
        """Give a numeric column as it is. All of a formula's factors fill it alike."""
        if self.is_text(column):
            raise ValueError(f"Column {column!r} holds levels, which are written [{column} = ...].")
        own, learnt = self._of(column)
        number = next(one.cell for one in [*own, *learnt] if isinstance(one.cell, Number))
        return replace(number, low=-np.inf, high=np.inf)

    def least(self, expression: Expression) -> float:
        """Give an expression's least value in these rows."""
        factor = Factor(expression)
        with np.errstate(all="ignore"):
            return float(factor.values(self._data.cells[factor.column]).min())

    def guarded(self, factor: Factor) -> Factor:
        """Give a column the floor that a root, a divisor or a logarithm needs, if it has none."""
        if factor.is_defined():
            if not np.isfinite(factor.values(self._data.cells[factor.column])).all():
                raise ValueError("It is NaN or infinite in some of these rows.")
            return factor
        cell, name = factor.cell, factor.column
        least = self.least(cell)
        kept = [one.cell for one in self._of(name)[0] if not (one.is_linear or one.has_knot)]
        floors = [0.0] if least >= 0 or factor == Factor(cell, factor.exponent) else []
        floors += [one.low for one in kept if isinstance(one, Number) and one.high == np.inf]
        floors += [floor_under(least)] if least > 0 else []
        for number in (
            [replace(cell, low=low) for low in floors] if isinstance(cell, Number) else ()
        ):
            raised = substituted(factor.expression, {cell: number})
            if (found := Factor(raised, factor.exponent)).is_defined():
                return found
        raise ValueError(
            f"A divisor or a logarithm must be positive, but {name!r} goes down to {least:g}. "
            f"Give it a floor, as in max({name}, 1)."
            if least <= 0
            else "Only a column can be a divisor, or have a root or a logarithm, without a floor. "
            f"Give it one, as in max({name} - 3, 1)."
        )

    def _of(self, column: str) -> tuple[list[Factor], list[Factor]]:
        """List a column's kept terminals and its learnt ones."""
        offered = (self._data.terminals[index] for index in self._data.offered)
        learnt = [factor for factor in offered if factor.column == column]
        own = [factor for factor in self._kept if factor.column == column]
        if not learnt:
            raise ValueError(
                f"Column {column!r} is forbidden, constant or a duplicate in these rows, or has no "
                "common level."
            )
        if own and own[0].is_text != learnt[0].is_text:
            raise ValueError(
                f"The model reads column {column!r} as numbers, but these rows hold text."
            )
        return own, learnt

    def _levels(self, column: str) -> dict[Hashable, IsLevel]:
        """Give a column's indicators by their shapes, in the formula's own form if it has one."""
        own, learnt = self._of(column)
        levels = {}
        for factor in [*learnt, *own]:
            if isinstance(level := factor.expression, IsLevel):
                # A missing cell must not count as two levels, if these rows have another commonest.
                is_second_fill = _is_fill(factor) and factor not in own and any(map(_is_fill, own))
                levels[factor.shape] = replace(level, if_missing=False) if is_second_fill else level
        return levels

    def _covers(self, levels: Sequence[Factor]) -> bool:
        """Tell whether every cell has one of these levels, so that one of them is redundant."""
        cells = self._data.cells[levels[0].column]
        present = cells[~pd.isna(cells)]
        return bool(np.any([level.values(present) for level in levels], axis=0).all())


def _is_fill(factor: Factor) -> bool:
    """Tell the indicator of the one level that a missing cell counts as."""
    level = factor.expression
    return isinstance(level, IsLevel) and level.if_missing and not level.is_ordered
