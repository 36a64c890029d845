"""The score and Wald tests of a term that has a coefficient in each of several scores."""

import math
from functools import cache

import numpy as np

from ._forecast import COLLINEAR, Forecast
from ._solvers import solve


class JointForecast(Forecast):
    """The neighbourhood of one fit with m scores.

    Parameters
    ----------
    design : ndarray of shape (1 + terms, rows)
    coefficients : ndarray of shape (m, 1 + terms)
    penalty : ndarray of shape (1 + terms,)
    slopes : ndarray of shape (m, rows)
    curvatures : ndarray of shape (m (m + 1) / 2, rows)
        The upper triangle of each row's matrix.
    """

    def __init__(
        self,
        design: np.ndarray,
        coefficients: np.ndarray,
        penalty: np.ndarray,
        slopes: np.ndarray,
        curvatures: np.ndarray,
    ) -> None:
        self._design, self._coefficients = design.astype(np.float32), coefficients.T
        self._slopes, self._curvatures = slopes.astype(np.float32), curvatures.astype(np.float32)
        size, shape = coefficients.size, coefficients.shape
        hessian = information(term_pairs(self._design), curvatures)
        hessian += np.diag(np.tile(penalty, len(slopes)) + COLLINEAR * hessian.diagonal() + 1e-30)
        self._covariance = solve(hessian, np.eye(size))
        self._variances = np.einsum("atbt->tab", self._covariance.reshape(*shape, *shape))

    def drops(self) -> np.ndarray:
        return _wald(self._coefficients, self._variances)[1:]

    def additions(
        self, columns: np.ndarray, penalty: np.ndarray, signs: np.ndarray | float = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        assert not np.any(signs), "Several scores have no one direction."
        m, count, size = len(self._slopes), len(columns), len(self._covariance)
        gradients = (columns @ self._slopes.T).astype(float)
        overlaps = weighted_products(self._design, self._curvatures, columns)
        overlaps = overlaps.reshape(size, m, count).transpose(2, 0, 1)
        explained = self._covariance @ overlaps
        whole = _symmetric(self._curvatures @ (columns * columns).T).transpose(2, 0, 1)
        floor = penalty + COLLINEAR * np.trace(whole, axis1=1, axis2=2) + 1e-30
        fresh = whole - overlaps.mT @ explained + floor[:, None, None] * np.eye(m)
        inverse = np.linalg.inv(fresh)
        steps = inverse @ gradients[:, :, None]
        added = (gradients * steps[:, :, 0]).sum(axis=1)
        # Indexed by candidate, then by the term that would make way, then by scores.
        shifts = explained.reshape(count, m, len(self._design), m).transpose(0, 2, 1, 3)
        coefficients = self._coefficients - (shifts @ steps[:, None])[..., 0]
        variances = self._variances + shifts @ inverse[:, None] @ shifts.mT
        return added, added - _wald(coefficients, variances).T[1:]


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


def weighted_products(left: np.ndarray, curvatures: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Sum left x curvature x right over the rows. The result has shape (m, left, m, right)."""
    weighted = curvatures.astype(left.dtype)[:, None, :] * left
    products = weighted.reshape(len(curvatures) * len(left), -1) @ right.T
    return _symmetric(products.reshape(len(curvatures), len(left), len(right))).transpose(
        0, 2, 1, 3
    )


def _symmetric(triangle: np.ndarray) -> np.ndarray:
    """Unfold the first axis, an upper triangle, into two."""
    return triangle.astype(float)[_places(len(triangle))]


@cache
def _places(count: int) -> np.ndarray:
    m = math.isqrt(2 * count)
    places = np.zeros((m, m), dtype=int)
    places[np.triu_indices(m)] = range(count)
    return np.maximum(places, places.T)


def _wald(coefficients: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return (coefficients * np.linalg.solve(variances, coefficients[..., None])[..., 0]).sum(axis=-1)
