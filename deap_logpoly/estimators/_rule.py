"""The two decisions: whether there is any signal, and what a term must be worth."""

import math

import numpy as np
from scipy.special import stdtr
from scipy.stats import rankdata

from ..search import Prices

LEVEL = 0.15
"""Above this p-value the answer is the constant. Missing a faint signal costs more than usual."""
_GAIN_SHARE = 0.1
"""The share of the level that the held-out gain may spend. The other test has far more power."""
_DRAWS = 1000
_NOISE_PRICE = 0.8
"""The share of BIC's price that a term pays for the noise that comes back with the target."""
_SHARE = 0.05
"""A term that covers this share of the whole distance is worth having, however faint the signal."""


def prices_against(
    distance: float, trust: float, rows: float, coefficients: int, chance: float
) -> Prices:
    """Give what each part of a formula must save of its deviance from the reference.

    A term must save 1, and more as the target's noise comes back with the `trust` in it. A new
    column must also save that share of what one gains by `chance`, and so must each knot of a
    product. The shortest formula has the whole `distance`, and a term has so many `coefficients`.
    """
    noise, column = _NOISE_PRICE * trust**2 * math.log(rows), trust * chance
    scale = min(1, _SHARE * distance / (coefficients * (1 + noise) + column))
    # A faint signal lowers the prices, but not under what the target's noise would gain.
    term, column = scale + noise, max(scale, trust) * column
    return Prices(cost=term, factor=term, knot=column, column=column)


def signal_p_value(linear_p_value: float, gain_p_value: float) -> float:
    """Join the two tests. Hidden interactions have no linear terms, but show a held-out gain."""
    return min(linear_p_value / (1 - _GAIN_SHARE), gain_p_value / _GAIN_SHARE, 1.0)


def linear_p_value(
    linear: np.ndarray, residuals: np.ndarray, weights: np.ndarray, units: np.ndarray, seed: int
) -> float:
    """Test whether any linear term is related to the residuals, by random permutations of those.

    The statistics are the sum of the linear terms' squared scores, for many faint effects, and the
    greatest, for one. The units' totals are permuted among the units, and what is left of each
    residual within its unit. A change of sign would take skewed noise for a signal.

    Parameters
    ----------
    linear : ndarray of shape (linear, rows)
    residuals : ndarray of shape (a fit's scores, rows)
        Each is multiplied by its weight.
    weights, units : ndarray of shape (rows,)
        The units are numbers from 0. Rows of different units are independent.
    """
    rng, sizes = np.random.default_rng(seed), np.bincount(units, weights)
    shares, residuals = weights / sizes[units], residuals / (abs(residuals).max() or 1)
    means, totals = sums_by(units, linear * shares), sums_by(units, residuals)
    places = rng.permuted(np.tile(np.arange(len(sizes)), (_DRAWS, 1)), axis=1)
    scores = _permuted_scores(means, totals, sizes, places)
    if len(rows := np.flatnonzero(shares < 1)):
        rows = rows[np.argsort(units[rows], kind="stable")]
        places = np.argsort(units[rows] + rng.random((_DRAWS, len(rows))), axis=1)
        linear, residuals = linear - means[:, units], residuals - totals[:, units] * shares
        sizes = weights * (1 - shares)
        scores += _permuted_scores(linear[:, rows], residuals[:, rows], sizes[rows], places)
    squares = np.sum(scores**2, axis=0, dtype=float)
    squares = squares / (np.mean(squares, axis=0) + 1e-300)
    statistics = np.array([squares.sum(axis=1), squares.max(axis=1, initial=0)]).round(4)
    ranks = rankdata(statistics, "min", axis=1).max(axis=0)
    return float(np.mean(ranks >= ranks[0]))


def _permuted_scores(
    linear: np.ndarray, residuals: np.ndarray, sizes: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """Score the linear terms in each draw, of which the first is the table as it is.

    Residuals change places at equal spread. That grows as the root of the size for independent
    cases, and as the size for copies or a group's effect, so the likeliest power is taken.
    """
    spreads = (sizes / np.exp(np.log(sizes).mean())) ** np.linspace(0, 1, 11)[:, None]
    spread = spreads[np.argmin(spreads**-2 @ np.sum(residuals**2, axis=0))]
    places[0], linear = np.arange(len(sizes)), (linear * spread).astype(np.float32)
    scores, squares = [], 1e-30
    for row in (residuals / spread).astype(np.float32):
        drawn = row.take(places)
        scores.append(drawn @ linear.T)
        squares += drawn**2 @ (spread**2).astype(np.float32)
    # A rare event that moves from a small unit to a large one would swell its whole draw.
    return np.array(scores) * np.sqrt(np.take(squares, 0) / squares)[:, None]


def sums_by(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add up the columns of `values` that have the same label, a number from 0."""
    return np.array([np.bincount(labels, row) for row in values])


def gain_p_value(gains: np.ndarray, weights: np.ndarray, units: np.ndarray) -> float:
    """Test whether the rows' weighted mean gain is above 0, by a t-test over their units."""
    mean = np.average(gains, weights=weights)
    deviations = np.bincount(np.unique(units, return_inverse=True)[1], weights * (gains - mean))
    if len(deviations) < 2 or not mean > 0:
        return 1.0
    error = np.hypot.reduce(deviations) * math.sqrt(len(deviations) / (len(deviations) - 1))
    return float(stdtr(len(deviations) - 1, -mean * weights.sum() / max(error, 1e-300)))
