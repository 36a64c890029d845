"""The list of the kinds of variable, each with the function that learns it from a column."""

from collections.abc import Callable, Sequence

import pandas as pd

from ._bends import Bend, learn_bends
from ._codes import Code, learn_codes
from ._column import Column
from ._levels import FEWEST_ROWS, learn_levels
from ._numeric import Numeric, learn_numeric
from ._variables import Level, Missing, Variable


def _learn_levels(column: Column) -> list[Level]:
    if not column.text:
        return []
    levels, rare = learn_levels(column.name, column.cells, column.outcomes.weights)
    if rare:
        shown = ", ".join(repr(level[:80]) for level in rare[:5])
        column.notices.append(
            f"Column {column.name!r} has levels with under {FEWEST_ROWS} rows, which get no term: "
            + (f"{shown} and {len(rare) - 5} more." if rare[5:] else f"{shown}.")
        )
    return levels


def _learn_missing(column: Column) -> list[Missing]:
    weights = column.outcomes.weights
    if missing := weights[pd.isna(column.cells)].sum():
        column.notices.append(
            f"Column {column.name!r} is missing in {missing:g} of {weights.sum():g} rows."
        )
    return [Missing(column.name, column.text)] if missing >= FEWEST_ROWS else []


STAGES: Sequence[dict[type[Variable], Callable[[Column], Sequence[Variable]]]] = (
    {Numeric: learn_numeric, Level: _learn_levels},
    {Missing: _learn_missing},
    {Code: learn_codes},
    {Bend: learn_bends},
)
"""Variables are numbered by stage and then by column. Checkpoints name them by number, so a new
kind goes into a new, last stage."""
