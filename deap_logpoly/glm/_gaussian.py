"""The least-squares fit (Hunter, section 2.1)."""

import math
from dataclasses import dataclass

import numpy as np

from ._family import LEAST_RIDGE, Family, Fit, scores_of
from ._solvers import scratch, solve

_CROWDING = 6
_LEAST_VARIANCE = 1e-16
"""Past this floor an exact fit has only rounding errors left to explain."""


@dataclass(frozen=True, eq=False)
class Gaussian(Family):
    """A response with constant variance. `y` is in multiples of its standard deviation, `unit`.

    So neither the deviance nor the ridge depends on how the response was measured.
    """

    unit: float = 1.0

    @classmethod
    def of(cls, y: np.ndarray, weights: np.ndarray) -> "Gaussian":
        """Make the family of a response in any unit."""
        peak = float(abs(y).max())
        unit = peak * math.sqrt(np.cov(y / peak, aweights=weights, ddof=0)) or 1.0
        return cls(y / unit, weights, unit)

    @property
    def basis(self) -> np.ndarray:
        return np.array([[self.unit]])

    def fit(self, design: np.ndarray, ridge: np.ndarray) -> Fit:
        """The ridge is weighed against the noise of a plain fit, so an exact fit stays exact."""
        weighted = np.multiply(design, self.weights, out=scratch(design.shape))
        gram, moments = weighted @ design.T, weighted @ self.y
        noise = 0.0
        if ridge.any():
            noise = self._variance(solve(gram + LEAST_RIDGE * np.eye(len(gram)), moments) @ design)
        gram += np.diag(noise * ridge + LEAST_RIDGE)
        coefficients = solve(gram, moments)
        scores = scores_of(coefficients, design)
        leverages = np.einsum(
            "tr,tr->r", np.matmul(solve(gram, np.eye(len(gram))), design, out=weighted), design
        )
        deviance = self.weights.sum() * math.log(self._variance(scores))
        return Fit(coefficients, scores, deviance, self._optimism(scores, leverages, len(design)))

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return (self.unit * (self.y - scores)) ** 2

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precisions = self.weights / self._variance(scores)
        return precisions * (self.y - scores), precisions

    def information(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Use the unbiased estimate of the variance, as standard errors of least squares do."""
        return super().information(design, scores) * max(1 - len(design) / self.weights.sum(), 0)

    def _optimism(self, scores: np.ndarray, leverages: np.ndarray, parameters: int) -> float:
        """Judge each row by the fit without it, and charge more as the parameters near the rows.

        Squared errors reward a term that lives on a few odd rows, which is wild on new ones. And an
        estimated variance rewards long fits of short tables, as Hurvich and Tsai's AICc corrects.
        """
        rows = self.weights.sum()
        left_out = self.y - (self.y - scores) / np.maximum(1 - leverages, 1e-3)
        crowding = _CROWDING * parameters * (parameters + 1) / max(rows - parameters - 1, 0.1)
        return rows * math.log(self._variance(left_out) / self._variance(scores)) + crowding

    def _variance(self, scores: np.ndarray) -> float:
        return max(self.weights @ (self.y - scores) ** 2 / self.weights.sum(), _LEAST_VARIANCE)
