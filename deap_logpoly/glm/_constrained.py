"""Fits under a constraint: coefficients that keep a sign, and a ridge that held-out rows tune."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ._family import Family, Fit
from ._solvers import quasi_newton

_WORTH_FREEING = 1e-7
_MOST_FOR_NEWTON = 250
"""Newton's steps cost the cube of the number of coefficients, so L-BFGS fits any more."""
_LIMITS = {"maxiter": 1000, "ftol": 1e-8}


def fit_with_signs(
    family: Family,
    design: np.ndarray,
    ridge: np.ndarray,
    signs: np.ndarray,
    start: np.ndarray | None = None,
) -> Fit:
    """Find the best fit with ``signs * coefficients >= 0``, by Lawson and Hanson's active set.

    A coefficient that the rows would give the wrong sign is held at exactly 0.
    """
    fit = family.fit(design, ridge, start)
    if not signs.any() or (signs * fit.coefficients >= 0).all():
        return fit

    def fitted(free: np.ndarray) -> Fit:
        part, coefficients = family.fit(design[free], ridge[free]), np.zeros(len(design))
        coefficients[free] = part.coefficients
        return part._replace(coefficients=coefficients)

    free = signs * fit.coefficients >= 0
    while (wrong := signs * (fit := fitted(free)).coefficients < 0).any():
        free &= ~wrong
    for _ in range(3 * len(design)):
        gradients = np.where(free, 0, signs * (design @ family.derivatives(fit.scores)[0]))
        if gradients.max() <= _WORTH_FREEING * family.weights.sum():
            break
        free[gradients.argmax()], feasible = True, fit.coefficients
        while (wrong := signs * (fit := fitted(free)).coefficients < 0).any():
            # Go towards the new fit until a first coefficient reaches 0, and hold that one.
            fractions = feasible[wrong] / (feasible - fit.coefficients)[wrong]
            feasible = feasible + fractions.min() * (fit.coefficients - feasible)
            free[np.flatnonzero(wrong)[fractions.argmin()]] = False
    return fit


class Ridge:
    """Fits one design under any penalty, each time from the coefficients before.

    The first rows of the design keep their `fixed` penalties. The others get the penalty, times the
    `scale`.
    """

    def __init__(self, family: Family, design: np.ndarray, fixed: np.ndarray, scale: float) -> None:
        self._family, self._design, self._fixed, self._scale = family, design, fixed, scale
        self._coefficients = family.null_coefficients(len(design))

    def fit(self, penalty: float) -> np.ndarray:
        """Give the coefficients."""
        free = np.full(len(self._design) - len(self._fixed), penalty * self._scale)
        ridge, start = np.append(self._fixed, free), self._coefficients
        if self._family.working_response() is not None:
            # Newton's steps could cross a pole, so this family's own fit takes them.
            variance = self._family.dispersion(start @ self._design, 1)
            self._coefficients = self._family.fit(
                self._design, ridge / variance, start
            ).coefficients
        elif start.size <= _MOST_FOR_NEWTON:
            # A family's own fit would weigh the ridge against the noise that so many terms leave.
            self._coefficients = Family.fit(self._family, self._design, ridge, start).coefficients
        else:
            self._coefficients = quasi_newton(
                self._family, self._design, ridge, start, "L-BFGS-B", _LIMITS
            )
        return self._coefficients


def tune_ridge(
    folds: Sequence[Ridge], penalties: Sequence[float], loss: Callable[[list[np.ndarray]], float]
) -> tuple[float, list[np.ndarray]]:
    """Weaken the penalty while the held-out `loss` of the folds' coefficients falls.

    Give the best of the falling `penalties`, and the coefficients under it.
    """
    best, least = None, math.inf
    for penalty in penalties:
        coefficients = [fold.fit(penalty) for fold in folds]
        if not (held_out := loss(coefficients)) < least and best:
            break
        best, least = (float(penalty), coefficients), held_out
    assert best
    return best
