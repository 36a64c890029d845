"""The formulas that come nearest to a reference (Piironen, Paasiniemi and Vehtari, 2020).

They are fitted to its predictions in place of the target. Those have lost most of the noise, so
terms are easier to tell apart, and the coefficients inherit the reference's shrinkage.
"""

from typing import NamedTuple

import numpy as np

from ..glm import Fit, Forecast, fit_with_signs
from ..polynomial import Polynomial, Term
from ..search import Grammar
from ._sample import Sample

RIDGE = 0.1
"""The reference has done the shrinking. This only keeps the solver on its quick path."""


class Projected(NamedTuple):
    """A fit to the reference, and the deviance that it lacks of it."""

    polynomial: Polynomial
    fit: Fit
    distance: float


class Projection:
    """Chooses among the terms of one search's formulas and some `lines`.

    Parameters
    ----------
    reference, noise
        Its scores for the searched rows, and the dispersion that is the unit of a distance.
    most_rows
        Only so many of the training rows are used. They are in random order.
    """

    def __init__(
        self,
        grammar: Grammar,
        sample: Sample,
        lines: list[Term],
        reference: np.ndarray,
        noise: float,
        most_rows: int | None = None,
    ) -> None:
        self._grammar, self._sample, self._rows = grammar, sample, sample.training[:most_rows]
        own = reference[..., self._rows]
        self._family = sample.family[:most_rows].expecting(own)
        self._least_loss = self._family.negative_log_likelihood(own)
        self._scale = 2 * sample.family.weights.sum() / self._family.weights.sum() / noise
        found = [term for formula in sample.found.formulas for term in formula]
        self._terms = [term for term in dict.fromkeys([*lines, *found]) if grammar.allows(term)]
        self._columns = self._design(self._terms)[1:].astype(np.float32)
        self._nearest: dict[int, Projected] = {}
        self._tried: set[Polynomial] = set()

    def path(self, longest: int) -> list[Projected]:
        """List the nearest formula of each size, from the shortest.

        Forward selection competes with the search's own formulas, and backward elimination follows.
        """
        self._offer(self._grammar.completed([]))
        for size in range(min(self._nearest), longest):
            if size in self._nearest:
                self._add_a_term(self._nearest[size])
            self._offer(Polynomial(self._sample.found.formula(size + 1)))
        for size in range(longest, min(self._nearest) + 1, -1):
            if size in self._nearest:
                self._drop_a_term(self._nearest[size])
        return [self._nearest[size] for size in sorted(self._nearest) if size <= longest]

    def scores(self, member: Projected) -> np.ndarray:
        """Score all searched rows."""
        design = self._sample.columns.design(member.polynomial.ordered())
        return member.fit.coefficients @ design.matrix

    def _add_a_term(self, parent: Projected) -> None:
        signs, ridge = self._grammar.signs(self._terms), np.zeros(len(self._terms))
        gains, _ = self._forecast(parent).additions(self._columns, ridge, signs)
        legal = self._grammar.legal_changes(parent.polynomial.ordered(), self._terms)[0, 1:]
        if legal.any():
            best = self._terms[int(np.where(legal, gains, -1).argmax())]
            self._offer(self._grammar.completed([*parent.polynomial, best]), parent)

    def _drop_a_term(self, parent: Projected) -> None:
        terms = parent.polynomial.ordered()
        legal = self._grammar.legal_changes(terms, [])[1:, 0]
        weakest = terms[int(np.where(legal, self._forecast(parent).drops(), np.inf).argmin())]
        self._offer(self._grammar.completed(parent.polynomial - {weakest}), parent)

    def _offer(self, polynomial: Polynomial, parent: Projected | None = None) -> None:
        """Fit a formula, from its parent's coefficients, and keep it if it is its size's best."""
        if polynomial in self._tried or (polynomial and not self._grammar.can_write(polynomial)):
            return
        self._tried.add(polynomial)
        terms, start = polynomial.ordered(), None
        if parent is not None:
            known = [(), *parent.polynomial.ordered()]
            start = parent.fit.coefficients @ [[a == b for b in [(), *terms]] for a in known]
        signs = self._grammar.signs([(), *terms])
        fit = fit_with_signs(self._family, self._design(terms), _ridge(terms), signs, start)
        loss = self._family.negative_log_likelihood(fit.scores)
        member = Projected(polynomial, fit, self._scale * (loss - self._least_loss))
        if member.distance <= self._nearest.get(len(terms), member).distance:
            self._nearest[len(terms)] = member

    def _forecast(self, member: Projected) -> Forecast:
        terms, fit = member.polynomial.ordered(), member.fit
        design, ridge = self._design(terms), np.zeros(1 + len(terms))
        return self._family.forecast(design, fit.coefficients, fit.scores, ridge)

    def _design(self, terms: list[Term]) -> np.ndarray:
        return self._sample.columns.design(terms).matrix.take(self._rows, axis=1)


def _ridge(terms: list[Term]) -> np.ndarray:
    return np.array([0.0] + [RIDGE] * len(terms))
