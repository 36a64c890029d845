"""Which rows each fold holds out."""

import math

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..variables import FEWEST_PATTERNS, TrainingSet

PARTS = 5
"""A fold holds out one part in so many."""
_ENOUGH_HELD_OUT_ROWS = 2000


class NoFolds(Exception):
    """The rows or the limits do not allow searches on folds. The message says why."""


def usual_count(rows: int) -> int:
    """Hold out every row once. A long table needs one fold fewer, which suits two cores."""
    return PARTS - 1 if rows * (PARTS - 1) >= _ENOUGH_HELD_OUT_ROWS * PARTS else PARTS


def units_of(data: TrainingSet, rows: np.ndarray) -> np.ndarray:
    """Number the sets of rows that must not be split: those linked by a group or equal inputs."""
    patterns = data.input_patterns(rows)
    if data.grouped is None:
        return patterns
    is_taken = np.isin(data.copy_of, rows)
    own_patterns = patterns[np.searchsorted(rows, data.copy_of[is_taken])]
    own_groups = len(rows) + pd.factorize(data.grouped.groups)[0][is_taken]
    nodes = own_groups.max() + 1
    links = coo_array((np.ones(len(own_groups)), (own_patterns, own_groups)), (nodes, nodes))
    _, components = connected_components(links, directed=False)
    return np.unique(components[patterns], return_inverse=True)[1]


def make_folds(data: TrainingSet, rows: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Flag the rows that each of `count` folds holds out, or raise `NoFolds`."""
    patterns, units = data.input_patterns(rows).max() + 1, units_of(data, rows)
    if patterns < _patterns_needed(data, rows, patterns):
        raise NoFolds(f"the table has only {patterns} rows with different inputs")
    if units.max() + 1 < PARTS:
        raise NoFolds(f"the table has only {units.max() + 1} groups that share no row")
    outcomes = data.outcomes[rows]
    if outcomes.has_classes and sorted(map(len, outcomes.strata()))[-2] < PARTS:
        raise NoFolds(f"a class has under {PARTS} different rows")

    held_out = assign_folds(units, outcomes.y, count, seed)
    least_values = min(len(np.unique(outcomes.y[~held])) for held in held_out)
    if least_values < max(2, outcomes.classes) or not np.ptp(outcomes.y[np.any(held_out, axis=0)]):
        raise NoFolds("a class or value of the target is too rare to be in every fold")
    return held_out


def assign_folds(units: np.ndarray, y: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Split the rows into five parts, and again as often as it takes to get `count` parts.

    Units with like targets go to different parts, as strata do. Checkpoints rely on these draws.
    """
    means = np.bincount(units, y) / np.bincount(units)
    labels = np.tile(np.arange(PARTS), (math.ceil(len(means) / PARTS), 1))
    rng, held_out = np.random.default_rng(seed), list[np.ndarray]()
    while len(held_out) < count:
        order, parts = np.lexsort([rng.random(len(means)), means]), np.empty(len(means), dtype=int)
        parts[order] = rng.permuted(labels, axis=1).ravel()[: len(means)]
        held_out += [parts[units] == part for part in range(PARTS)]
    return held_out[:count]


def _patterns_needed(data: TrainingSet, rows: np.ndarray, patterns: int) -> int:
    """Give the number of different rows of inputs from which folds are fair to a table."""
    is_whole_table = len(rows) == len(data.outcomes.y)
    if not is_whole_table or 2 * patterns >= len(data.copy_of):
        return FEWEST_PATTERNS
    # Where most rows are copies, a whole level can be held out at once, and would look like noise.
    texts = [cells for cells in data.cells.values() if isinstance(cells, pd.Categorical)]
    return max([FEWEST_PATTERNS, *(PARTS * len(cells.categories) for cells in texts)])
