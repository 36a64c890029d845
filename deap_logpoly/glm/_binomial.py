"""The logistic fit (Hunter, section 2.2)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ._family import Family
from ._separation import separating_terms


@dataclass(frozen=True, eq=False)
class Binomial(Family):
    """Two classes, coded 0 and 1."""

    @cached_property
    def intercept(self) -> float:
        return math.log(self._events.sum() / self.weights.dot(1 - self.y))

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Compute each row's part of eq. 3, in a form that cannot overflow."""
        # This is logaddexp(0, scores), which NumPy computes several times more slowly.
        return np.log1p(np.exp(-np.abs(scores))) + np.maximum(scores, 0.0) - self.y * scores

    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # This is several times quicker than SciPy's logistic function. The bound avoids overflow.
        odds = np.exp(np.minimum(scores, 700.0))
        totals = 1.0 + odds
        expected = self.weights * (odds / totals)
        return self._events - expected, expected / totals

    def means(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -scores))

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return separating_terms(self, design, scores, 2 * self.y - 1)

    @cached_property
    def _events(self) -> np.ndarray:
        return self.weights * self.y
