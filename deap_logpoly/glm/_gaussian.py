"""The least-squares fit (Hunter, section 2.1)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ._family import LEAST_RIDGE, Family, Fit, scores_of, scratch
from ._solvers import SOLVERS, solver_of

_LEAST_VARIANCE = 1e-16
"""Past this floor an exact fit has only rounding errors left to explain."""


@dataclass(frozen=True, eq=False)
class Gaussian(Family):
    """A response with constant variance. `y` is in multiples of its standard deviation, `unit`.

    So neither the deviance nor the ridge depends on how the response was measured.
    """

    unit: float = 1.0

    @classmethod
    def of(cls, y: np.ndarray, weights: np.ndarray, solver: str = "newton") -> "Gaussian":
        """Make the family of a response in any unit."""
        peak = float(abs(y).max())
        unit = peak * math.sqrt(np.cov(y / peak, aweights=weights, ddof=0)) or 1.0
        return cls(y / unit, weights, unit, solver=solver)

    @property
    def basis(self) -> np.ndarray:
        return np.array([[self.unit]])

    @cached_property
    def intercept(self) -> float:
        return float(self.weights @ self.y / self.weights.sum())

    def fit(self, design: np.ndarray, ridge: np.ndarray, start: np.ndarray | None = None) -> Fit:
        """Solve the normal equations. That is one step of IRLS, which is exact from any start.

        The ridge is weighed against the noise of a plain fit, so an exact fit stays exact.
        """
        # Without its mean, a response far from 0 keeps its digits and its intercept is not shrunk.
        mean = self.intercept
        weighted = np.multiply(design, self.weights, out=scratch(design))
        gram, moments = weighted @ design.T, weighted @ (self.y - mean)
        noise = 0.0
        if ridge.any():
            plain = solver_of(gram + LEAST_RIDGE * np.eye(len(gram)))(moments)
            noise = self._variance(mean + plain @ design)
        gram += np.diag(noise * ridge + LEAST_RIDGE)
        if self.solver == "newton":
            coefficients = solver_of(gram)(moments)
        else:
            centred, penalty = replace(self, y=self.y - mean), noise * ridge + LEAST_RIDGE
            coefficients = SOLVERS[self.solver](centred, design, penalty, np.zeros(len(design)))
        coefficients[0] += mean
        scores = scores_of(coefficients, design)
        return Fit(coefficients, scores, self.deviance(scores))

    def deviance(self, scores: np.ndarray) -> float:
        return self.weights.sum() * math.log(self._variance(scores))

    def means(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return (self.unit * (self.y - scores)) ** 2

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precisions = self.weights / self._variance(scores)
        return precisions * (self.y - scores), precisions

    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.weights * (self.y - scores), self.weights

    def negative_log_likelihood(self, scores: np.ndarray) -> float:
        return float(self.weights @ (self.y - scores) ** 2) / 2

    def dispersion(self, scores: np.ndarray, parameters: int) -> float:
        """Give the unbiased estimate of the variance, as standard errors of least squares use."""
        rows = self.weights.sum()
        return (
            self._variance(scores) * rows / (rows - parameters) if rows > parameters else math.inf
        )

    def deviance_gain(self, forecasts: np.ndarray) -> np.ndarray:
        """Allow for the change in the variance, which a forecast holds fixed."""
        rows = self.weights.sum()
        return -rows * np.log(np.maximum(1 - forecasts / rows, _LEAST_VARIANCE))

    def _variance(self, scores: np.ndarray) -> float:
        left = self.weights @ (self.y - scores) ** 2 / self.weights.sum()
        return max(left + self.noise, _LEAST_VARIANCE)
