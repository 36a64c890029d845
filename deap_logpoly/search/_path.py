"""A good polynomial of each size, by Pudil's floating forward selection."""

import math

from ..polynomial import Polynomial
from ._cache import FitCache
from ._fitting import Candidate
from ._grammar import Grammar
from ._moves import MoveRanker

_SWAPS_TRIED = 2
_CLEAR_GAIN = 1.0


def floating_path(cache: FitCache, ranker: MoveRanker, grammar: Grammar) -> list[Candidate]:
    """Add the most promising term again and again, and revisit the earlier ones each time.

    A knot that suited a short model is seldom the best for a longer one, and a term that stood in
    for the true one becomes idle once that is found.
    """
    best: dict[int, Candidate] = {}

    def gain(fit: Candidate) -> float:
        rival = best.get(len(fit.polynomial))
        return rival.criterion - fit.criterion if rival else math.inf

    (fit,) = cache.fitted([Polynomial(grammar.required)]).values()
    while True:
        best[len(fit.polynomial)] = fit
        terms, moves = fit.polynomial, ranker.moves(fit)
        options = [terms - {old} for old in moves.drops[:1]]
        options += [terms - {old} | {new} for old, new in moves.swaps[:_SWAPS_TRIED]]
        fits = cache.fitted(filter(grammar.can_write, map(Polynomial, options))).values()
        if gains := [one for one in fits if gain(one) > _CLEAR_GAIN]:
            fit = min(gains, key=lambda one: one.criterion)
            continue
        longer = Polynomial(terms.union(moves.additions[:1]))
        if longer == terms or not grammar.can_write(longer):
            return [best[size] for size in sorted(best) if size]
        (fit,) = cache.fitted([longer]).values()
        fit = fit if gain(fit) > 0 else best[len(longer)]
