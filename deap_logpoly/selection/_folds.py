"""Which rows each fold holds out."""

import numpy as np
import pandas as pd

from ..folds import PARTS, held_out_flags
from ..terminals import TrainingSet
from ..variables import FEWEST_PATTERNS

_ENOUGH_HELD_OUT_ROWS = 2000


class NoFolds(Exception):
    """The rows or the limits do not allow searches on folds. The message says why."""


def usual_count(rows: int) -> int:
    """Hold out every row once. A long table needs one fold fewer, which suits two cores."""
    return PARTS - 1 if rows * (PARTS - 1) >= _ENOUGH_HELD_OUT_ROWS * PARTS else PARTS


def plan_folds(data: TrainingSet, rows: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Flag the rows that each of `count` folds holds out, or raise `NoFolds`."""
    patterns, units = data.input_patterns(rows).max() + 1, data.units(rows)
    if patterns < _patterns_needed(data, rows, patterns):
        raise NoFolds(f"the table has only {patterns} rows with different inputs")
    if units.max() + 1 < PARTS:
        raise NoFolds(f"the table has only {units.max() + 1} groups that share no row")
    taken = data.rows[rows]
    if taken.classes and sorted(map(len, taken.strata()))[-2] < PARTS:
        raise NoFolds(f"a class has under {PARTS} different rows")

    held_out = held_out_flags(taken, units, count, seed)
    least_values = min(len(np.unique(taken.y[~held])) for held in held_out)
    if least_values < max(2, taken.classes) or not np.ptp(taken.y[np.any(held_out, axis=0)]):
        raise NoFolds("a class or value of the target is too rare to be in every fold")
    return held_out


def _patterns_needed(data: TrainingSet, rows: np.ndarray, patterns: int) -> int:
    """Give the number of different rows of inputs from which folds are fair to a table."""
    is_whole_table = len(rows) == len(data.rows.y)
    if not is_whole_table or 2 * patterns >= len(data.copy_of):
        return FEWEST_PATTERNS
    # Where most rows are copies, a whole level can be held out at once, and would look like noise.
    texts = [cells for cells in data.cells.values() if isinstance(cells, pd.Categorical)]
    return max([FEWEST_PATTERNS, *(PARTS * len(cells.categories) for cells in texts)])
