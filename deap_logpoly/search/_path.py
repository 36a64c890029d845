"""A good polynomial of each size, by Pudil's floating forward selection."""

import math
from typing import NamedTuple

from ..polynomial import Polynomial
from ._cache import FitCache
from ._fitting import Candidate, Fitter
from ._moves import MoveRanker

_SWAPS_TRIED = 2
_CLEAR_GAIN = 1.0


class Path(NamedTuple):
    """The best fit found of each size, shortest first, and all that were fitted on the way."""

    members: list[Candidate]
    fitted: list[Polynomial]


def floating_path(fitter: Fitter, ranker: MoveRanker) -> Path:
    """Add the most promising term again and again, and revisit the earlier ones each time.

    A knot that suited a short model is seldom the best for a longer one, and a term that stood in
    for the true one becomes idle once that is found.
    """
    grammar, cache = fitter.grammar, FitCache(fitter)
    best: dict[int, Candidate] = {}
    seen: dict[Polynomial, None] = {}

    def fitted(*polynomials: Polynomial) -> list[Candidate]:
        seen.update(dict.fromkeys(polynomials))
        fits = cache.fitted(polynomials)
        return [fits[polynomial] for polynomial in polynomials]

    def gain(fit: Candidate) -> float:
        rival = best.get(len(fit.polynomial))
        return rival.criterion - fit.criterion if rival else math.inf

    (fit,) = fitted(Polynomial(grammar.required))
    while True:
        best[len(fit.polynomial)] = fit
        terms, moves = fit.polynomial, ranker.moves(fit)
        options = [terms - {old} for old in moves.drops[:1]]
        options += [terms - {old} | {new} for old, new in moves.swaps[:_SWAPS_TRIED]]
        fits = fitted(*filter(grammar.can_write, map(Polynomial, options)))
        if gains := [one for one in fits if gain(one) > _CLEAR_GAIN]:
            fit = min(gains, key=lambda one: one.criterion)
            continue
        longer = Polynomial(terms.union(moves.additions[:1]))
        if longer == terms or not grammar.can_write(longer):
            return Path([best[size] for size in sorted(best) if size], list(seen))
        (fit,) = fitted(longer)
        fit = fit if gain(fit) > 0 else best[len(longer)]
