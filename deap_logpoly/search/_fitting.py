"""Fitting one polynomial to the search's rows, and judging the fit."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..glm import Design, Family, Fit, Gaussian, TermColumns
from ..polynomial import Polynomial, Term
from ..roc import Ranker, ROCCurve
from ..running import single_threaded
from ._prior import Prior


class Candidate(NamedTuple):
    """What one fit tells about a polynomial, whichever tree it came from.

    Attributes
    ----------
    coefficients
        For the intercept and the standardised terms, in the order of ``polynomial.ordered()``.
    performance
        The AUC, or a regression's mean squared error.
    criterion
        The penalised deviance that ranks models of one size; lower is better.
    rates
        Sensitivity and specificity at a probability of one half.
    """

    polynomial: Polynomial
    coefficients: np.ndarray
    performance: float
    criterion: float
    roc: ROCCurve | None = None
    rates: tuple[float, float] = (0.0, 0.0)


class Fitter:
    """A pure function from a polynomial to its fit. It is all that a worker needs."""

    def __init__(self, values: Any, family: Family, prior: Prior) -> None:
        self.columns = TermColumns(values, family.weights)
        self.family, self.prior = family, prior

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self.family.y == 1, self.family.weights)

    @cached_property
    def _class_shares(self) -> np.ndarray:
        classes = np.array([self.family.y, 1 - self.family.y]) * self.family.weights
        return classes / classes.sum(axis=1, keepdims=True)

    def solve(self, terms: list[Term]) -> tuple[Design, Fit]:
        """Estimate the coefficients of these terms."""
        design = self.columns.design(terms)
        return design, self.family.fit(design.matrix, self.prior.penalties(terms))

    def __call__(self, polynomial: Polynomial) -> Candidate:
        terms = polynomial.ordered()
        with single_threaded():
            _, fit = self.solve(terms)
            criterion = self.prior.criterion(terms, fit)
            if isinstance(self.family, Gaussian):
                error = self.family.squared_error(fit.scores)
                return Candidate(polynomial, fit.coefficients, error, criterion)
            roc = self._ranker.curve(fit.scores)
            hits, false_alarms = self._class_shares.dot(fit.scores >= 0).tolist()
        rates = hits, 1 - false_alarms
        return Candidate(polynomial, fit.coefficients, roc.auc, criterion, roc, rates)
