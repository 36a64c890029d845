"""The multinomial logit: one set of terms, with a coefficient for each term and class."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import helmert
from scipy.special import softmax

from ._binomial import Binomial
from ._family import LEAST_RIDGE, Family, Fit, scores_of
from ._forecast import Forecast
from ._joint_forecast import JointForecast, information, term_pairs
from ._solvers import FIRM_RIDGE, solver_of

_CONVERGED = 1e-5
_MAX_STEPS = 100
_PAIR_CELLS = 10_000_000
"""Bounds terms x terms x the rows whose pairs of terms are held in memory at once."""
_SLOW = 0.05
"""While each step cuts the remaining gain to this share, an old curvature is good enough."""


@dataclass(frozen=True, eq=False)
class Multinomial(Family):
    """Classes coded from 0. The fit has one score fewer than there are classes.

    Those scores are orthonormal contrasts, so the classes' own scores add up to zero, and the
    ridge treats all classes alike.
    """

    classes: int = 3

    @cached_property
    def basis(self) -> np.ndarray:
        return helmert(self.classes).T

    @cached_property
    def _members(self) -> np.ndarray:
        return (self.y == np.arange(self.classes)[:, None]).astype(float)

    def fit(self, design: np.ndarray, ridge: np.ndarray) -> Fit:
        """Take Newton steps with halving, always from the same start.

        The curvature costs far more than the slope. Under a firm ridge it is taken in single
        precision, and renewed only when progress is slow.
        """
        ridge, firm = ridge + LEAST_RIDGE, (ridge[1:] >= FIRM_RIDGE).all()
        coefficients = np.zeros((self.classes - 1, len(design)))
        coefficients[:, 0] = np.log(self._members @ self.weights) @ self.basis
        loss, probabilities = self._loss(coefficients, design, ridge)
        curvature = self._curvature_of(design.astype(np.float32 if firm else float))
        penalty, last_gain, solver = np.diag(np.tile(ridge, len(coefficients))), math.inf, None
        observed = self.basis.T @ ((self.weights * self._members) @ design.T)
        for _ in range(_MAX_STEPS):
            expected = self.basis.T @ ((self.weights * probabilities) @ design.T)
            descent = (observed - expected - ridge * coefficients).ravel()
            step = solver(descent) if solver and firm else None
            if step is None or descent @ step > _SLOW * last_gain:
                solver = solver_of(curvature(probabilities) + penalty)
                step = solver(descent)
            last_gain, step = descent @ step, step.reshape(coefficients.shape)
            if last_gain < _CONVERGED:
                coefficients = coefficients + step
                break
            while (trial := self._loss(coefficients + step, design, ridge))[0] > loss:
                step /= 2
            coefficients, (loss, probabilities) = coefficients + step, trial
        scores = scores_of(coefficients, design)
        return Fit(coefficients, scores, 2 * float(self.weights @ self.losses(scores)))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return each class's probability, with shape (classes, rows)."""
        return softmax(scores_of(self.basis, scores), axis=0)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return self._losses(scores)[0]

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return those of each class against the rest, with shape (classes, rows)."""
        p = self.probabilities(scores)
        return self.weights * (self._members - p), self.weights * p * (1 - p)

    def information(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self._curvature_of(design)(self.probabilities(scores))

    def forecast(
        self, design: np.ndarray, coefficients: np.ndarray, scores: np.ndarray, ridge: np.ndarray
    ) -> Forecast:
        p = self.probabilities(scores)
        slopes = self.basis.T @ (self.weights * (self._members - p))
        return JointForecast(design, coefficients, ridge, slopes, self._curvatures(p))

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Flag the terms that separate any class from the rest."""
        logits, flags = self.basis @ scores, np.zeros(len(design), dtype=bool)
        for members, own in zip(self._members, logits, strict=True):
            flags |= Binomial(members, self.weights).diverging(design, own)
        return flags

    def _losses(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = self.basis @ scores
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)
        return np.log(totals) - np.einsum("kr,kr->r", self._members, logits), odds / totals

    def _loss(
        self, coefficients: np.ndarray, design: np.ndarray, ridge: np.ndarray
    ) -> tuple[float, np.ndarray]:
        losses, probabilities = self._losses(coefficients @ design)
        return self.weights @ losses + np.sum(ridge * coefficients**2) / 2, probabilities

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(self.classes - 1)

    def _curvatures(self, probabilities: np.ndarray) -> np.ndarray:
        """Return each row's curvature for each pair of contrasts in the upper triangle."""
        (a, b), means = self._pairs, self.basis.T @ probabilities
        second_moments = (self.basis[:, a] * self.basis[:, b]).T @ probabilities
        return self.weights * (second_moments - means[a] * means[b])

    def _curvature_of(self, design: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Make the function from probabilities to the curvature in the coefficients."""
        size = max(1, _PAIR_CELLS // len(design) ** 2)
        blocks = [slice(start, start + size) for start in range(0, design.shape[1], size)]
        pairs = lru_cache(1)(lambda number: term_pairs(design[:, blocks[number]]))

        def curvature(probabilities: np.ndarray) -> np.ndarray:
            rows = self._curvatures(probabilities)
            return np.sum([information(pairs(i), rows[:, b]) for i, b in enumerate(blocks)], axis=0)

        return curvature
