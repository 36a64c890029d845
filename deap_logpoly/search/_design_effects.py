"""How much less than their number the rows say about each column, if they come in units."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..terminals import TerminalValues, TrainingSet
from ..training import standardised
from ._criterion import chance_gain

_BY_CHANCE = 0.05
"""Among few units an estimate is rough, so it counts only if it is beyond chance."""
_MOST_STEPS = 10


def design_effects(data: TrainingSet, rows: np.ndarray, plain: Sequence[int]) -> dict[str, float]:
    """Give each column the factor by which a useless term of it gains more than among single rows.

    That is Kish's design effect of its score. Five copies of each row give every column 5. Groups
    give a large one to a column of the groups, and about 1 to a column that varies within them.

    Parameters
    ----------
    rows, plain
        The searched rows, and the terminals that stand for the columns.
    """
    if data.given.units is None:
        return {}
    from scipy.sparse import csr_array  # Slow to import, and scoring never needs it.

    is_searched = np.isin(data.copy_of, rows)
    given, places = data.given.rescaled()[is_searched], rows.searchsorted(data.copy_of[is_searched])
    weights, units, values = given.weights, pd.factorize(given.units)[0], TerminalValues(data, rows)
    members = csr_array((np.ones(len(units)), (units, np.arange(len(units)))))
    shares, count = members @ weights / weights.sum(), units.max() + 1
    freedom = max(count - 1, 1)
    x = np.array([standardised(values[index][places], weights) for index in plain])
    targets = np.eye(given.classes)[given.y.astype(int)].T[1:] if given.classes else [given.y]
    y = residuals = np.array([standardised(target, weights) for target in targets])
    price, held = math.log(given.observations.sum()) + chance_gain(data), list[int]()
    # The residuals must be those of the true terms: a useless one would take up its own noise.
    for _ in range(_MOST_STEPS):
        squares, between, within = np.full((3, len(x)), 1e-300)
        for row in residuals * weights:
            totals = members @ (x * row).T
            squares += totals.sum(axis=0) ** 2
            between += ((totals - np.outer(shares, totals.sum(axis=0))) ** 2).sum(axis=0)
            within += x**2 @ (row**2 / given.observations)
        effects = between / within * count / freedom
        effects[effects < chdtri(freedom, _BY_CHANCE) / freedom] = 1
        gains = squares / (within * effects)
        if gains.max() < price or int(gains.argmax()) in held:
            break
        held.append(int(gains.argmax()))
        slopes = np.linalg.lstsq((x[held] * weights**0.5).T, (y * weights**0.5).T)[0]
        residuals = (y - slopes.T @ x[held]).round(9)
    columns = [data.terminals[index].column for index in plain]
    by_column = pd.Series(effects).groupby(columns).mean().round(6)
    return by_column[by_column > 1].to_dict()
