"""The indicators of levels, of missing cells and of special codes, such as [Home = rent]."""

from collections.abc import Iterator

import pandas as pd

from ..expression import TRANSFORM_COST, IsCode, IsLevel, IsMissing
from ..factors import Factor
from ..training import FEWEST_ROWS, Column, spellings_of


def propose(column: Column) -> Iterator[Factor]:
    """Offer the missing cells if there are enough of them, and each declared code that occurs."""
    if column.rows.weights[pd.isna(column.cells)].sum() >= FEWEST_ROWS:
        yield Factor(IsMissing(column.name, column.is_text))
    if not column.is_text:
        yield from (Factor(IsCode(column.name, c)) for c in column.codes if c in column.cells)
    elif column.transforms.alternatives and not column.order:
        # A product may need the indicator of two levels the other way round.
        for level in common_levels(column).values():
            yield Factor(level, surcharge=TRANSFORM_COST)


def level_indicators(column: Column) -> list[IsLevel]:
    """List the indicators that a linear model of a text column needs."""
    if column.order:
        return _ordered_levels(column)
    return [one for place, one in common_levels(column).items() if place != column.levels.left_out]


def common_levels(column: Column) -> dict[int, IsLevel]:
    """Give each level that has enough rows an indicator, by the level's number."""
    levels, fill = column.levels, column.levels.fill
    return {
        number: IsLevel(column.name, levels.names[number], spellings, if_missing=number == fill)
        for number, spellings in levels.common_spellings().items()
    }


def _ordered_levels(column: Column) -> list[IsLevel]:
    """Step up at each level that has enough rows below it, and from it upwards."""
    spellings, counts, steps = spellings_of(column.order), column.order_counts, []
    for place, level in enumerate(column.order):
        if counts[place] and min(counts[:place].sum(), counts[place:].sum()) >= FEWEST_ROWS:
            higher = tuple(spelling for texts in spellings[place:] for spelling in texts)
            is_filled = bool(counts.argmax() >= place)
            steps.append(IsLevel(column.name, level, higher, is_filled, is_ordered=True))
    return steps
