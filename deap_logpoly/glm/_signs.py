"""Fits in which some coefficients must keep a sign."""

import numpy as np

from ._family import Family, Fit

_WORTH_FREEING = 1e-7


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
