"""What differs between a logistic fit (section 2.2) and a least-squares one (section 2.1)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ._solvers import SOLVERS, cross_entropy, solve

_LEAST_RIDGE = 1e-9
"""Keeps singular and separated designs finite when no penalty is asked for."""


class Fit(NamedTuple):
    """Standardised coefficients, the polynomial's value in each row, and -2 ln(likelihood)."""

    coefficients: np.ndarray
    scores: np.ndarray
    deviance: float


@dataclass(frozen=True, eq=False)
class Binomial:
    """Two classes, coded 0 and 1."""

    y: np.ndarray
    weights: np.ndarray
    solver: str = "newton"

    def fit(self, design: np.ndarray, ridge: np.ndarray) -> Fit:
        """Maximise the penalised likelihood."""
        coefficients = SOLVERS[self.solver](design, self.y, self.weights, ridge + _LEAST_RIDGE)
        scores = _scores(coefficients, design)
        return Fit(coefficients, scores, 2 * cross_entropy(scores, self.y, self.weights))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's slope (eq. 5, negated) and curvature of the log-likelihood."""
        probabilities = expit(scores)
        slopes = self.weights * (self.y - probabilities)
        return slopes, self.weights * probabilities * expit(-scores)


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A numeric response with constant variance."""

    y: np.ndarray
    weights: np.ndarray

    def fit(self, design: np.ndarray, ridge: np.ndarray) -> Fit:
        """Minimise the penalised sum of squares."""
        weighted = design * self.weights
        coefficients = solve(weighted @ design.T + np.diag(ridge + _LEAST_RIDGE), weighted @ self.y)
        scores = _scores(coefficients, design)
        deviance = self.weights.sum() * (math.log(2 * math.pi * self._variance(scores)) + 1)
        return Fit(coefficients, scores, float(deviance))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's slope and curvature of the log-likelihood."""
        precisions = self.weights / self._variance(scores)
        return precisions * (self.y - scores), precisions

    def squared_error(self, scores: np.ndarray) -> float:
        """Return the weighted mean squared error."""
        return float(self.weights @ (self.y - scores) ** 2 / self.weights.sum())

    def _variance(self, scores: np.ndarray) -> float:
        # Past this floor an exact fit has only rounding errors left to explain.
        return max(self.squared_error(scores), 1e-16 * float(self.y.var()))


Family = Binomial | Gaussian


def _scores(coefficients: np.ndarray, design: np.ndarray) -> np.ndarray:
    # BLAS rounds the last few columns differently, which would break ties between equal rows.
    return (design * coefficients[:, None]).sum(axis=0)
