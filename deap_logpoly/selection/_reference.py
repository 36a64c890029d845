"""The reference: a ridge and the searches' formulas, weighed by their held-out loss.

This is stacking (Breiman, 1996). The weights are not negative and need not add up to 1. What they
lack of it is the shrinkage that selected terms need.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ..glm import Family
from ..search import Problem
from ._folds import PARTS
from ._ridge import Ridge, bends_of, lines_of, tuned_scores
from ._sample import Sample, pooled, pooled_rows

_PULL = 10.0
"""The precision of the prior, under which the ridge and the formulas each have half the weight."""
_ROUNDING = 1e-14
"""With less than this share of the loss left, a fit has only rounding errors to explain."""


class Reference:
    """The best predictions that the searches allow, in each fold and from all rows.

    Attributes
    ----------
    scores, fold_scores
        For the searched rows: from all of them, and from each fold's training rows.
    noise, fold_noise
        The dispersion that is left beside those scores. For classes it is the share of the loss.
    ridge_scores
        Each fold's ridge alone.
    lines, fold_lines, has_all_lines
        The terms of the ridges, and whether the table has no others.
    """

    def __init__(self, problem: Problem, folds: Sequence[Sample], whole: Sample) -> None:
        self._family, lines = problem.fitter.family, lines_of(problem)
        bends = bends_of(problem, lines)
        *ridges, ridge = (Ridge(problem, sample, lines, bends) for sample in (*folds, whole))
        self.lines, self.has_all_lines = ridge.lines, len(ridge.lines) == len(lines)
        self.fold_lines = [own.lines for own in ridges]
        penalty, self.ridge_scores = tuned_scores(self._family, folds, ridges)

        shortest = len(problem.grammar.completed([]))
        doublings = math.ceil(math.log2(max(problem.settings.max_terms - shortest, 1)))
        sizes = [shortest + 2**power for power in range(doublings + 1)]
        parts = [_parts(*pair, sizes) for pair in zip(folds, self.ridge_scores, strict=True)]
        held_out, base = self._family[pooled_rows(folds)], pooled(folds, [f.base for f in folds])
        self._dispersion = self._family.dispersion(whole.base, 1)
        repeats = max(1, len(folds) / PARTS)
        weights = _weights(held_out, base, pooled(folds, parts), repeats * self._dispersion)
        self.fold_scores = [
            _calibrated(fold, np.tensordot(weights, own, 1))
            for fold, own in zip(folds, parts, strict=True)
        ]
        left = share_left(held_out, pooled(folds, self.fold_scores), base)
        self.noise = self.fold_noise = self._dispersion * min(left, 1)

        # The last search has all rows and more generations, so it counts as much as all folds.
        own = _parts(whole, ridge.scores(penalty), sizes)
        own[1:] = (own[1:] + np.mean(parts, axis=0)[1:]) / 2
        self.scores = _calibrated(whole, np.tensordot(weights, own, 1))

    def give_way_to(self, scores: np.ndarray, base: np.ndarray) -> None:
        """Let one formula be the reference, as an average could only blur it."""
        self.scores, self.noise = scores, self._dispersion * share_left(self._family, scores, base)


def share_left(family: Family, scores: np.ndarray, base: np.ndarray) -> float:
    """Give the loss of some scores, as a share of that of the `base` scores."""
    loss = family.negative_log_likelihood
    return max(loss(scores) / max(loss(base), 1e-300), 0) + _ROUNDING


def _parts(sample: Sample, ridge: np.ndarray, sizes: list[int]) -> np.ndarray:
    """Give what the ridge, and the formula of each size, add to the shortest formula's scores."""
    formulas = [sample.scores(sample.found.formula(size)) for size in sizes]
    return np.array([ridge, *formulas]) - sample.base


def _weights(family: Family, base: np.ndarray, parts: np.ndarray, dispersion: float) -> np.ndarray:
    """Find the most probable weights of the held-out `parts`, whose first is the ridge.

    The loss enters by its logarithm, as where a variance is estimated. So the less is left of it,
    the less the prior counts.
    """
    count = len(parts)
    prior = np.append(0.5, np.full(count - 1, 0.5 / (count - 1)))
    precision = _PULL * np.eye(count)
    precision[1:, 1:] += _PULL
    base_loss = max(family.negative_log_likelihood(base), 1e-300)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, pull = base + np.tensordot(weights, parts, 1), precision @ (weights - prior)
        left = share_left(family, scores, base)
        slopes = np.tensordot(parts, family.working_values(scores)[0], base.ndim)
        value = base_loss / dispersion * math.log(left) + pull @ (weights - prior) / 2
        return value, pull - slopes / (dispersion * left)

    return minimize(objective, np.zeros(count), jac=True, bounds=[(0, None)] * count).x


def _calibrated(sample: Sample, changes: np.ndarray) -> np.ndarray:
    """Add changes to the shortest formula's scores, and fit the intercept again."""
    scores, family = sample.base + changes, sample.family
    own, shape = scores[..., sample.training], (*scores.shape[:-1], 1)

    def objective(shift: np.ndarray) -> tuple[float, np.ndarray]:
        moved = own + shift.reshape(shape)
        slopes = family.working_values(moved)[0].sum(axis=-1).ravel()
        loss = max(family.negative_log_likelihood(moved), 1e-300)
        return math.log(loss), -slopes / loss

    return scores + minimize(objective, np.zeros(shape).ravel(), jac=True).x.reshape(shape)
