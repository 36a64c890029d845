"""The variables that the names in a term stand for. One that a formula has keeps its form."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..expression import Number
from ..tables import fold
from ..variables import (
    Level,
    LevelIndicator,
    Logarithm,
    Numeric,
    Power,
    TrainingSet,
    Variable,
    floor_under,
)


class Vocabulary:
    """What was learnt from some rows, and the variables that a formula has `kept`."""

    def __init__(self, data: TrainingSet, kept: Sequence[Variable] = ()) -> None:
        self._data, self._kept, self.columns = data, kept, data.schema.columns

    def is_text(self, column: str) -> bool:
        """Tell whether a column holds levels."""
        return self._of(column)[1][0].text

    def whole(self, column: str) -> list[Variable]:
        """Give a column's number, or its levels but the one that the others are compared with."""
        own, learnt = self._of(column)
        if numbers := [variable for variable in own if isinstance(variable, Numeric)]:
            return [numbers[0]]
        if not self.is_text(column):
            return [self.amount(column) if own else learnt[0]]
        every = [variable for variable in learnt if isinstance(variable, LevelIndicator)]
        levels = every
        if not levels:
            raise ValueError(f"Column {column!r} has no common level in these rows.")
        if len(every) > 1 and isinstance(every[0], Level):
            levels = [level for level in every if not level.if_missing]
            # If the formula has the commonest level already, another must be left out.
            if _has_filled_level(own) and len(levels) < len(every) and self._covers(column, every):
                known = set(map(shape_of, own))
                spare = [level for level in levels if shape_of(level) not in known][-1:]
                levels = [level for level in levels if level not in spare]
        same = self._levels(column)
        return [same[shape_of(level)] for level in levels]

    def level(self, column: str, relation: str, text: str) -> LevelIndicator:
        """Find the indicator of one level or, with the `relation` ``>=``, of it and the higher."""
        levels = self._levels(column).values()
        for level in levels:
            spellings = level.spellings if isinstance(level, Level) else ()
            if level.relation == relation and fold(text) in (fold(level.level), *spellings):
                return level
        known = [f"{column}{level.relation}{level.level}" for level in levels]
        raise ValueError(
            f"The level {column + relation + text!r} is unknown, rare in these rows, the lowest of "
            f"an order or the commoner one of two. Levels with a variable include {known[:10]}."
        )

    def amount(self, column: str) -> Numeric:
        """Give a numeric column as it is. All of a formula's factors fill it alike."""
        own, learnt = self._of(column)
        if self.is_text(column):
            raise ValueError(f"Column {column!r} holds levels, which are written [{column} = ...].")
        plain = next(v for v in learnt if isinstance(v, Numeric)).untransformed()
        number = next((v.leaf for v in own if isinstance(v.leaf, Number)), plain)
        return replace(plain, fill=number.fill, codes=number.codes, filled=number.filled)

    def positive(self, amount: Numeric) -> Numeric:
        """Give a divisor or a logarithm its floor, unless it was written with one."""
        if amount.limits[0] > 0:
            return amount
        own, _ = self._of(amount.column)
        floors = [v.source.low for v in own if isinstance(v, Logarithm | Power) and v.source.low]
        least = float(amount.values(self._data.cells[amount.column]).min() * amount.scale)
        if not (floors or least > 0):
            raise ValueError(
                f"A divisor or a logarithm must be positive, but {amount.column!r} goes down to "
                f"{least:g}. Give it a floor, as in max({amount.column}, 1)."
            )
        return replace(amount, low=floors[0] if floors else floor_under(least))

    def _of(self, column: str) -> tuple[list[Variable], list[Variable]]:
        """List a column's kept variables and its learnt ones."""
        offered = (self._data.variables[index] for index in self._data.offered)
        learnt = [variable for variable in offered if variable.column == column]
        own = [variable for variable in self._kept if variable.column == column]
        if not learnt:
            raise ValueError(
                f"Column {column!r} is forbidden, constant or a duplicate in these rows, or has no "
                "common level."
            )
        if own and own[0].text != learnt[0].text:
            raise ValueError(
                f"The model reads column {column!r} as numbers, but these rows hold text."
            )
        return own, learnt

    def _levels(self, column: str) -> dict[Any, LevelIndicator]:
        own, learnt = self._of(column)
        # A missing cell must not count as two levels, if these rows have another commonest one.
        if _has_filled_level(own):
            learnt = [replace(v, if_missing=False) if isinstance(v, Level) else v for v in learnt]
        return {shape_of(v): v for v in [*learnt, *own] if isinstance(v, LevelIndicator)}

    def _covers(self, column: str, levels: Sequence[Variable]) -> bool:
        """Tell whether every cell has one of these levels, so that one of them is redundant."""
        cells = self._data.cells[column]
        present = cells[~pd.isna(cells)]
        return bool(np.any([level.values(present) for level in levels], axis=0).all())


def shape_of(variable: Variable) -> Any:
    """Tell variables apart, but not by spellings or fills that differ between sets of rows."""
    if isinstance(variable, LevelIndicator):
        return variable.column, variable.relation, fold(variable.level)
    return variable.shape if isinstance(variable, Numeric) else variable


def _has_filled_level(variables: Sequence[Variable]) -> bool:
    return any(isinstance(variable, Level) and variable.if_missing for variable in variables)
