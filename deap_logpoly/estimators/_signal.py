"""The test of whether the inputs tell anything about the target."""

import math

import numpy as np
from scipy.special import stdtr
from scipy.stats import rankdata

from ..folds import PARTS
from ..search import Problem
from ..training import FEWEST_PATTERNS, autocorrelations

_GAIN_SHARE = 0.1
"""The share of the level that the formulas' gain may spend. The other test has far more power."""
_DRAWS = 1000
_MOST_CASES = 10_000
"""More cases than this take too long to permute one by one."""


def signal_p_value(problem: Problem, gain_p_value: float, seed: int) -> float:
    """Join the test of the linear terms with that of a gain, which hidden interactions show."""
    if joined(1.0, gain_p_value) < 1 / _DRAWS:  # No permutation test could give less.
        return joined(1.0, gain_p_value)
    linear = linear_p_value(*_exchangeable(problem, *_linear_terms_and_residuals(problem)), seed)
    return joined(linear, gain_p_value)


def joined(linear: float, gain: float) -> float:
    """Let the p-values of the two tests share one level."""
    return min(linear / (1 - _GAIN_SHARE), gain / _GAIN_SHARE, 1.0)


def _linear_terms_and_residuals(problem: Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Take the ranks of the plain columns, which neither outliers nor the target have shaped."""
    fitter, family = problem.fitter, problem.fitter.family
    required = problem.grammar.completed([]).ordered()
    design = fitter.design(required)
    scores = family.fit(design, problem.criterion.ridges(required)).scores
    residuals = np.atleast_2d(family.working_values(scores)[0])
    variances = family.expecting(scores).working_values(scores)[1]
    weights = variances.clip(min=1e-9 * variances.max()) if scores.ndim == 1 else family.weights
    linear = rankdata([fitter.values[index] for index in problem.forms.plainest], axis=1)
    # Only what the required terms leave of a linear term can score. Rounding clears one that they
    # span.
    slopes = np.linalg.lstsq((design * weights**0.5).T, (linear * weights**0.5).T)[0]
    return (linear - slopes.T @ design).round(6), residuals, weights


def _exchangeable(
    problem: Problem, linear: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Merge or part the rows, and number the units that may change places."""
    data, searched = problem.data, problem.data.rows[problem.rows]
    if searched.times is not None:
        # What is new on each date is independent, though the dates' residuals are not.
        dates = np.unique(searched.times, return_inverse=True)[1]
        sizes = np.bincount(dates, weights)
        means, levels = sums_by(dates, residuals) / sizes, sums_by(dates, linear * weights) / sizes
        likeness = max(autocorrelations(row)[1] for row in means)
        means, levels = (part[:, 1:] - likeness * part[:, :-1] for part in (means, levels))
        means, levels = (part - part.mean(axis=1, keepdims=True) for part in (means, levels))
        return levels, means * sizes[1:], sizes[1:], np.arange(len(sizes) - 1)
    patterns, counts = data.input_patterns(problem.rows), searched.observations.round().astype(int)
    most_levels = max(map(len, problem.forms.plainest_of.values()))
    is_coarse = patterns.max() + 1 < min(len(patterns), max(FEWEST_PATTERNS, PARTS * most_levels))
    are_cases = searched.unit == "rows" and (counts == searched.weights).all()
    if is_coarse and are_cases and counts.sum() <= _MOST_CASES:
        # Whole levels that change places would show nothing, so the merged cases are parted again.
        rows = np.repeat(np.arange(len(counts)), counts)
        residuals, weights = (residuals / counts)[:, rows], (weights / counts)[rows]
        return linear[:, rows], residuals, weights, np.arange(len(rows))
    # Rows with equal inputs may be copies or repeated measurements, so they move as one.
    rows = np.unique(patterns, return_index=True)[1]
    residuals, weights = sums_by(patterns, residuals), np.bincount(patterns, weights)
    return linear[:, rows], residuals, weights, data.units(problem.rows)[rows]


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
