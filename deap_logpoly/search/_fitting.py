"""Fitting one polynomial to the search's rows, and judging the fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..glm import Family, TermColumns, fit_with_signs, single_threaded
from ..model import Verdict
from ..polynomial import Polynomial
from ._grammar import Grammar
from ._prior import Prior


class Candidate(NamedTuple):
    """What the search knows of a polynomial, whichever tree it came from.

    Attributes
    ----------
    coefficients
        For the intercept and the standardised terms, in the order of ``polynomial.ordered()``.
    criterion
        The penalised deviance that ranks models of one size; lower is better.
    performance, roc, rates
        The task's `Verdict`.
    """

    polynomial: Polynomial
    coefficients: np.ndarray
    criterion: float
    performance: float
    roc: Any = None
    rates: tuple[float, float] = (0.0, 0.0)


class Fitter:
    """A pure function from a polynomial to its `Candidate`. It is all that a worker needs."""

    def __init__(
        self,
        values: Any,
        family: Family,
        prior: Prior,
        grammar: Grammar,
        judge: Callable[[np.ndarray], Verdict],
    ) -> None:
        self.columns = TermColumns(values, family.weights)
        self.family, self.prior, self.grammar, self._judge = family, prior, grammar, judge

    def __call__(self, polynomial: Polynomial) -> Candidate:
        terms = polynomial.ordered()
        with single_threaded():
            design, signs = self.columns.design(terms).matrix, self.grammar.signs([(), *terms])
            fit = fit_with_signs(self.family, design, self.prior.penalties(terms), signs)
            criterion = self.prior.criterion(terms, design, fit)
            return Candidate(polynomial, fit.coefficients, criterion, *self._judge(fit.scores))
