"""Weighted least squares for a sum of products of powers, whose exponents are unknown too.

Arrays hold one term a row, and one table row a column. A term is a `base` times the powers of some
positive columns. Each row of a design has been multiplied by the roots of the weights.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv

STEPS = np.array([-1.0, -0.5, 0.5, 1.0])
"""The changes to one exponent that are tried."""
_MOST_ITERATIONS = 12
_SETTLED = 0.5
"""Exponents have settled once a step gains less than this many rows' share of the squares."""
_NEGLIGIBLE = 1e-10
"""A share of a sum of squares that cannot be told from rounding errors."""
_COLLINEAR = 1e-7
"""The least share of a further term that counts as new."""


class PowerSums:
    """One target, and the columns whose powers may explain it.

    Parameters
    ----------
    target : ndarray of shape (scores, rows)
    weights : ndarray of shape (rows,)
    logarithms : ndarray of shape (columns, rows)
    """

    def __init__(self, target: np.ndarray, weights: np.ndarray, logarithms: np.ndarray) -> None:
        self._roots, shares = np.sqrt(weights), weights / weights.sum()
        self._means = (target @ shares)[:, None]
        self._target = (target - self._means) * self._roots
        self._least_squares = _NEGLIGIBLE * float(np.vdot(self._target, self._target))
        self._logarithms = logarithms - (logarithms @ shares)[:, None]
        self._steps = np.exp(self._logarithms[:, None] * STEPS[:, None]).reshape(-1, len(weights))
        self._squared_steps = self._steps * self._steps

    def design(self, bases: np.ndarray, exponents: np.ndarray) -> np.ndarray:
        """Multiply out some terms, each at a length of 1. `exponents` is (terms, columns)."""
        logarithms = exponents @ self._logarithms
        logarithms -= logarithms.max(axis=1, keepdims=True)
        terms = np.exp(logarithms, out=logarithms) * (bases * self._roots)
        terms /= np.sqrt(np.einsum("tr,tr->t", terms, terms))[:, None] + 1e-300
        return terms

    def fitted(self, design: np.ndarray) -> np.ndarray:
        """Give the fitted values, shaped like the target."""
        return self._means + (self._target - self._fit(design)[2]) / self._roots

    def squares(self, design: np.ndarray) -> float:
        """Give the residual sum of squares."""
        return self._fit(design)[-1]

    def squares_without(self, design: np.ndarray) -> np.ndarray:
        """Give the residual sum of squares without each term."""
        inverse, coefficients, _, squares = self._fit(design)
        return squares + (coefficients**2).sum(axis=1) / inverse.diagonal()

    def squares_with(self, design: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Give the residual sum of squares with each of some further terms."""
        inverse, _, residuals, squares = self._fit(design)
        overlaps = terms @ design.T
        unexplained = 1 - (overlaps @ inverse * overlaps).sum(axis=1)
        return self._after(squares, terms @ residuals.T, unexplained, 1.0)

    def squares_with_steps(self, design: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Give the residual sum of squares with a further term, after each of the `STEPS`.

        The result has the shape (terms, columns, steps).
        """
        inverse, _, residuals, squares = self._fit(design)
        both, found = np.concatenate([design, residuals]), []
        for term in terms:
            overlaps, gradients = np.split(self._steps @ (both * term).T, [len(design)], axis=1)
            totals = self._squared_steps @ (term * term)
            unexplained = totals - (overlaps @ inverse * overlaps).sum(axis=1)
            found.append(self._after(squares, gradients, unexplained, totals))
        return np.reshape(found, (len(terms), -1, len(STEPS)))

    def forward_selection(
        self,
        design: np.ndarray,
        terms: np.ndarray,
        penalties: np.ndarray,
        deviance: Callable[[Any], np.ndarray],
    ) -> list[int]:
        """Add terms while each lowers the `deviance` of the squares by more than its penalty."""
        inverse, _, residuals, squares = self._fit(design)
        overlaps, gradients, chosen = terms @ design.T, terms @ residuals.T, list[int]()
        unexplained = terms @ terms.T - overlaps @ inverse @ overlaps.T
        while True:
            after = self._after(squares, gradients, unexplained.diagonal(), 1.0)
            best = int((deviance(after) + penalties).argmin())
            if best in chosen or not deviance(after[best]) + penalties[best] < deviance(squares):
                return chosen
            chosen.append(best)
            shares = unexplained[:, [best]] / max(unexplained[best, best], _COLLINEAR)
            gradients, squares = gradients - shares * gradients[best], after[best]
            unexplained = unexplained - shares * unexplained[best]

    def real_exponents(
        self, fixed: np.ndarray, bases: np.ndarray, exponents: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Fit the exponents as real numbers, and give the residual sum of squares too.

        These are Levenberg and Marquardt's steps, with the coefficients solved for at each
        (Kaufman, 1975). `fixed` is the design of the other terms.
        """
        moving, damping = slice(len(fixed), None), 1e-3
        design = np.concatenate([fixed, self.design(bases, exponents)])
        inverse, coefficients, residuals, squares = self._fit(design)
        for _ in range(_MOST_ITERATIONS):
            slopes = (design[moving, None] * self._logarithms).reshape(exponents.size, -1)
            own = coefficients[moving].repeat(len(self._logarithms), axis=0)
            overlaps = slopes @ design.T
            hessian = (slopes @ slopes.T - overlaps @ inverse @ overlaps.T) * (own @ own.T)
            gradient = (slopes @ residuals.T * own).sum(axis=1)
            while True:
                step = _solve(hessian, gradient, damping)
                if not step @ gradient > _SETTLED * squares / design.shape[1]:
                    return exponents, squares
                # A longer step would leave the range in which the slopes hold.
                trial = exponents + step.reshape(exponents.shape) / max(1, abs(step).max())
                design[moving] = self.design(bases, trial)
                fit = self._fit(design)
                if fit[-1] < squares:
                    break
                damping *= 10
            exponents, damping = trial, damping / 5
            inverse, coefficients, residuals, squares = fit
        return exponents, squares

    def _fit(self, design: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Give the inverse Gram matrix, the coefficients, the residuals and their squares."""
        inverse = _solve(design @ design.T, np.eye(len(design)), 0.0)
        coefficients = inverse @ (design @ self._target.T)
        residuals = self._target - coefficients.T @ design
        squares = float(np.vdot(residuals, residuals))
        return inverse, coefficients, residuals, max(squares, self._least_squares)

    def _after(
        self, squares: float, gradients: np.ndarray, unexplained: np.ndarray, totals: Any
    ) -> np.ndarray:
        """Give the squares after each new term, of whose `totals` the design leaves a part."""
        gains = (gradients**2).sum(axis=1) / np.maximum(unexplained, _COLLINEAR * totals + 1e-300)
        return np.maximum(squares - gains, self._least_squares)


def _solve(matrix: np.ndarray, right: np.ndarray, damping: float) -> np.ndarray:
    """Solve with a heavier diagonal, as terms may follow from each other."""
    diagonal = abs(matrix.diagonal())
    least = _NEGLIGIBLE * diagonal.max() + 1e-300
    return dposv(matrix + np.diag(least + damping * (least + diagonal)), right)[1]
