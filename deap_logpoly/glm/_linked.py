"""Least squares for a mean whose logarithm, inverse or square is the score.

The errors stay on the target's own scale, so a noisy target may dip below 0.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ._family import LEAST_RIDGE, Fit, scores_of
from ._gaussian import Gaussian
from ._solvers import solver_of

_NEAR_ZERO = 0.01
"""Under this share of the typical target, noise may have taken a row far on the link's scale."""
_UNSEEN = 10
"""Where the mean is near 0 the score may lie so much further out, and no ridge must mind that."""
_STEPS, _HALVINGS, _SETTLED = 30, 12, 1e-3
_FARTHEST = 30.0
"""The logarithm of the greatest mean, in the target's unit. A solver's step may go anywhere."""


@dataclass(frozen=True, eq=False)
class LinkedGaussian(Gaussian):
    """The score is this `power` of the mean, where 0 means its logarithm, in units of `spread`."""

    power: int = 0
    spread: float = 1.0

    @classmethod
    def linked(cls, y: np.ndarray, weights: np.ndarray, power: int) -> "LinkedGaussian":
        """Make the family of a response that is mostly positive."""
        plain = Gaussian.of(y, weights)
        family = cls(plain.y, weights, plain.unit, power)
        response, _ = family.working_response()
        return replace(family, spread=_UNSEEN * Gaussian.of(response, weights).unit)

    @property
    def basis(self) -> np.ndarray:
        return np.array([[self.spread * self.unit**self.power]])

    @cached_property
    def intercept(self) -> float:
        return float(self._link(max(self.weights @ self.y / self.weights.sum(), 1e-9)))

    def means(self, scores: np.ndarray) -> np.ndarray:
        if not self.power:
            return np.exp(np.minimum(self.spread * scores - math.log(self.unit), _FARTHEST))
        return np.maximum(self.spread * scores, self._least) ** (1 / self.power)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return super().losses(self.means(scores))

    def negative_log_likelihood(self, scores: np.ndarray) -> float:
        return super().negative_log_likelihood(self.means(scores))

    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = self.means(scores)
        slopes = self._slopes(means)
        return self.weights * (self.y - means) * slopes, self.weights * slopes**2

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (slopes, curvatures), variance = self.working_values(scores), self._variance(scores)
        return slopes / variance, curvatures / variance

    def working_response(self) -> tuple[np.ndarray, np.ndarray]:
        least = _NEAR_ZERO * np.average(abs(self.y), weights=self.weights)
        means = np.maximum(self.y, least)
        weights = self.weights * self._slopes(means) ** 2
        return self._link(means), np.where(self.y < least, 1e-9 * weights, weights)

    def fit(self, design: np.ndarray, ridge: np.ndarray, start: np.ndarray | None = None) -> Fit:
        """Take Gauss and Newton's steps, from the better of a start and the working response's fit.

        The ridge is weighed against the noise that is left, so an exact fit stays exact.
        """
        response, weights = self.working_response()
        weighted, rows = design * weights, self.weights.sum()
        gram = weighted @ design.T
        guess = solver_of(gram + 1e-14 * np.diag(gram.diagonal()))(weighted @ response)
        starts = [self.null_coefficients(len(design)) if start is None else start, guess]
        coefficients = min(starts, key=lambda one: self._variance(one @ design))
        for _ in range(_STEPS):
            variance = self._variance(scores := coefficients @ design)
            (residuals, curvatures), penalty = (
                self.working_values(scores),
                variance * (ridge + LEAST_RIDGE),
            )
            descent = design @ residuals - penalty * coefficients
            step = solver_of((design * curvatures) @ design.T + np.diag(penalty))(descent)
            before = rows * variance + penalty @ coefficients**2
            for trial in coefficients + step / 2.0 ** np.arange(_HALVINGS)[:, None]:
                gain = before - rows * self._variance(trial @ design) - penalty @ trial**2
                if gain > 0:
                    coefficients = trial
                    break
            if not gain > _SETTLED * variance:
                break
        scores = scores_of(coefficients, design)
        return Fit(coefficients, scores, self.deviance(scores))

    def _variance(self, scores: np.ndarray) -> float:
        return super()._variance(self.means(scores))

    def _link(self, means: np.ndarray | float) -> np.ndarray:
        scores = np.power(means, float(self.power)) if self.power else np.log(means * self.unit)
        return scores / self.spread

    def _slopes(self, means: np.ndarray) -> np.ndarray:
        """Give the change of the mean with the score. That of a root has no bound at 0."""
        if self.power > 1:
            means = np.maximum(means, _NEAR_ZERO)
        return self.spread * means ** (1 - self.power) / (self.power or 1)

    @property
    def _least(self) -> float:
        return 0.0 if self.power > 0 else math.exp(self.power * _FARTHEST)
