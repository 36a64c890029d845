"""What adding, dropping or swapping a term would do to the deviance, without a refit.

These are Rao's score test and Wald's test: exact for the quadratic approximation at a fit.
"""

import numpy as np

from ._solvers import solve

COLLINEAR = 1e-5
"""The least share of a candidate that counts as new, given single-precision products."""


class Forecast:
    """The neighbourhood of one fit.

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
        root = np.sqrt(curvatures)
        scaled = design * root
        hessian = scaled @ scaled.T + np.diag(penalty)
        hessian += COLLINEAR**2 * curvatures.sum() * np.eye(len(design))
        self._covariance = solve(hessian, np.eye(len(design)))
        self._coefficients = coefficients
        self._scaled = scaled.astype(np.float32)
        self._root, self._slopes = root.astype(np.float32), slopes.astype(np.float32)

    def drops(self) -> np.ndarray:
        """Return the deviance lost by dropping each term."""
        return self._coefficients[1:] ** 2 / np.maximum(self._covariance.diagonal()[1:], 1e-300)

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
        gradients = (columns @ self._slopes).astype(float)
        columns = columns * self._root
        overlaps = (self._scaled @ columns.T).astype(float)
        explained = self._covariance @ overlaps
        whole = np.einsum("ij,ij->i", columns, columns)
        fresh = np.maximum(whole - (overlaps * explained).sum(axis=0), COLLINEAR * whole)
        fresh += penalty + 1e-30
        steps = gradients / fresh
        coefficients = (self._coefficients[:, None] - explained * steps)[1:]
        variances = np.maximum(self._covariance.diagonal()[:, None] + explained**2 / fresh, 1e-300)[
            1:
        ]
        added, lost = gradients**2 / fresh, coefficients**2 / variances
        swapped_steps = steps + explained[1:] / fresh * coefficients / variances
        swapped = np.where(signs * swapped_steps < 0, -self.drops()[:, None], added - lost)
        return np.where(signs * steps < 0, 0, added), swapped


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
    variances = np.maximum(second_moments - means**2, COLLINEAR * second_moments)
    return (gradients**2 / (totals[:, None] * (variances.astype(float) + 1e-30))).sum(axis=0)
