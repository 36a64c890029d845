"""What adding, dropping or swapping a term would do to the deviance, without a refit.

These are Rao's score test and Wald's test: exact for the quadratic approximation at a fit.
"""

import math
from functools import cache

import numpy as np

from ._solvers import solver_of

_COLLINEAR = 2e-6
"""The least share of a column that counts as new, given single-precision products."""


class ScoreTest:
    """The quadratic approximation at one fit, for any subset of a pool of columns.

    A term has a coefficient in each of the fit's m scores, and those are tested together. With one
    score, the arrays may lack their first axis.

    Parameters
    ----------
    pool : ndarray of shape (columns, rows)
        In single precision. The fit's design comes first.
    coefficients : ndarray of shape (m, 1 + terms)
    ridge : ndarray of shape (columns,)
    slopes : ndarray of shape (m, rows)
    curvatures : ndarray of shape (m (m + 1) / 2, rows)
        Derivatives of the log-likelihood at the fit: the upper triangle of each row's matrix.
    """

    def __init__(
        self,
        pool: np.ndarray,
        coefficients: np.ndarray,
        ridge: np.ndarray,
        slopes: np.ndarray,
        curvatures: np.ndarray,
    ) -> None:
        coefficients, slopes, curvatures = np.atleast_2d(coefficients, slopes, curvatures)
        self._pool, self._curvatures = pool, curvatures.astype(np.float32, copy=False)
        m, size = coefficients.shape
        total = _symmetric(self._curvatures @ (pool * pool).T).T
        floor = _COLLINEAR * np.trace(total, axis1=1, axis2=2) + 1e-30
        self._ridge = (ridge + floor)[:, None, None] * np.eye(m)
        self._total, self._cross = total + self._ridge, dict[int, np.ndarray]()
        gradients = (pool @ slopes.astype(np.float32).T).astype(float)
        gradients[:size] = 0  # The fit is an optimum, if only under constraints on its signs.
        information = self._information(list(range(size)))
        self._moments = gradients + coefficients.T.ravel() @ information

    def gains(self, held: list[int], signs: np.ndarray | float = 0) -> np.ndarray:
        """Forecast the deviance gained from the best fit of the `held` columns, the first being 0.

        The shape is (held, columns): one of the held makes way, and one of the pool comes in. The
        intercept's place stands for none. A column gains nothing if it is held already, or if its
        coefficient would not have the sign that `signs` asks for.
        """
        (count, m), size = self._moments.shape, len(held)
        cross = self._information(held)
        covariance = solver_of(cross[held].mT.reshape(size * m, -1))(np.eye(size * m))
        coefficients = covariance @ self._moments[held].ravel()
        precisions = np.linalg.inv(np.einsum("tatb->tab", covariance.reshape(size, m, size, m)))
        precisions[0] = 0
        explained = np.tensordot(covariance, cross, (1, 1)).transpose(1, 0, 2)
        residual = self._total - cross.mT @ explained
        gradients = self._moments - coefficients @ cross

        # From here the axes are the column, the term that makes way for it, and the scores. That
        # term leaves to the column what it explained of it.
        explained, own = explained.reshape(count, size, m, m), coefficients.reshape(size, m, 1)
        freed = explained.mT @ precisions
        gradients = gradients[:, None, :, None] + freed @ own
        residual = residual[:, None] + freed @ explained
        gradients[held], residual[held] = 0, np.eye(m)
        if m == 1:  # LAPACK would be slow on so many single numbers.
            steps = gradients / np.maximum(residual, self._ridge[:, None])
        else:
            steps = np.linalg.solve(residual, gradients)
        added = np.where(signs * steps[..., 0, 0].T < 0, 0, (gradients * steps).sum(axis=(2, 3)).T)
        return added - (own.mT @ precisions @ own)[:, 0]

    def _information(self, held: list[int]) -> np.ndarray:
        """Give that between each column and the `held`, with the shape (columns, held x m, m)."""
        if new := [place for place in held if place not in self._cross]:
            blocks = cross_information(self._pool[new], self._curvatures, self._pool)
            for place, block in zip(new, blocks.transpose(1, 3, 0, 2), strict=True):
                block[place] += self._ridge[place]
                self._cross[place] = block
        return np.concatenate([self._cross[place] for place in held], axis=1)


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
    blocks = _symmetric(_symmetric((curvatures.astype(pairs.dtype, copy=False) @ pairs.T).T).T)
    return blocks.transpose(0, 2, 1, 3).reshape(len(blocks) * blocks.shape[2], -1)


def cross_information(left: np.ndarray, curvatures: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Sum left x curvature x right over the rows. The result has shape (m, left, m, right)."""
    weighted = curvatures.astype(left.dtype, copy=False)[:, None, :] * left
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
