"""Made-up rows between neighbours (after MUNGE: Bucilua, Caruana and Niculescu-Mizil, 2006).

On a short table's own rows, a flexible reference says little more than the target does. These rows
show a formula what the reference predicts in between.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import euclidean_distances

from ..polynomial import Monomial
from ..search import Problem
from ..terminals import TrainingSet

ENOUGH_ROWS = 1000
"""A reference has little noise, so this many rows show which terms come near it."""
_NEIGHBOURS = 5


class MixedTable(NamedTuple):
    """The searched rows, and after them as many mixed ones as it takes to have enough.

    Attributes
    ----------
    parents : ndarray of shape (2, rows)
        The two searched rows whose cells each row has. A searched row is its own parents.
    """

    data: TrainingSet
    parents: np.ndarray


def mixed_table(problem: Problem, lines: list[Monomial], seed: int) -> MixedTable:
    """Make each new row from a searched row and a near neighbour, by a coin toss for each cell."""
    rng, count = np.random.default_rng(seed), len(problem.rows)
    first = np.arange(max(count, ENOUGH_ROWS)) % count
    second = first.copy()
    if count < ENOUGH_ROWS:
        distances = euclidean_distances(problem.fitter.design(lines).T)
        nearest = np.argsort(distances.round(6), kind="stable")[:, 1 : 1 + _NEIGHBOURS]
        second[count:] = nearest[first[count:], rng.integers(_NEIGHBOURS, size=len(first) - count)]
    parents = np.array([first, second])
    cells = {
        name: column[problem.rows[np.where(rng.random(len(first)) < 0.5, first, second)]]
        for name, column in problem.data.cells.items()
    }
    return MixedTable(replace(problem.data[problem.rows[first]], cells=cells), parents)
