"""Whether some terms separate the classes, so that no finite estimate is the best."""

import numpy as np

from ._families import Binomial
from ._solvers import cross_entropy, solve

_STEPS = 20
_SETTLED = 0.01


def diverging(family: Binomial, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Flag the coefficients that would grow for ever without a penalty, starting from a fit.

    Unpenalised Newton steps shrink fast where a maximum exists. Under separation they settle on
    a direction that moves some rows towards their class, and none away from it.
    """
    signs = 2 * family.y - 1
    for _ in range(_STEPS):
        if (signs * scores > 0).all():
            return np.ones(len(design), dtype=bool)
        slopes, curvatures = family.derivatives(scores)
        scaled = design * np.sqrt(curvatures)
        hessian = scaled @ scaled.T
        step = solve(hessian + 1e-14 * hessian.trace() * np.eye(len(design)), design @ slopes)
        change = step @ design
        if abs(change).max() < _SETTLED:
            break
        if (signs * change).min() > -1e-6 * abs(change).max():
            return np.r_[False, abs(step[1:]) > 1e-3 * abs(step[1:]).max(initial=0)]
        loss = cross_entropy(scores, family.y, family.weights)
        while cross_entropy(scores + change, family.y, family.weights) > loss:
            change /= 2
        scores = scores + change
    return np.zeros(len(design), dtype=bool)
