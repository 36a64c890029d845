"""Fitting one polynomial to the search's rows, and judging the fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..glm import Family, TermColumns, fit_with_signs, single_threaded
from ..model import Performance
from ..polynomial import Monomial, Polynomial
from ..terminals import TerminalValues
from ._criterion import Criterion
from ._grammar import Grammar


class Candidate(NamedTuple):
    """What the search knows of a polynomial, whichever tree it came from.

    Attributes
    ----------
    coefficients
        For the intercept and the standardised terms, in the order of ``polynomial.ordered()``.
    criterion
        The penalised deviance that ranks models of one size; lower is better.
    performance, roc, rates
        The fields of the task's `Performance`.
    """

    polynomial: Polynomial
    coefficients: np.ndarray
    deviance: float
    criterion: float
    performance: float
    roc: Any = None
    rates: tuple[float, float] = (0.0, 0.0)


class Fitter:
    """A pure function from a polynomial to its `Candidate`. It is all that a worker needs."""

    def __init__(
        self,
        values: TerminalValues,
        family: Family,
        criterion: Criterion,
        grammar: Grammar,
        scorer: Callable[[np.ndarray], Performance],
    ) -> None:
        self.values, self.columns = values, TermColumns(values, family.weights)
        self.family, self.criterion, self.grammar, self._scorer = family, criterion, grammar, scorer

    def __call__(self, polynomial: Polynomial) -> Candidate:
        terms = polynomial.ordered()
        with single_threaded():
            design, signs = self.design(terms), self.grammar.signs([(), *terms])
            fit = fit_with_signs(self.family, design, self.criterion.ridges(terms), signs)
            criterion = self.criterion.of_fit(terms, design, fit)
            return Candidate(
                polynomial, fit.coefficients, fit.deviance, criterion, *self._scorer(fit.scores)
            )

    def design(self, terms: list[Monomial]) -> np.ndarray:
        """Return the intercept and the standardised terms, with the shape (1 + terms, rows)."""
        return self.columns.design(terms).matrix
