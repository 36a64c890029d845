"""What a likelihood must offer to the search and to a model's statistics."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._forecast import Forecast

LEAST_RIDGE = 1e-9
"""Keeps singular and separated designs finite when no penalty is asked for."""


class Fit(NamedTuple):
    """Standardised coefficients, the polynomial's value in each row, and -2 ln(likelihood).

    `optimism` is what the criterion must add to the deviance, beyond the usual charges.
    """

    coefficients: np.ndarray
    scores: np.ndarray
    deviance: float
    optimism: float = 0.0


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """The likelihood of some rows. Designs have the shape (1 + terms, rows).

    A family may fit on a scale of its own. `basis` leads from there to the model's scores.
    """

    y: np.ndarray
    weights: np.ndarray

    @abstractmethod
    def fit(self, design: np.ndarray, ridge: np.ndarray) -> Fit:
        """Minimise the deviance plus `ridge` times the squared coefficients."""

    @abstractmethod
    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Return each row's loss, without its weight."""

    @abstractmethod
    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's slope (eq. 5, negated) and curvature of the log-likelihood."""

    @property
    def basis(self) -> np.ndarray:
        """The matrix of shape (a model's scores, fitted scores)."""
        return np.eye(1)

    def plain_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the `derivatives` at the fit that has no terms."""
        return self.derivatives(self.fit(np.ones((1, len(self.y))), np.zeros(1)).scores)

    def information(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return the curvature of the log-likelihood in the coefficients."""
        scaled = design * np.sqrt(self.derivatives(scores)[1])
        return scaled @ scaled.T

    def forecast(
        self, design: np.ndarray, coefficients: np.ndarray, scores: np.ndarray, ridge: np.ndarray
    ) -> Forecast:
        """Prepare to forecast what other terms would gain."""
        return Forecast(design, coefficients, ridge, *self.derivatives(scores))

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Flag the terms whose coefficients would grow for ever without a penalty."""
        return np.zeros(len(design), dtype=bool)


def scores_of(coefficients: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Multiply out. BLAS rounds the last columns differently, which breaks ties of equal rows."""
    return np.einsum("...t,tr->...r", coefficients, design)
