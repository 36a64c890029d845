"""What a likelihood must offer to the solver, to the search and to a model's statistics."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from ._score_test import ScoreTest
from ._solvers import SOLVERS, newton_steps

LEAST_RIDGE = 1e-9
"""Keeps singular and separated designs finite when no penalty is asked for."""

_BLOCK_CELLS = 100_000
_THREAD = threading.local()
_STEPS = 20
_SETTLED = 0.01


class Fit(NamedTuple):
    """Standardised coefficients, the polynomial's value in each row, and the scaled deviance.

    The deviance is -2 ln(likelihood) up to a constant, so a useless term lowers it by about a
    chi-squared variable with one degree of freedom for each score.
    """

    coefficients: np.ndarray
    scores: np.ndarray
    deviance: float


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """The likelihood of some rows. Designs have the shape (1 + terms, rows).

    A family may fit on a scale of its own. `basis` leads from there to the model's scores. Where
    `y` is a prediction, `noise` is the dispersion of the target around it. A family that estimates
    its dispersion adds that to what a fit leaves.
    """

    y: np.ndarray
    weights: np.ndarray
    solver: str = field(default="newton", kw_only=True)
    noise: float = field(default=0.0, kw_only=True)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        """Take some of the rows. The scale stays, so a fit to one part can score another."""
        return replace(self, y=self.y[rows], weights=self.weights[rows])

    @property
    @abstractmethod
    def intercept(self) -> np.ndarray | float:
        """The score, or the scores, of the fit that has no terms."""

    @abstractmethod
    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Return each row's loss, without its weight. It is proportional to the row's deviance."""

    @abstractmethod
    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's weighted residual, and the variances that `hessian_of` takes."""

    @abstractmethod
    def means(self, scores: np.ndarray) -> np.ndarray:
        """Return the `y` that the scores expect."""

    def expecting(self, scores: np.ndarray, rows: np.ndarray | slice = slice(None)) -> Self:
        """Replace the target of some rows by what their `scores` expect."""
        y = self.observed.astype(float)
        y[rows] = self.means(scores)
        return replace(self, y=y)

    def towards(self, other: Self, share: float) -> Self:
        """Move the target of the first rows by some share of the way to that of `other`."""
        y, count = self.y.copy(), len(other.y)
        y[:count] += share * (other.observed - y[:count])
        return replace(self, y=y)

    @property
    def observed(self) -> np.ndarray:
        """The target, in the shape of `means`."""
        return self.y

    def times(self, share: float) -> Self:
        """Let each row count as this share of itself."""
        return replace(self, weights=share * self.weights)

    def model_scores(self, scores: np.ndarray) -> np.ndarray:
        """Put scores on a model's scale, with the shape (a model's scores, rows)."""
        return self.basis @ np.atleast_2d(scores)

    def own_scores(self, scores: np.ndarray) -> np.ndarray:
        """Undo `model_scores`."""
        return (np.linalg.pinv(self.basis) @ scores).reshape(*np.shape(self.intercept), -1)

    def deviance(self, scores: np.ndarray) -> float:
        """Return the deviance of a `Fit` with these scores."""
        return 2 * self.negative_log_likelihood(scores)

    def negative_log_likelihood(self, scores: np.ndarray) -> float:
        """Return what the solver minimises, at a dispersion of 1 and up to a constant."""
        return float(self.weights @ self.losses(scores))

    def hessian_of(self, design: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Make the function from variances to the Hessian, in the precision of the design."""
        size = max(_BLOCK_CELLS // len(design), 256)

        def hessian(variances: np.ndarray) -> np.ndarray:
            roots, total = np.sqrt(variances, dtype=design.dtype), np.zeros((len(design),) * 2)
            # Blocks of rows keep the scaled copy in the processor's cache.
            for start in range(0, design.shape[1], size):
                block = design[:, start : start + size]
                scaled = np.multiply(block, roots[start : start + size], out=scratch(block))
                total += scaled.dot(scaled.T)
            return total

        return hessian

    def fit(self, design: np.ndarray, ridge: np.ndarray, start: np.ndarray | None = None) -> Fit:
        """Minimise the deviance plus `ridge` times the squared coefficients.

        Coefficients to `start` from save steps. Without them the result depends only on the design.
        """
        if start is None:
            start = self.null_coefficients(len(design))
        coefficients = SOLVERS[self.solver](self, design, ridge + LEAST_RIDGE, start)
        scores = scores_of(coefficients, design)
        return Fit(coefficients, scores, 2 * self.negative_log_likelihood(scores))

    def offset(self, scores: np.ndarray) -> np.ndarray:
        """Find what must be added to some scores for their intercept to fit these rows."""
        shape = (*scores.shape[:-1], 1)

        def objective(shift: np.ndarray) -> tuple[float, np.ndarray]:
            moved = scores + shift.reshape(shape)
            slopes = self.working_values(moved)[0].sum(axis=-1).ravel()
            loss = max(self.negative_log_likelihood(moved), 1e-300)
            return math.log(loss), -slopes / loss

        from scipy.optimize import minimize  # Slow to import, and scoring never needs it.

        return minimize(objective, np.zeros(shape).ravel(), jac=True, tol=1e-9).x.reshape(shape)

    def null_coefficients(self, count: int) -> np.ndarray:
        """Return `count` coefficients for each score: the `intercept`, and zeros."""
        coefficients = np.zeros((*np.shape(self.intercept), count))
        coefficients[..., 0] = self.intercept
        return coefficients

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's slope (eq. 5, negated) and curvature of the log-likelihood."""
        return self.working_values(scores)

    def working_response(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Give the target on the scale of the scores with its weights, if it has such a scale."""
        return None

    @property
    def basis(self) -> np.ndarray:
        """The matrix of shape (a model's scores, fitted scores)."""
        return np.eye(1)

    def dispersion(self, scores: np.ndarray, parameters: int) -> float:
        """Estimate the factor by which the target varies more than the family's variances say."""
        return 1.0

    def information(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return Fisher's information about the coefficients, whose inverse is their covariance."""
        hessian = self.hessian_of(design)(self.working_values(scores)[1])
        return hessian / self.dispersion(scores, len(design))

    def score_test(
        self, pool: np.ndarray, coefficients: np.ndarray, scores: np.ndarray, ridge: np.ndarray
    ) -> ScoreTest:
        """Prepare to forecast what other terms would gain."""
        return ScoreTest(pool, coefficients, ridge, *self.derivatives(scores))

    def deviance_gain(self, forecasts: np.ndarray) -> np.ndarray:
        """Turn the gains that a `score_test` forecasts into gains in deviance."""
        return forecasts

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Flag the terms whose coefficients would grow for ever without a penalty."""
        return np.zeros(len(design), dtype=bool)


def scores_of(coefficients: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Multiply out. BLAS rounds the last columns differently, which breaks ties of equal rows."""
    return np.einsum("...t,tr->...r", coefficients, design)


def scratch(like: np.ndarray) -> np.ndarray:
    """Lend this thread's buffer. With a new array for each fit, page faults slow long fits."""
    if len(getattr(_THREAD, "buffer", ())) < like.nbytes:
        _THREAD.buffer = np.empty(like.nbytes, dtype=np.uint8)
    return np.ndarray(like.shape, like.dtype, _THREAD.buffer)


def separating_terms(
    family: Family, design: np.ndarray, scores: np.ndarray, sides: np.ndarray
) -> np.ndarray:
    """Flag the terms of a direction along which the likelihood rises for ever.

    Unpenalised Newton steps shrink fast where a maximum exists. Under separation they settle on a
    direction that moves some rows towards their side, and no row any other way.

    Parameters
    ----------
    sides
        For each row, 1 if it fits best at a score of infinity, -1 at minus infinity, and else 0.
    """
    # An extreme row moves far at the least step, and must not make the others look still.
    row_sizes = np.maximum(abs(design).max(axis=0) / 100, 1)
    penalty = np.full(len(design), 1e-14 * family.weights.sum())
    steps = newton_steps(family, design, penalty, np.zeros(len(design)), scores)
    for point in islice(steps, _STEPS):
        if (sides * point.scores > 0).all():
            return np.ones(len(design), dtype=bool)
        moves = point.score_changes / row_sizes
        gains = np.where(sides == 0, -abs(moves), sides * moves)
        if abs(gains).max() < _SETTLED:
            break
        if gains.min() > -1e-6 * gains.max():
            slopes = abs(point.step[1:])
            return np.r_[False, slopes > 1e-3 * slopes.max(initial=0)]
    return np.zeros(len(design), dtype=bool)
