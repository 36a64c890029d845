"""Two ways to the same maximum-likelihood coefficients (Hunter, section 2.2).

Both take a design of shape (1 + terms, rows), 0/1 classes, row weights and one ridge penalty a
coefficient. They minimise eq. 3 plus half of the penalised sum of squared coefficients.
"""

import math
import threading
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotrs
from scipy.special import expit

_CONVERGED = 1e-5
"""The deviance that a last Newton step may still gain. Its error is about the square of this."""
_NEARLY, _ROUGH_STEPS = 0.003, 25
_MAX_STEPS = 200
_LONG, FIRM_RIDGE = 1000, 0.1
"""From these rows and this ridge, the first steps are worth taking in single precision."""

_THREAD = threading.local()


def scratch(shape: tuple[int, ...]) -> np.ndarray:
    """Lend this thread's buffer. With a new array for each fit, page faults slow long fits."""
    size = math.prod(shape)
    if len(getattr(_THREAD, "buffer", ())) < size:
        _THREAD.buffer = np.empty(size)
    return _THREAD.buffer[:size].reshape(shape)


def log_losses(logits: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Compute each row's part of eq. 3 from logits, in a form that cannot overflow."""
    # This is logaddexp(0, logits), which NumPy computes several times more slowly.
    return np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0.0) - y * logits


def solve(hessian: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve by Cholesky, or by least squares where rounding has made the matrix singular."""
    _, solution, failed = dposv(hessian, right)
    return np.linalg.lstsq(hessian, right)[0] if failed else solution


def solver_of(hessian: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Factorise once, to `solve` for many right sides."""
    factor, failed = dpotrf(hessian)
    return partial(solve, hessian) if failed else lambda right: dpotrs(factor, right)[0]


def newton(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """Fit by Newton's method with step halving, always from the same start."""

    def objective(at: np.ndarray) -> float:
        return weights @ log_losses(at @ design, y) + penalty @ at**2 / 2

    coefficients = _start(design, y, weights)
    if len(y) >= _LONG and len(design) > 1 and (penalty[1:] >= FIRM_RIDGE).all():
        coefficients = _rough(design, y, weights, penalty, coefficients)
    ridge, observed = np.diag(penalty), design @ (weights * y)
    probabilities = expit(coefficients @ design if coefficients[1:].any() else coefficients[0])
    expected = weights * probabilities
    descent = observed - design @ expected - penalty * coefficients
    scaled = scratch(design.shape)
    for _ in range(_MAX_STEPS):
        np.multiply(design, np.sqrt(expected * (1 - probabilities)), out=scaled)
        step = solve(scaled.dot(scaled.T) + ridge, descent)
        if descent.dot(step) < _CONVERGED and not _creeping(design, coefficients, step):
            return coefficients + step
        while True:
            trial = coefficients + step
            probabilities = expit(trial.dot(design))
            expected = weights * probabilities
            descent = observed - design.dot(expected) - penalty * trial
            # The objective is convex: if it still falls at the end of the step, it has fallen.
            if descent.dot(step) >= 0 or not objective(trial) > objective(coefficients):
                break
            step /= 2
        coefficients = trial
    return coefficients


def bfgs(design: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Fit as published: quasi-Newton steps along the gradient of eq. 6."""
    from scipy.optimize import minimize  # Slow to import, and scoring never needs it.

    def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
        logits = at @ design
        gradient = design @ (weights * (expit(logits) - y)) + penalty * at
        return weights @ log_losses(logits, y) + penalty @ at**2 / 2, gradient

    return minimize(objective, _start(design, y, weights), jac=True, method="BFGS").x


def _rough(
    design: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """Take Newton steps in single precision, which is twice as quick, until the optimum is near."""
    rows, y, weights = (part.astype(np.float32) for part in (design, y, weights))
    scaled, ridge = np.empty_like(rows), np.diag(penalty)
    coefficients, step, gain = start, np.zeros_like(start), 0.0
    for _ in range(_ROUGH_STEPS):
        trial = coefficients + step
        probabilities = 0.5 + 0.5 * np.tanh((trial / 2).astype(np.float32) @ rows)
        expected = weights * probabilities
        descent = rows @ (weights * y - expected) - penalty * trial
        if descent.dot(step) < -gain:  # Far past the lowest point of this line.
            step, gain = step / 2, gain / 2
            continue
        np.multiply(rows, np.sqrt(expected * (1 - probabilities)), out=scaled)
        coefficients, step = trial, solve(scaled.dot(scaled.T) + ridge, descent)
        if (gain := descent.dot(step)) < _NEARLY:
            return coefficients + step
    return start


def _creeping(design: np.ndarray, coefficients: np.ndarray, step: np.ndarray) -> bool:
    """Tell whether a wild row still moves. Until it saturates, it hides what the others gain."""
    moving = abs(step @ design) > 0.5
    return bool(moving.any() and (abs(coefficients @ design[:, moving]) < 100).any())


def _start(design: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    coefficients = np.zeros(len(design))
    coefficients[0] = math.log(weights.dot(y) / weights.dot(1 - y))
    return coefficients


SOLVERS = {"newton": newton, "bfgs": bfgs}
