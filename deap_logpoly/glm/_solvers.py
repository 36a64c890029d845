"""Two ways to the same maximum-likelihood coefficients (Hunter, section 2.2).

Both take a family, a design of shape (1 + terms, rows), a ridge penalty for each row of the design,
and the coefficients to start from. They minimise the negative log-likelihood (eq. 3) plus half of
the penalised sum of squared coefficients.
"""

import math
import threading
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs
from threadpoolctl import ThreadpoolController

_MAX_STEPS = 200
_CONVERGED = 1e-5
"""The deviance that the last step may still gain. What is left after it is far smaller."""
_FIRM_RIDGE = 0.1
"""From this ridge on, the Hessian is so well conditioned that an approximation of it will do."""
_COSTLY_CELLS = 8000
"""From this size of a design, times the squared number of scores, approximating saves time."""
_FAST_PROGRESS = 0.05
"""While each step cuts the remaining gain to this share, an old Hessian is good enough."""


class Likelihood(Protocol):
    """What the solvers ask of a family."""

    def negative_log_likelihood(self, scores: np.ndarray) -> float: ...

    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

    def hessian_of(self, design: np.ndarray) -> Callable[[np.ndarray], np.ndarray]: ...


class Step(NamedTuple):
    """A point on the way to the optimum, Newton's step from it, and the deviance that it gains."""

    coefficients: np.ndarray
    scores: np.ndarray
    step: np.ndarray
    score_changes: np.ndarray
    gain: float


def irls(
    family: Likelihood, design: np.ndarray, penalty: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Fit by iteratively reweighted least squares, which is Newton's method for these families."""
    costly = design.size * (start.size // len(design)) ** 2 >= _COSTLY_CELLS
    approximate = costly and bool((penalty[1:] >= _FIRM_RIDGE).all())
    steps = newton_steps(family, design, penalty, start, start.dot(design), approximate)
    for point in islice(steps, _MAX_STEPS):
        if point.gain < _CONVERGED and not _outlier_still_moves(point):
            break
    return point.coefficients + point.step


def newton_steps(
    family: Likelihood,
    design: np.ndarray,
    penalty: np.ndarray,
    coefficients: np.ndarray,
    scores: np.ndarray,
    approximate: bool = False,
) -> Iterator[Step]:
    """Take Newton steps without end, halving each until it lowers the objective.

    With `approximate`, the Hessian is computed in single precision, and only when progress slows.
    The gradient is always exact, so the steps lead to the same optimum.
    """

    def objective(coefficients: np.ndarray, scores: np.ndarray) -> float:
        return family.negative_log_likelihood(scores) + (penalty * coefficients**2).sum() / 2

    hessian = family.hessian_of(design.astype(np.float32) if approximate else design)
    ridge = np.diag(penalty if coefficients.ndim == 1 else np.tile(penalty, len(coefficients)))
    residuals, variances = family.working_values(scores)
    descent = (residuals.dot(design.T) - penalty * coefficients).ravel()
    solver, gain = None, math.inf
    while True:
        step = solver(descent) if approximate and solver else None
        if step is None or descent.dot(step) > _FAST_PROGRESS * gain:
            matrix = hessian(variances) + ridge
            if approximate and dpotrf(matrix)[1]:  # Outliers have swamped single precision.
                approximate, hessian = False, family.hessian_of(design)
                matrix = hessian(variances) + ridge
            solver = solver_of(matrix)
            step = solver(descent)
        gain, step = descent.dot(step), step.reshape(coefficients.shape)
        changes = step.dot(design)
        yield Step(coefficients, scores, step, changes, gain)
        while True:
            trial, trial_scores = coefficients + step, scores + changes
            residuals, variances = family.working_values(trial_scores)
            descent = (residuals.dot(design.T) - penalty * trial).ravel()
            # The objective is convex: if it is not rising at the end of the step, it has fallen.
            if descent.dot(step.ravel()) >= -_CONVERGED:
                break
            if not objective(trial, trial_scores) > objective(coefficients, scores):
                break
            step, changes = step / 2, changes / 2
        coefficients, scores = trial, trial_scores


def _outlier_still_moves(point: Step) -> bool:
    """Tell whether an extreme row still moves. Until it saturates, it hides what others gain."""
    moves = abs(point.score_changes)
    return bool(moves.max() > 0.5 and (abs(point.scores[moves > 0.5]) < 100).any())


def quasi_newton(
    family: Likelihood,
    design: np.ndarray,
    penalty: np.ndarray,
    start: np.ndarray,
    method: str = "BFGS",
    options: dict[str, float] | None = None,
) -> np.ndarray:
    """Fit as published: by quasi-Newton steps along the gradient of eq. 6."""
    from scipy.optimize import minimize  # Slow to import, and scoring never needs it.

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        at = flat.reshape(start.shape)
        scores, pull = at @ design, penalty * at
        gradient = pull - family.working_values(scores)[0] @ design.T
        return family.negative_log_likelihood(scores) + (pull * at).sum() / 2, gradient.ravel()

    found = minimize(objective, start.ravel(), jac=True, method=method, options=options)
    return found.x.reshape(start.shape)


SOLVERS = {"newton": irls, "bfgs": quasi_newton}


def solver_of(hessian: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Solve for any right side: by Cholesky, or by least squares if the matrix is singular."""
    factor, failed = dpotrf(hessian)
    return lambda right: (np.linalg.lstsq(hessian, right) if failed else dpotrs(factor, right))[0]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class single_threaded:
    """Holds BLAS to one thread for as long as any thread is inside such a block.

    On matrices of this size more threads are slower, fight with other workers, and change the
    last digits of a result.
    """

    _lock = threading.Lock()
    _depth = 0
    _limits: Any = None

    def __enter__(self) -> None:
        cls = single_threaded
        with cls._lock:
            if cls._depth == 0:
                cls._limits = _blas().limit(limits=1)
            cls._depth += 1

    def __exit__(self, *exception: object) -> None:
        cls = single_threaded
        with cls._lock:
            cls._depth -= 1
            if cls._depth == 0:
                cls._limits.restore_original_limits()
