"""Ranking the terms that a polynomial could gain, lose or exchange."""

import math
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from ..glm import Forecast, screen_products, single_threaded
from ..polynomial import Polynomial, Term, product
from ._bending import Knots
from ._fitting import Candidate, Fitter

_SHORTLIST = 64
"""How many screened candidates get the exact score test. Bends take half of the places."""
_SUPPORT = 15
"""The rows in which a product must be other than 0. Bends can narrow one down to a few outliers."""
_PAIRING_INPUTS = 8
_PAIR_SCREEN_WORK = 5 * 10**9
"""Bounds variables x variables x rows in the one screen of all pairs, to about a second."""
_THOROUGH_WORK = 20_000_000
_KEPT = 24
"""How many moves of each kind are worth remembering."""
_MOST_CACHED = 512
_CACHED_CELLS = 10_000_000


class Moves(NamedTuple):
    """Single changes to a polynomial, the most promising first."""

    additions: list[Term]
    drops: list[Term]
    swaps: list[tuple[Term, Term]]


class MoveRanker:
    """Its advice depends only on the polynomial, so runs repeat whatever has been cached.

    A `thorough` ranker also screens all terms up to degree 4, as far as that is cheap. An exact
    law can hold a long product none of whose parts shows by itself.
    """

    def __init__(self, fitter: Fitter, knots: Knots, thorough: bool) -> None:
        self._thorough = thorough
        self._fitter, self._grammar, self._knots = fitter, fitter.grammar, knots
        self._moves: dict[Polynomial, Moves] = {}
        self._bends: dict[int, np.ndarray] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitter, self._knots, self._thorough)

    def moves(self, fit: Candidate) -> Moves:
        """Rank the moves from one fit."""
        if fit.polynomial not in self._moves:
            if len(self._moves) >= _MOST_CACHED:
                del self._moves[next(iter(self._moves))]
            with single_threaded():
                self._moves[fit.polynomial] = self._rank(fit)
        return self._moves[fit.polynomial]

    def drops(self, fit: Candidate) -> list[Term]:
        """Rank only the drops, which takes no screen of new terms."""
        if fit.polynomial in self._moves:
            return self._moves[fit.polynomial].drops
        with single_threaded():
            return self._drops(fit.polynomial.ordered(), self._forecast(fit)[0])

    @cached_property
    def inputs_by_promise(self) -> list[int]:
        """The usable variables, by their score test against a model with no terms."""
        (scores,) = self._screen_alone([()])
        return sorted(self._grammar.usable, key=lambda index: -scores[index])

    @cached_property
    def _pairing_inputs(self) -> list[Term]:
        """The variables with the best square or product, which may have no effect by themselves."""
        inputs = self.inputs_by_promise[: max(1, _PAIR_SCREEN_WORK // self._factors[0].size)]
        best = np.concatenate(
            [
                self._screen_alone([(index,) for index in inputs[start : start + 256]]).max(axis=1)
                for start in range(0, len(inputs), 256)
            ]
        )
        return [(inputs[i],) for i in _best_first(best, _PAIRING_INPUTS)]

    @cached_property
    def _all_stems(self) -> tuple[list[Term], np.ndarray, np.ndarray]:
        """All affordable stems of two or three factors, with their columns and charges."""
        usable, stems = self._grammar.usable, list[Term]()
        for degree in range(2, min(4, self._grammar.max_degree) if self._thorough else 0):
            if math.comb(len(usable) + degree, degree) * self._factors[0].size <= _THOROUGH_WORK:
                stems += filter(self._grammar.allows, combinations_with_replacement(usable, degree))
        return stems, self._columns(stems), self._costs(stems)

    def _costs(self, stems: list[Term]) -> np.ndarray:
        return np.array([self._fitter.prior.cost(stem, further=1) for stem in stems])

    def _screen_alone(self, stems: list[Term]) -> np.ndarray:
        with single_threaded():
            derivatives = self._fitter.family.plain_derivatives()
            return screen_products(self._columns(stems), *self._factors, *derivatives)

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The variables before the bends, and their squares."""
        count = min(self._grammar.bends, default=self._grammar.usable[-1] + 1)
        factors = np.array([self._scaled(index) for index in range(count)])
        return factors, factors * factors

    def _scaled(self, index: int) -> np.ndarray:
        """Scale a variable so that products fit in single precision."""
        values = self._fitter.columns.values[index]
        return (values / (abs(values).max() or 1)).astype(np.float32)

    def _factor(self, index: int) -> np.ndarray:
        if index not in self._grammar.bends:
            return self._factors[0][index]
        if index not in self._bends:
            if len(self._bends) * len(self._fitter.family.y) > _CACHED_CELLS:
                self._bends.clear()
            self._bends[index] = self._scaled(index)
        return self._bends[index]

    def _columns(self, terms: list[Term]) -> np.ndarray:
        columns = np.empty((len(terms), len(self._fitter.family.y)), dtype=np.float32)
        for column, term in zip(columns, terms, strict=True):
            column[:] = self._factor(term[0]) if term else 1
            for index in term[1:]:
                column *= self._factor(index)
        return columns

    def _forecast(self, fit: Candidate) -> tuple[Forecast, np.ndarray]:
        terms = fit.polynomial.ordered()
        design, ridge = (
            self._fitter.columns.design(terms).matrix,
            self._fitter.prior.penalties(terms),
        )
        scores = fit.coefficients @ design
        return self._fitter.family.forecast(design, fit.coefficients, scores, ridge), scores

    def _drops(self, terms: list[Term], forecast: Forecast) -> list[Term]:
        gains = np.array([self._fitter.prior.cost(term) for term in terms]) - forecast.drops()
        free = [row for row, term in enumerate(terms) if term not in self._grammar.required]
        return [terms[free[i]] for i in _best_first(gains[free])]

    def _rank(self, fit: Candidate) -> Moves:
        prior, family, terms = self._fitter.prior, self._fitter.family, fit.polynomial.ordered()
        forecast, scores = self._forecast(fit)
        candidates = self._shortlist(fit.polynomial, family.derivatives(scores))
        columns = self._columns(candidates)
        if self._knots:
            support = (columns != 0) @ family.weights.astype(np.float32)
            kept = [
                i for i, term in enumerate(candidates) if len(term) == 1 or support[i] >= _SUPPORT
            ]
            candidates, columns = [candidates[i] for i in kept], columns[kept]
        shares = (family.weights / family.weights.sum()).astype(np.float32)
        variances = np.maximum((columns * columns) @ shares - (columns @ shares) ** 2, 0)
        ridge, signs = prior.penalties(candidates)[1:] * variances, self._grammar.signs(candidates)
        added, swapped = forecast.additions(columns, ridge, signs)

        saved = np.array([prior.cost(term) for term in terms])
        spent = np.array([prior.cost(term) for term in candidates])
        free = [row for row, term in enumerate(terms) if term not in self._grammar.required]
        swaps = _best_first((swapped + saved[:, None] - spent)[free].ravel())
        return Moves(
            [candidates[i] for i in _best_first(added - spent)],
            self._drops(terms, forecast),
            [(terms[free[i // len(candidates)]], candidates[i % len(candidates)]) for i in swaps],
        )

    def _shortlist(
        self, polynomial: Polynomial, derivatives: tuple[np.ndarray, np.ndarray]
    ) -> list[Term]:
        """Screen the products of each variable with the terms, their parts and the constant."""
        parts = {(), *polynomial, *self._pairing_inputs}
        for term in polynomial:
            for position, index in enumerate(term):
                parts.update([(index,), term[:position] + term[position + 1 :]])
        stems = sorted(stem for stem in parts if len(stem) < self._grammar.max_degree)
        columns, costs = self._columns(stems), self._costs(stems)
        places = _SHORTLIST // 2 if self._knots else _SHORTLIST
        found = self._screened(polynomial, derivatives, places, stems, columns, costs)
        if self._all_stems[0]:
            found |= self._screened(polynomial, derivatives, _SHORTLIST // 8, *self._all_stems)
        if self._knots:
            bent = self._knots.proposals(polynomial, stems, columns, costs, derivatives)
            found |= {t: None for t in bent if t not in polynomial and self._grammar.allows(t)}
        return list(found)

    def _screened(
        self,
        polynomial: Polynomial,
        derivatives: tuple[np.ndarray, np.ndarray],
        places: int,
        stems: list[Term],
        columns: np.ndarray,
        costs: np.ndarray,
    ) -> dict[Term, None]:
        # The screen understates gains, so only a part of the charge is set against them.
        scores = screen_products(columns, *self._factors, *derivatives) - costs[:, None] / 4
        found: dict[Term, None] = {}
        for flat in _best_first(scores.ravel(), 6 * _SHORTLIST):
            stem, index = divmod(flat, scores.shape[1])
            term = product(*stems[stem], index)
            if term not in polynomial and self._grammar.allows(term):
                found[term] = None
                if len(found) == places:
                    break
        return found


def _best_first(gains: np.ndarray, count: int = _KEPT) -> list[int]:
    best = (
        np.argpartition(-gains, count)[:count] if len(gains) > 4 * count else np.arange(len(gains))
    )
    return best[np.lexsort((best, -gains[best]))][:count].tolist()
