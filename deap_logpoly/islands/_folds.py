"""Which rows each island holds out."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..variables import TrainingSet

PARTS = 5
"""An island holds out one part in so many."""
_FEWEST_PATTERNS = 30
_ENOUGH_HELD_OUT_ROWS = 2000
_FEWEST_ISLANDS, _MOST_ISLANDS = 4, 10


class NoFolds(Exception):
    """The rows or the limits do not allow resampled searches. The message says why."""


class Folds(NamedTuple):
    """The searched rows, the unit that each belongs to, and for each island which it holds out.

    A unit is a set of rows that must not be split: a group, with the copies of its rows.
    """

    rows: np.ndarray
    units: np.ndarray
    held_out: list[np.ndarray]


def usual_count(rows: int) -> int:
    """Give the number of islands that suits so many rows: an even one, to share among two cores."""
    needed = math.ceil(_ENOUGH_HELD_OUT_ROWS * PARTS / rows)
    return min(max(needed + needed % 2, _FEWEST_ISLANDS), _MOST_ISLANDS)


def make_folds(
    data: TrainingSet, rows: np.ndarray, groups: np.ndarray | None, count: int, seed: int
) -> Folds:
    """Split some rows into five parts, and again as often as it takes to get `count` parts.

    `groups` numbers the groups of the user's rows.
    """
    patterns = data.input_patterns(rows)
    needed = _patterns_needed(data, rows, patterns.max() + 1)
    if patterns.max() + 1 < needed:
        raise NoFolds(f"the table has only {patterns.max() + 1} rows with different inputs")
    units = patterns if groups is None else _joined(data, rows, patterns, groups)
    if units.max() + 1 < PARTS:
        raise NoFolds(f"the table has only {units.max() + 1} groups that share no row")

    outcomes, rng = data.outcomes[rows], np.random.default_rng(seed)
    if outcomes.has_classes and sorted(map(len, outcomes.strata()))[-2] < PARTS:
        raise NoFolds(f"a class has under {PARTS} different rows")
    held_out: list[np.ndarray] = []
    while len(held_out) < count:
        parts = _deal(units, outcomes.y, rng)
        held_out += [parts == part for part in range(PARTS)]
    values_needed = max(2, outcomes.classes)
    if any(len(np.unique(outcomes.y[~held])) < values_needed for held in held_out[:count]):
        raise NoFolds("a class or value of the target is too rare to be in every fold")
    return Folds(rows, units, held_out[:count])


def _patterns_needed(data: TrainingSet, rows: np.ndarray, patterns: int) -> int:
    """Give the number of different rows of inputs from which folds are fair to a table."""
    is_whole_table = len(rows) == len(data.outcomes.y)
    if not is_whole_table or 2 * patterns >= len(data.copy_of):
        return _FEWEST_PATTERNS
    # Where most rows are copies, a whole level can be held out at once, and would look like noise.
    texts = [cells for cells in data.cells.values() if isinstance(cells, pd.Categorical)]
    return max([_FEWEST_PATTERNS, *(PARTS * len(cells.categories) for cells in texts)])


def _joined(
    data: TrainingSet, rows: np.ndarray, patterns: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Number the sets of rows that are linked by a group or by equal inputs."""
    is_searched = np.isin(data.copy_of, rows)
    own_patterns = patterns[np.searchsorted(rows, data.copy_of[is_searched])]
    own_groups = len(rows) + groups[data.used][is_searched]
    nodes = own_groups.max() + 1
    links = coo_array((np.ones(len(own_groups)), (own_patterns, own_groups)), (nodes, nodes))
    _, components = connected_components(links, directed=False)
    return np.unique(components[patterns], return_inverse=True)[1]


def _deal(units: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each row a part. Units with like targets go to different parts, as strata do."""
    means = np.bincount(units, y) / np.bincount(units)
    order = np.lexsort([rng.random(len(means)), means])
    hands = np.tile(np.arange(PARTS), (math.ceil(len(means) / PARTS), 1))
    parts = np.empty(len(means), dtype=int)
    parts[order] = rng.permuted(hands, axis=1).ravel()[: len(means)]
    return parts[units]
