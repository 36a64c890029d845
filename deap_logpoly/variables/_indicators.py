"""The indicators of a column's levels and of its missing cells."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ._column import Column
from ._levels import FEWEST_ROWS, learn_levels
from ._variables import Level, Missing


def learn_level_indicators(column: Column) -> list[Level]:
    """Give each common level an indicator. A missing cell counts as the commonest level."""
    if not column.text:
        return []
    levels, rare = learn_levels(column.name, column.cells, column.outcomes.weights)
    if rare and not column.order:
        shown = ", ".join(repr(level[:80]) for level in rare[:5])
        column.notices.append(
            f"Column {column.name!r} has levels with under {FEWEST_ROWS} rows, which get no term: "
            + (f"{shown} and {len(rare) - 5} more." if rare[5:] else f"{shown}.")
        )
    if pd.isna(column.cells).any():
        return levels  # Stored trees must keep their values, so `learn_filled_level` takes over.
    commonest = _commonest(levels, column)
    return [replace(level, if_missing=level is commonest) for level in levels]


def learn_filled_level(column: Column) -> list[Level]:
    """In a column with missing cells, replace the commonest level by one that takes them in."""
    if not column.text or column.order or not pd.isna(column.cells).any():
        return []
    commonest = _commonest(column.learnt(Level), column)
    if commonest is None:
        return []
    column.retired.append(commonest)
    return [replace(commonest, if_missing=True)]


def learn_other_level(column: Column) -> list[Level]:
    """Offer the commoner of two levels too. A product may need the indicator that way round."""
    if not column.text or column.order or not column.transforms.alternatives:
        return []
    known = {level.level for level in column.learnt(Level)}
    levels, _ = learn_levels(column.name, column.cells, column.outcomes.weights, every=True)
    return [replace(level, if_missing=True) for level in levels if level.level not in known]


def learn_missing(column: Column) -> list[Missing]:
    """Give the missing cells an indicator, if there are enough of them."""
    weights = column.outcomes.weights
    if missing := weights[pd.isna(column.cells)].sum():
        column.notices.append(
            f"Column {column.name!r} is missing in {missing:g} of {weights.sum():g} rows."
        )
    return [Missing(column.name, column.text)] if missing >= FEWEST_ROWS else []


def _commonest(levels: list[Level], column: Column) -> Level | None:
    """Find the indicator of the commonest level. Of two levels, that one has none."""
    weights = column.outcomes.weights
    counts = [level.values(column.cells) @ weights for level in levels]
    present = weights[~pd.isna(column.cells)].sum()
    if not levels or (len(levels) == 1 and 2 * counts[0] <= present):
        return None
    return levels[int(np.argmax(counts))]
