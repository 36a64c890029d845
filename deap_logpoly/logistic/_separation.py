"""Whether some terms separate the classes, so that no finite estimate is the best."""

import numpy as np

from ._families import Binomial
from ._solvers import solve

_STEPS = 14
_SETTLED = 0.01


def diverging_terms(family: Binomial, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Index the terms whose coefficients would grow for ever without a penalty.

    Unpenalised Newton steps shrink fast where a maximum exists. Under complete or quasi-complete
    separation each one moves the separated rows by about a logit, and never the wrong way.
    """
    signs = 2 * family.y - 1
    moving = np.empty(0, dtype=int)
    for _ in range(_STEPS):
        if (signs * scores > 0).all():
            return np.arange(len(design) - 1)
        slopes, curvatures = family.derivatives(scores)
        scaled = design * np.sqrt(curvatures)
        hessian = scaled @ scaled.T
        step = solve(hessian + 1e-14 * hessian.trace() * np.eye(len(design)), design @ slopes)
        change = step @ design
        if abs(change).max() < _SETTLED:
            return np.empty(0, dtype=int)
        if (signs * change).min() > -1e-6 * abs(change).max():
            return np.flatnonzero(abs(step[1:]) > 1e-3 * abs(step[1:]).max())
        scores = scores + change
    return moving
