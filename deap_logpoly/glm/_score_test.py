"""What adding, dropping or swapping a term would do to the deviance, without a refit.

These are Rao's score test and Wald's test: exact for the quadratic approximation at a fit.
"""

import math
from functools import cache

import numpy as np

from ._solvers import solver_of

_COLLINEAR = 1e-5
"""The least share of a candidate that counts as new, given single-precision products."""


class ScoreTest:
    """The tests at a fit with one score.

    Parameters
    ----------
    design : ndarray of shape (1 + terms, rows)
    coefficients, penalty : ndarray of shape (1 + terms,)
    slopes, curvatures : ndarray of shape (rows,)
        Derivatives of the log-likelihood at the fit.
    """

    def __init__(
        self,
        design: np.ndarray,
        coefficients: np.ndarray,
        penalty: np.ndarray,
        slopes: np.ndarray,
        curvatures: np.ndarray,
    ) -> None:
        coefficients = np.atleast_2d(coefficients)
        hessian = self._weigh(design, curvatures) + np.diag(np.tile(penalty, len(coefficients)))
        self._covariance = solver_of(hessian)(np.eye(len(hessian)))
        variances = np.einsum("atbt->tab", self._covariance.reshape(2 * coefficients.shape))
        self._precisions = np.linalg.inv(variances + 1e-300 * np.eye(len(coefficients)))
        self._precisions[0] = 0  # The intercept stays, so its place stands for dropping nothing.
        self._coefficients, self._slopes = coefficients.T[:, :, None], slopes.astype(np.float32)

    def drops(self) -> np.ndarray:
        """Return the deviance lost by dropping each term."""
        return (self._coefficients.mT @ self._precisions @ self._coefficients)[1:, 0, 0]

    def additions(
        self, columns: np.ndarray, penalty: np.ndarray, signs: np.ndarray | float = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Forecast the deviance gained by candidates of shape (candidates, rows).

        A candidate gains nothing if its coefficient would not have the sign that `signs` asks for.

        Returns
        -------
        added : ndarray of shape (candidates,)
        swapped : ndarray of shape (terms, candidates)
            The gain when a candidate takes the place of a term.
        """
        count, m = len(columns), self._coefficients.shape[1]
        explained, residual = self._regressed(columns)
        # From here the axes are the candidate, the term that makes way for it, and the scores.
        explained = explained.reshape(count, m, -1, m).transpose(0, 2, 1, 3)
        ridge = (penalty + 1e-30).reshape(count, 1, 1, 1) * np.eye(m)
        # A term that is dropped leaves to the candidate what it explained of it.
        freed = explained.mT @ self._precisions
        gradients = (columns @ self._slopes.T).reshape(count, 1, m, 1) + freed @ self._coefficients
        residual = residual.reshape(count, 1, m, m) + ridge + freed @ explained
        # LAPACK would be slow on so many single numbers.
        steps = gradients / residual if m == 1 else np.linalg.solve(residual, gradients)
        gains = np.where(signs * steps[..., 0, 0].T < 0, 0, (gradients * steps).sum(axis=(2, 3)).T)
        return gains[0], gains[1:] - self.drops()[:, None]

    def _weigh(self, design: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
        """Keep the rows in single precision, and give the information about the coefficients."""
        root = np.sqrt(curvatures)
        scaled = design * root
        self._scaled, self._root = scaled.astype(np.float32), root.astype(np.float32)
        return scaled @ scaled.T + _COLLINEAR**2 * curvatures.sum() * np.eye(len(design))

    def _regressed(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Regress each candidate on the design: its coefficients, and its residual information."""
        columns = columns * self._root
        cross = (self._scaled @ columns.T).astype(float)
        explained, total = self._covariance @ cross, np.einsum("ij,ij->i", columns, columns)
        return explained.T, np.maximum(total - (cross * explained).sum(axis=0), _COLLINEAR * total)


class JointScoreTest(ScoreTest):
    """The tests at a fit with m scores, in each of which a term has a coefficient.

    The coefficients and the slopes have a row for each score. The curvatures have m (m + 1) / 2
    rows, which hold the upper triangle of a matrix for each row of the table.
    """

    def _weigh(self, design: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
        self._design, self._curvatures = design.astype(np.float32), curvatures.astype(np.float32)
        hessian = information(term_pairs(self._design), curvatures)
        return hessian + np.diag(_COLLINEAR * hessian.diagonal() + 1e-30)

    def _regressed(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cross, m = cross_information(self._design, self._curvatures, columns), len(self._slopes)
        cross = cross.reshape(-1, m, len(columns)).transpose(2, 0, 1)
        explained = self._covariance @ cross
        total = _symmetric(self._curvatures @ (columns * columns).T).transpose(2, 0, 1)
        floor = _COLLINEAR * np.trace(total, axis1=1, axis2=2)
        return explained, total - cross.mT @ explained + floor[:, None, None] * np.eye(m)


def screen_products(
    bases: np.ndarray,
    factors: np.ndarray,
    squares: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
) -> np.ndarray:
    """Score each base times each factor as if the model held nothing but an intercept.

    That understates the gain, but takes three matrix products for all of the pairs.
    `squares` is ``factors ** 2``. The result has shape (bases, factors). Derivatives of shape
    (classes, rows) give the sum over the classes.
    """
    slopes, curvatures = np.atleast_2d(slopes, curvatures)
    totals = curvatures.sum(axis=1, keepdims=True) + 1e-30

    def products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left.reshape(-1, right.shape[1]) @ right.T).reshape(len(slopes), len(bases), -1)

    weighted = bases * (curvatures / totals).astype(np.float32)[:, None]
    gradients = products(bases * slopes.astype(np.float32)[:, None], factors).astype(float)
    means, second_moments = products(weighted, factors), products(weighted * bases, squares)
    variances = np.maximum(second_moments - means**2, _COLLINEAR * second_moments)
    return (gradients**2 / (totals[:, None] * (variances.astype(float) + 1e-30))).sum(axis=0)


def term_pairs(design: np.ndarray) -> np.ndarray:
    """Multiply each row of a design by itself and by each later row."""
    pairs, start = np.empty((math.comb(len(design) + 1, 2), design.shape[1]), design.dtype), 0
    for place, row in enumerate(design):
        start += len(np.multiply(row, design[place:], out=pairs[start:][: len(design) - place]))
    return pairs


def information(pairs: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
    """Build the curvature in all coefficients, score by score, from `term_pairs`."""
    blocks = _symmetric(_symmetric((curvatures.astype(pairs.dtype) @ pairs.T).T).T)
    return blocks.transpose(0, 2, 1, 3).reshape(len(blocks) * blocks.shape[2], -1)


def cross_information(left: np.ndarray, curvatures: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Sum left x curvature x right over the rows. The result has shape (m, left, m, right)."""
    weighted = curvatures.astype(left.dtype)[:, None, :] * left
    products = weighted.reshape(len(curvatures) * len(left), -1) @ right.T
    blocks = _symmetric(products.reshape(len(curvatures), len(left), len(right)))
    return blocks.transpose(0, 2, 1, 3)


def _symmetric(triangle: np.ndarray) -> np.ndarray:
    """Unfold the first axis, an upper triangle, into two."""
    return triangle.astype(float)[_places(len(triangle))]


@cache
def _places(count: int) -> np.ndarray:
    m = math.isqrt(2 * count)
    places = np.zeros((m, m), dtype=int)
    places[np.triu_indices(m)] = range(count)
    return np.maximum(places, places.T)
