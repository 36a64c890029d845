"""The formulas that come nearest to a reference (Piironen, Paasiniemi and Vehtari, 2020).

They are fitted to its predictions in place of the target. Those have lost most of the noise, so
terms are easier to tell apart, and the coefficients inherit the reference's shrinkage.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..glm import Fit, fit_with_signs
from ..polynomial import Monomial, Polynomial
from ..search import Grammar, is_aliased
from ._sample import Fold

RIDGE = 0.1
"""The reference has done the shrinking. This only keeps the solver on its quick path."""
_KNOT = 0.5
"""Among formulas of one size, a knot counts as this much distance, as it reads worse."""
_COLLINEAR = 1e-8


class Projected(NamedTuple):
    """A fit to the reference, and the deviance that it lacks of it."""

    polynomial: Polynomial
    fit: Fit
    distance: float


class Projection:
    """Chooses among the terms of one search's formulas and some `others`.

    Parameters
    ----------
    reference, noise
        Its scores for all rows, and the dispersion that is the unit of a distance.
    winsorised
        Gives the form in which a term is offered.
    most_rows
        Only so many of the rows that the sample has `seen` are used. They are in random order.
    """

    def __init__(
        self,
        grammar: Grammar,
        sample: Fold,
        others: list[Monomial],
        reference: np.ndarray,
        noise: float,
        winsorised: Callable[[Monomial], Monomial],
        most_rows: int | None = None,
    ) -> None:
        self._grammar, self._sample, self._rows = grammar, sample, sample.seen[:most_rows]
        own = reference[..., self._rows]
        self._family = sample.expecting(reference, self._rows)
        self._least_loss = self._family.negative_log_likelihood(own)
        self._scale = 2 * sample.family.weights.sum() / self._family.weights.sum() / noise
        self._tamed = winsorised
        terms = list(map(winsorised, [*filter(grammar.allows, others), *sample.found.terms]))
        terms += sorted(grammar.required)
        # Under a hierarchy, any factor may come in as a term of its own.
        factors = [(index,) for term in terms for index in term if grammar.hierarchy]
        self._terms = list(dict.fromkeys([*terms, *factors]))
        self._places = {term: place for place, term in enumerate([(), *self._terms])}
        # Near the reference, the distance is a weighted sum of squares.
        curvatures = np.atleast_2d(self._family.derivatives(own)[1]).mean(axis=0)
        self._columns = sample.columns.design(self._terms).matrix.take(self._rows, axis=1)
        weighted = self._columns * (curvatures / curvatures.sum())
        self._gram, self._moments = weighted @ self._columns.T, weighted @ np.atleast_2d(own).T
        self._knots = _KNOT * np.array([sample.knots(term) for term in self._places])
        self._unit = self._scale * curvatures.sum() / 2
        self._nearest: dict[int, Projected] = {}
        self._tried: set[Polynomial] = set()

    def path(self, longest: int) -> dict[int, Projected]:
        """Give the nearest formula of each size, from the shortest.

        Forward selection competes with the search's own formulas, and backward elimination follows.
        """
        self._offer(self._grammar.completed([]))
        for size in range(min(self._nearest), longest):
            if size in self._nearest:
                self._add_a_term(self._nearest[size])
            found = map(self._tamed, self._sample.found.formula(size + 1))
            self._offer(self._grammar.completed(list(found)))
        for size in range(longest, min(self._nearest) + 1, -1):
            if size in self._nearest:
                self._drop_a_term(self._nearest[size])
        return {size: self._nearest[size] for size in sorted(self._nearest) if size <= longest}

    def scores(self, member: Projected) -> np.ndarray:
        """Score all rows."""
        design = self._sample.columns.design(member.polynomial.ordered())
        return member.fit.coefficients @ design.matrix

    def _add_a_term(self, parent: Projected) -> None:
        terms = parent.polynomial.ordered()
        own, inverse = self._inverse(terms)
        explained = self._gram[:, own] @ inverse
        slopes = (self._moments - explained @ self._moments[own])[1:]
        variances = (self._gram.diagonal() - (explained * self._gram[:, own]).sum(axis=1))[1:]
        gains = self._unit * (slopes**2).sum(axis=1) / np.maximum(variances, _COLLINEAR)
        legal = self._grammar.legal_changes(terms, self._terms)[0, 1:]
        legal &= (self._grammar.signs(self._terms) * slopes[:, 0] >= 0) & (variances > _COLLINEAR)
        if legal.any():
            best = self._terms[int(np.where(legal, gains - self._knots[1:], -np.inf).argmax())]
            self._offer(self._grammar.completed([*terms, best]), parent)

    def _drop_a_term(self, parent: Projected) -> None:
        terms = parent.polynomial.ordered()
        own, inverse = self._inverse(terms)
        losses = ((inverse @ self._moments[own]) ** 2).sum(axis=1) / inverse.diagonal()
        losses = self._unit * losses - self._knots[own]
        legal = self._grammar.legal_changes(terms, [])[1:, 0]
        weakest = terms[int(np.where(legal, losses[1:], np.inf).argmin())]
        self._offer(self._grammar.completed(parent.polynomial - {weakest}), parent)

    def _inverse(self, terms: list[Monomial]) -> tuple[list[int], np.ndarray]:
        """Give the places of the intercept and some terms, and invert their Gram matrix."""
        own = [self._places[term] for term in [(), *terms]]
        return own, np.linalg.inv(self._gram[np.ix_(own, own)] + 1e-12 * np.eye(len(own)))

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
        design = self._columns[[self._places[term] for term in [(), *terms]]]
        # The shortest formula must stand. Any other must allow a refit.
        if self._nearest and is_aliased(design[:, : len(self._sample.training)]):
            return
        ridge = np.array([0.0] + [RIDGE] * len(terms))
        fit = fit_with_signs(self._family, design, ridge, signs, start)
        loss = self._family.negative_log_likelihood(fit.scores)
        member = Projected(polynomial, fit, self._scale * (loss - self._least_loss))
        if self._cost(member) <= self._cost(self._nearest.get(len(terms), member)):
            self._nearest[len(terms)] = member

    def _cost(self, member: Projected) -> float:
        return member.distance + sum(self._knots[self._places[term]] for term in member.polynomial)
