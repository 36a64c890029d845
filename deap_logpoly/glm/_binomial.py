"""The logistic fit (Hunter, section 2.2)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ._family import LEAST_RIDGE, Family, Fit, scores_of
from ._solvers import SOLVERS, log_losses, solve

_STEPS = 20
_SETTLED = 0.01


@dataclass(frozen=True, eq=False)
class Binomial(Family):
    """Two classes, coded 0 and 1."""

    solver: str = "newton"

    def fit(self, design: np.ndarray, ridge: np.ndarray) -> Fit:
        coefficients = SOLVERS[self.solver](design, self.y, self.weights, ridge + LEAST_RIDGE)
        scores = scores_of(coefficients, design)
        return Fit(coefficients, scores, 2 * float(self.weights @ self.losses(scores)))

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return log_losses(scores, self.y)

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities = expit(scores)
        slopes = self.weights * (self.y - probabilities)
        return slopes, self.weights * probabilities * expit(-scores)

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Follow unpenalised Newton steps, which shrink fast where a maximum exists.

        Under separation they settle on a direction that moves some rows towards their class, and
        none away from it.
        """
        signs = 2 * self.y - 1
        # A wild row moves far at the least step, and must not make the others look still.
        reach = np.maximum(abs(design).max(axis=0) / 100, 1)
        for _ in range(_STEPS):
            if (signs * scores > 0).all():
                return np.ones(len(design), dtype=bool)
            hessian, gradient = (
                self.information(design, scores),
                design @ self.derivatives(scores)[0],
            )
            step = solve(hessian + 1e-14 * hessian.trace() * np.eye(len(design)), gradient)
            change = step @ design
            gains = signs * change / reach
            if abs(gains).max() < _SETTLED:
                break
            if gains.min() > -1e-6 * gains.max():
                return np.r_[False, abs(step[1:]) > 1e-3 * abs(step[1:]).max(initial=0)]
            loss = self.weights @ self.losses(scores)
            while self.weights @ self.losses(scores + change) > loss:
                change /= 2
            scores = scores + change
        return np.zeros(len(design), dtype=bool)
