"""Ridge regression, with a penalty that held-out rows choose."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ._family import Family
from ._solvers import quasi_newton

_MOST_FOR_NEWTON = 250
"""Newton's steps cost the cube of the number of coefficients, so L-BFGS fits any more."""
_LIMITS = {"maxiter": 1000, "ftol": 1e-8}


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
        if start.size <= _MOST_FOR_NEWTON:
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
