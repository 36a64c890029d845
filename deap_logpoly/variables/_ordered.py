"""Levels that have an order, such as the stages of a disease: factors such as [stage >= III]."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from ..expression import Expression, IsLevel
from ..tables import Cells, matches
from ._column import Column
from ._levels import FEWEST_ROWS, spellings_of
from ._variables import Level, Variable


@dataclass(frozen=True)
class Rank(Variable):
    """1 where an ordered column has this level or a higher one. `spellings` are of all those."""

    level: str
    spellings: Annotated[tuple[str, ...], Field(min_length=1)]
    if_missing: bool = False
    kind: Literal["rank"] = "rank"
    text = True
    direction = 1

    def expression(self) -> Expression:
        return IsLevel(self.column, self.level, self.spellings, self.if_missing, ">=")


def learn_ranks(column: Column) -> list[Rank]:
    """Step up at each level that has enough rows below it, and from it upwards."""
    if not column.order:
        return []
    column.retired.extend(column.learnt(Level))
    spellings, weights = spellings_of(column.order), column.outcomes.weights
    check_order(column.name, column.order, column.cells)
    counts = np.array([matches(column.cells, level) @ weights for level in spellings])
    if absent := [level for level, count in zip(column.order, counts, strict=True) if not count]:
        column.notices.append(
            f"The order of column {column.name!r} has levels that no row has: "
            f"{', '.join(map(repr, absent))}."
        )
    commonest, ranks = int(counts.argmax()), []
    for place, level in enumerate(column.order):
        if counts[place] and min(counts[:place].sum(), counts[place:].sum()) >= FEWEST_ROWS:
            higher = tuple(spelling for texts in spellings[place:] for spelling in texts)
            ranks.append(Rank(column.name, level, higher, if_missing=commonest >= place))
    return ranks


def check_order(name: str, order: Sequence[str], cells: Cells) -> None:
    """Raise `ValueError` unless each cell of a column has one place in its order."""
    places = sum(matches(cells, level) for level in spellings_of(order))
    listed = ", ".join(map(repr, order))
    if len(unknown := cells[(places == 0) & ~pd.isna(cells)]):
        raise ValueError(
            f"Column {name!r} has the level {unknown[0]!r}, which its order lacks: {listed}."
        )
    if len(repeated := cells[places > 1]):
        raise ValueError(f"The order of column {name!r} has {repeated[0]!r} twice: {listed}.")
