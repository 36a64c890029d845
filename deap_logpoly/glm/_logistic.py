"""The logistic fit (Hunter, section 2.2), and the multinomial logit on one set of terms."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.linalg import helmert

from ._family import Family, scores_of, separating_terms
from ._score_test import ScoreTest, cross_information, information, term_pairs

_PAIR_CELLS = 10_000_000
"""Bounds terms x terms x the rows whose pairs of terms are held in memory at once."""
_BLOCK_CELLS = 150_000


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


@dataclass(frozen=True, eq=False)
class Multinomial(Family):
    """Classes coded from 0, or a row of their probabilities for each row.

    The fit has one score fewer than there are classes. Those scores are orthonormal contrasts, so
    the classes' own scores add up to zero, and the ridge treats all classes alike.
    """

    classes: int = 3

    @cached_property
    def basis(self) -> np.ndarray:
        return helmert(self.classes).T

    @cached_property
    def _members(self) -> np.ndarray:
        if self.y.ndim == 2:
            return np.ascontiguousarray(self.y.T)
        return (self.y == np.arange(self.classes)[:, None]).astype(float)

    @cached_property
    def _observed(self) -> np.ndarray:
        return self.basis.T @ (self.weights * self._members)

    @cached_property
    def intercept(self) -> np.ndarray:
        return np.log(self._members @ self.weights) @ self.basis

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return each class's probability, with shape (classes, rows)."""
        return _softmax(scores_of(self.basis, scores))

    def means(self, scores: np.ndarray) -> np.ndarray:
        return self.probabilities(scores).T

    @property
    def observed(self) -> np.ndarray:
        return self._members.T

    def losses(self, scores: np.ndarray) -> np.ndarray:
        logits = self.basis @ scores
        logits -= logits.max(axis=0)
        return np.log(np.exp(logits).sum(axis=0)) - np.einsum("kr,kr->r", self._members, logits)

    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the residuals of the contrasts. The probabilities stand for the variances."""
        probabilities = _softmax(self.basis @ scores)
        return self._observed - self.weights * (self.basis.T @ probabilities), probabilities

    def hessian_of(self, design: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        has_few_terms = _has_few_terms(design, len(self._pairs[0]))
        if has_few_terms and design.size * len(design) <= _PAIR_CELLS:
            pairs = term_pairs(design)
            return lambda probabilities: information(
                pairs, self._curvatures(probabilities, design.dtype)
            )

        products_per_row = len(design) * min(len(self._pairs[0]), len(design))
        size = max(_BLOCK_CELLS // products_per_row, 256)

        def hessian(probabilities: np.ndarray) -> np.ndarray:
            # Blocks of rows keep the intermediate arrays in the processor's cache.
            blocks = (slice(start, start + size) for start in range(0, design.shape[1], size))
            parts = (
                _block_information(
                    design[:, b], self._curvatures(probabilities[:, b], design.dtype, b)
                )
                for b in blocks
            )
            return reduce(np.add, parts)

        return hessian

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return those of each class against the rest, with shape (classes, rows)."""
        p = self.probabilities(scores)
        return self.weights * (self._members - p), self.weights * p * (1 - p)

    def score_test(
        self, pool: np.ndarray, coefficients: np.ndarray, scores: np.ndarray, ridge: np.ndarray
    ) -> ScoreTest:
        slopes, probabilities = self.working_values(scores)
        return ScoreTest(
            pool, coefficients, ridge, slopes, self._curvatures(probabilities, pool.dtype)
        )

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Flag the terms that separate any class from the rest."""
        logits, flags = self.basis @ scores, np.zeros(len(design), dtype=bool)
        for members, own in zip(self._members, logits, strict=True):
            flags |= Binomial(members, self.weights).diverging(design, own)
        return flags

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(self.classes - 1)

    def _curvatures(
        self, probabilities: np.ndarray, precision: np.dtype, rows: slice = slice(None)
    ) -> np.ndarray:
        """Return each row's curvature for each pair of contrasts in the upper triangle."""
        (a, b), weights = self._pairs, self.weights[rows]
        squares = (self.basis[:, a] * self.basis[:, b]).T.astype(precision)
        curvatures = squares @ (probabilities * weights).astype(precision)
        curvatures -= term_pairs(
            (self.basis.T @ probabilities * np.sqrt(weights)).astype(precision)
        )
        return curvatures


def _has_few_terms(design: np.ndarray, curvatures: int) -> bool:
    """Tell whether there are fewer pairs of terms than products of a term and a curvature."""
    return len(design) < 2 * curvatures


def _block_information(design: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
    if _has_few_terms(design, len(curvatures)):
        return information(term_pairs(design), curvatures)
    products = cross_information(design, curvatures, design)
    return products.reshape(len(products) * len(design), -1)


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Turn logits into probabilities in place. The search calls this too often for SciPy's."""
    logits -= logits.max(axis=0)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=0)
    return logits
