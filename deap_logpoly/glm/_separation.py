"""Finding coefficients that have no finite maximum-likelihood estimate."""

from itertools import islice

import numpy as np

from ._family import Family
from ._solvers import newton_steps

_STEPS = 20
_SETTLED = 0.01


def separating_terms(
    family: Family, design: np.ndarray, scores: np.ndarray, sides: np.ndarray
) -> np.ndarray:
    """Flag the terms of a direction along which the likelihood rises for ever.

    Unpenalised Newton steps shrink fast where a maximum exists. Under separation they settle on a
    direction that moves some rows towards their side, and no row any other way.

    Parameters
    ----------
    sides
        For each row, 1 if it fits best at a score of infinity, -1 at minus infinity, and else 0.
    """
    # An extreme row moves far at the least step, and must not make the others look still.
    row_sizes = np.maximum(abs(design).max(axis=0) / 100, 1)
    penalty = np.full(len(design), 1e-14 * family.weights.sum())
    steps = newton_steps(family, design, penalty, np.zeros(len(design)), scores)
    for point in islice(steps, _STEPS):
        if (sides * point.scores > 0).all():
            return np.ones(len(design), dtype=bool)
        moves = point.score_changes / row_sizes
        gains = np.where(sides == 0, -abs(moves), sides * moves)
        if abs(gains).max() < _SETTLED:
            break
        if gains.min() > -1e-6 * gains.max():
            slopes = abs(point.step[1:])
            return np.r_[False, slopes > 1e-3 * slopes.max(initial=0)]
    return np.zeros(len(design), dtype=bool)
