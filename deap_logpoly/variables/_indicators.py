"""The indicators of missing cells and of levels: [Home = rent], or in an order [stage >= III]."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from ..expression import Expression, IsLevel, IsMissing
from ..tables import Cells, matches
from ._column import Column, Stage
from ._levels import FEWEST_ROWS, spellings_of
from ._variables import Variable


@dataclass(frozen=True)
class LevelIndicator(Variable):
    """1 where a text column has one of the `spellings`, and `if_missing` in a gap."""

    level: str
    spellings: Annotated[tuple[str, ...], Field(min_length=1)]
    if_missing: bool = False
    relation: ClassVar[str]
    text = True

    def expression(self) -> Expression:
        return IsLevel(self.column, self.level, self.spellings, self.if_missing, self.relation)


@dataclass(frozen=True)
class Level(LevelIndicator):
    """The indicator of one level."""

    kind: Literal["level"] = "level"
    relation = "="
    direction = None

    @property
    def shape(self) -> Hashable:
        return self.column, self.kind, self.level


@dataclass(frozen=True)
class Rank(LevelIndicator):
    """1 where an ordered column has this level or a higher one. `spellings` are of all those."""

    kind: Literal["rank"] = "rank"
    relation = ">="
    direction = 1


@dataclass(frozen=True)
class Missing(Variable):
    """1 where a cell is missing."""

    text: bool = False
    kind: Literal["missing"] = "missing"

    def expression(self) -> Expression:
        return IsMissing(self.column)


def learn_levels(column: Column) -> None:
    """Give each common level an indicator, and name the rare levels, which get none."""
    if not column.text:
        return
    levels, is_ordered = column.levels, bool(column.order)
    rare = [levels.names[number] for number in np.flatnonzero(levels.counts < FEWEST_ROWS)]
    if rare and not is_ordered:
        shown = ", ".join(repr(level[:80]) for level in rare[:5])
        column.notices.append(
            f"Column {column.name!r} has levels with under {FEWEST_ROWS} rows, which get no term: "
            + (f"{shown} and {len(rare) - 5} more." if rare[5:] else f"{shown}.")
        )
    fill, left_out = levels.fill, levels.left_out
    for number, spellings in levels.common_spellings().items():
        level = Level(column.name, levels.names[number], spellings, if_missing=number == fill)
        if number == left_out:
            # A product may need the indicator of two levels this way round.
            if column.transforms.alternatives and not is_ordered:
                column.add(level, Stage.FURTHER_LEVELS)
        elif level.if_missing and pd.isna(column.cells).any():
            # Stored trees must keep their values, so a second form takes in the missing cells.
            column.add(replace(level, if_missing=False), Stage.FIRST, retired=True)
            if not is_ordered:
                column.add(level, Stage.SECOND_FORMS)
        else:
            column.add(level, Stage.FIRST, retired=is_ordered)


def learn_missing(column: Column) -> None:
    """Give the missing cells an indicator, if there are enough of them."""
    rows, missing = column.outcomes, column.outcomes[pd.isna(column.cells)]
    if missing.count:
        column.notices.append(
            f"Column {column.name!r} is missing in {missing.count} of {rows.count} rows."
        )
    if missing.weights.sum() >= FEWEST_ROWS:
        column.add(Missing(column.name, column.text), Stage.MISSING)


def learn_ranks(column: Column) -> None:
    """Step up at each level that has enough rows below it, and from it upwards."""
    if not column.order:
        return
    spellings, weights = spellings_of(column.order), column.outcomes.weights
    check_order(column.name, column.order, column.cells)
    counts = np.array([matches(column.cells, level) @ weights for level in spellings])
    if absent := [level for level, count in zip(column.order, counts, strict=True) if not count]:
        column.notices.append(
            f"The order of column {column.name!r} has levels that no row has: "
            f"{', '.join(map(repr, absent))}."
        )
    commonest = int(counts.argmax())
    for place, level in enumerate(column.order):
        if counts[place] and min(counts[:place].sum(), counts[place:].sum()) >= FEWEST_ROWS:
            higher = tuple(spelling for texts in spellings[place:] for spelling in texts)
            column.add(Rank(column.name, level, higher, commonest >= place), Stage.FURTHER_LEVELS)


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
