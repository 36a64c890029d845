"""Ranking the terms that a polynomial could gain, lose or exchange."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..glm import screen_products, single_threaded
from ..polynomial import Polynomial, Term, product
from ._fitting import Candidate, Fitter
from ._grammar import Grammar

_SHORTLIST = 64
"""How many screened candidates get the exact score test."""
_PAIRING_INPUTS = 8
_PAIR_SCREEN_WORK = 5 * 10**9
"""Bounds variables x variables x rows in the one screen of all pairs, to about a second."""
_KEPT = 24
"""How many moves of each kind are worth remembering."""
_MOST_CACHED = 512


class Moves(NamedTuple):
    """Single changes to a polynomial, the most promising first."""

    additions: list[Term]
    drops: list[Term]
    swaps: list[tuple[Term, Term]]


class MoveRanker:
    """Its advice depends only on the polynomial, so runs repeat whatever has been cached."""

    def __init__(self, fitter: Fitter, grammar: Grammar) -> None:
        self._fitter, self._grammar = fitter, grammar
        self._moves: dict[Polynomial, Moves] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitter, self._grammar)

    def moves(self, fit: Candidate) -> Moves:
        """Rank the moves from one fit."""
        if fit.polynomial not in self._moves:
            if len(self._moves) >= _MOST_CACHED:
                del self._moves[next(iter(self._moves))]
            with single_threaded():
                self._moves[fit.polynomial] = self._rank(fit)
        return self._moves[fit.polynomial]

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

    def _screen_alone(self, bases: list[Term]) -> np.ndarray:
        with single_threaded():
            slopes, curvatures = self._fitter.family.derivatives(self._fitter.solve([]).scores)
            return screen_products(self._columns(bases), *self._factors, slopes, curvatures)

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The variables and their squares, scaled so that products fit in single precision."""
        values = self._fitter.columns.values
        peaks = np.maximum(values.max(axis=1), -values.min(axis=1))
        factors = (values / np.where(peaks, peaks, 1)[:, None]).astype(np.float32)
        return factors, factors * factors

    def _columns(self, terms: list[Term]) -> np.ndarray:
        factors, _ = self._factors
        columns = np.ones((len(terms), factors.shape[1]), dtype=np.float32)
        for column, term in zip(columns, terms, strict=True):
            for index in term:
                column *= factors[index]
        return columns

    def _rank(self, fit: Candidate) -> Moves:
        prior, family = self._fitter.prior, self._fitter.family
        terms = fit.polynomial.ordered()
        design = self._fitter.columns.design(terms).matrix
        scores = fit.coefficients @ design
        slopes, curvatures = family.derivatives(scores)
        forecast = family.forecast(design, fit.coefficients, scores, prior.penalties(terms))
        candidates, columns = self._shortlist(fit.polynomial, slopes, curvatures)
        shares = (family.weights / family.weights.sum()).astype(np.float32)
        variances = np.maximum((columns * columns) @ shares - (columns @ shares) ** 2, 0)
        added, swapped = forecast.additions(columns, prior.penalties(candidates)[1:] * variances)

        saved = np.array([prior.cost(term) for term in terms])
        spent = np.array([prior.cost(term) for term in candidates])
        free = [row for row, term in enumerate(terms) if term not in self._grammar.required]
        swaps = _best_first((swapped + saved[:, None] - spent)[free].ravel())
        return Moves(
            [candidates[i] for i in _best_first(added - spent)],
            [terms[free[i]] for i in _best_first((saved - forecast.drops())[free])],
            [(terms[free[i // len(candidates)]], candidates[i % len(candidates)]) for i in swaps],
        )

    def _shortlist(
        self, polynomial: Polynomial, slopes: np.ndarray, curvatures: np.ndarray
    ) -> tuple[list[Term], np.ndarray]:
        """Screen the products of each variable with the terms, their parts and the constant."""
        stems = {(), *polynomial, *self._pairing_inputs}
        for term in polynomial:
            for position, index in enumerate(term):
                stems.update([(index,), term[:position] + term[position + 1 :]])
        bases = sorted(stem for stem in stems if len(stem) < self._grammar.max_degree)
        base_columns = self._columns(bases)
        scores = screen_products(base_columns, *self._factors, slopes, curvatures)
        # The screen understates gains, so only a part of the charge is set against them.
        costs = np.array([self._fitter.prior.cost((*base, -1)) for base in bases])
        scores -= costs[:, None] / 4

        found: dict[Term, tuple[int, int]] = {}
        for flat in _best_first(scores.ravel(), 6 * _SHORTLIST):
            base, index = divmod(flat, scores.shape[1])
            term = product(*bases[base], index)
            if term not in found and term not in polynomial and self._grammar.allows(term):
                found[term] = base, index
                if len(found) == _SHORTLIST:
                    break
        rows, indices = np.array(list(found.values()), dtype=int).reshape(-1, 2).T
        columns = base_columns[rows]
        columns *= self._factors[0][indices]
        return list(found), columns


def _best_first(gains: np.ndarray, count: int = _KEPT) -> list[int]:
    best = (
        np.argpartition(-gains, count)[:count] if len(gains) > 4 * count else np.arange(len(gains))
    )
    return best[np.lexsort((best, -gains[best]))][:count].tolist()
