"""The two decisions: whether there is any signal, and how many terms it bears."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import stdtr
from scipy.stats import rankdata

LEVEL = 0.15
"""Above this p-value the answer is the constant. Missing a faint signal costs more than usual."""
_GAIN_SHARE = 0.1
"""The share of the level that the held-out gain may spend. The lines' test has far more power."""
_DRAWS = 1000
_ROWS_PER_UNIT = 200
SHARE = 0.05
"""A term that covers this share of the whole distance is worth having, however faint the signal."""


def chosen_size(
    distances: Mapping[int, float],
    rows: float,
    coefficients: int,
    least: float = 1,
    share: float = SHARE,
) -> int:
    """Choose the number of terms, given each size's distance from the reference.

    Each of a term's `coefficients` must bring the formula nearer by 1 for every 200 rows, but by
    the `least` in any case, and at most by what BIC asks. A `share` of the whole distance will do.
    """
    shortest = min(distances)
    penalty = coefficients * max(least, min(rows / _ROWS_PER_UNIT, math.log(rows)))
    penalty = min(penalty, share * distances[shortest])
    longer = sorted(distances)[1:]
    return min(longer, key=lambda size: distances[size] + penalty * size, default=shortest)


def signal_p_value(lines_p_value: float, gain_p_value: float) -> float:
    """Join the two tests. Hidden interactions have no lines, but show a held-out gain."""
    return min(lines_p_value, gain_p_value / _GAIN_SHARE)


def lines_p_value(lines: np.ndarray, residuals: np.ndarray, units: np.ndarray, seed: int) -> float:
    """Test whether any line is related to the residuals, by random rearrangements of those.

    The statistics are the sum of the lines' squared scores, for many faint effects, and the
    greatest, for one. Residuals are permuted within their unit, and whole units change their sign.

    Parameters
    ----------
    lines : ndarray of shape (lines, rows)
    residuals : ndarray of shape (a fit's scores, rows)
    units : ndarray of shape (rows,)
        Numbers from 0. Rows of different units are independent.
    """
    rng, order = np.random.default_rng(seed), np.argsort(units, kind="stable")
    lines, units = lines[:, order].astype(np.float32), units[order]
    signs = rng.choice(np.array([-1, 1], np.float32), (_DRAWS, units[-1] + 1))[:, units]
    places = np.tile(order, (_DRAWS, 1))
    shared = np.flatnonzero(np.bincount(units)[units] > 1)
    shuffled = np.argsort(units[shared] + rng.random((_DRAWS, len(shared))), axis=1)
    places[:, shared] = order[shared][shuffled]
    # The first draw is the table as it is.
    signs[0], places[0] = 1, order

    residuals = (residuals / (abs(residuals).max() or 1)).astype(np.float32)
    squares = sum(((row[places] * signs) @ lines.T).astype(float) ** 2 for row in residuals)
    squares = squares / (np.mean(squares, axis=0) + 1e-300)
    statistics = np.array([squares.sum(axis=1), squares.max(axis=1, initial=0)]).round(4)
    ranks = rankdata(statistics, "min", axis=1).max(axis=0)
    return float(np.mean(ranks >= ranks[0]))


def gain_p_value(gains: np.ndarray, weights: np.ndarray, units: np.ndarray) -> float:
    """Test whether the rows' weighted mean gain is above 0, by a t-test over their units."""
    mean = np.average(gains, weights=weights)
    deviations = np.bincount(np.unique(units, return_inverse=True)[1], weights * (gains - mean))
    if len(deviations) < 2 or not mean > 0:
        return 1.0
    error = np.hypot.reduce(deviations) * math.sqrt(len(deviations) / (len(deviations) - 1))
    return float(stdtr(len(deviations) - 1, -mean * weights.sum() / max(error, 1e-300)))
