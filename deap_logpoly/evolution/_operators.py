"""Term-aware operators. Each takes ``guide=toolbox.guide`` and rewrites trees as sums of terms."""

import math
import random
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from deap import gp

from ..pareto import fit_of
from ..polynomial import Polynomial, product
from ..search import Move
from ._guide import Guide

Tree: TypeAlias = gp.PrimitiveTree
_MEAN_RANK = 1.5
_PRODUCT_SHARE = 0.2
_LOOK_AHEAD = 10
TEMP, JUNK, MODE, RANK, CG = 1, 1, 1, 1.0, 0.001


def genTerms(guide: Guide) -> list[Any]:
    """Generate a good start: a forward selection of random length."""
    return guide.nodes(random.choice(forward_selection(guide)))


def mutAddTerm(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Add a term, drawn among those with the highest score test against the parent's fit."""
    return _moved(individual, guide, guide.moves(guide.polynomial(individual)).additions)


def mutDropTerm(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Drop a term, drawn among those with the lowest Wald statistic."""
    return _moved(individual, guide, guide.moves(guide.polynomial(individual)).drops)


def mutSwapTerm(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Exchange one term for another, drawn among the pairs with the best joint forecast."""
    return _moved(individual, guide, guide.moves(guide.polynomial(individual)).swaps)


def mutAddProduct(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Screen a random block of products of centred variables, and add the best if it pays.

    This crosses in one step to a law such as a parity, none of whose parts has an effect. The
    parent's terms that do not pay their price are dropped at the same time.
    """
    if child := guide.with_product(guide.polynomial(individual)):
        guide.rewrite(individual, child)
    return (individual,)


def mutChangeFactor(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Replace, add or remove one factor of one term, at random."""
    parent, grammar = guide.polynomial(individual), guide.grammar
    if free := sorted(parent - grammar.required):
        old = random.choice(free)
        fewer = random.sample(old, len(old) - 1)
        factor = random.choice(guide.variables)
        options = [product(*fewer, factor), product(*old, factor), product(*fewer)]
        if options := [t for t in options if t and t not in parent and grammar.allows(t)]:
            guide.rewrite(individual, parent - {old} | {random.choice(options)})
    return (individual,)


def mutTerms(individual: Tree, guide: Guide, archive: Iterable[Any] = ()) -> tuple[Tree]:
    """Add, drop or swap a term, or sometimes add a product. This is the default ``mutate``.

    Parameters
    ----------
    individual
        A tree, which is changed in place.
    guide
        The ``guide`` of a toolbox from `make_toolbox`. All term operators take these two.
    archive
        The best individuals so far. A move is then made only if its forecast comes near the best
        criterion of its size, so that a search which has settled spends no more fits.

    Examples
    --------
    >>> toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere())
    >>> toolbox.register("mutate", lp.mutTerms, guide=toolbox.guide)
    >>> (child,) = toolbox.mutate(toolbox.individual())
    """
    if guide.exhausted():
        return (individual,)
    parent, to_beat = guide.polynomial(individual), _best_criteria(archive)
    # While no formula pays its price, a law without main effects is the only hope.
    is_stuck = bool(to_beat) and min(to_beat.values()) >= guide.shortest().criterion
    if random.random() < _PRODUCT_SHARE / (1 if is_stuck else len(parent) + 1):
        return mutAddProduct(individual, guide)
    # As in Metropolis' rule, a worse formula passes with the odds that the criterion gives it.
    tolerance = random.expovariate(1 / TEMP)
    if guide.fit(parent).criterion > to_beat.get(len(parent), math.inf) + JUNK * tolerance:
        return (individual,)
    if MODE:
        excess = lambda m: m.criterion - to_beat.get(len(m.polynomial), 1e18)
        options = sorted(
            (
                m
                for moves in guide.moves(parent)
                for m in moves
                if excess(m) < tolerance and guide._cache.is_new(m.polynomial)
            ),
            key=excess,
        )
        if not options:
            return (individual,)
        child = options[int(random.expovariate(1 / RANK)) % len(options)].polynomial
        if MODE == 2:
            fit = guide.fit(child)
            clear = max(1, CG * abs(fit.deviance))
            if fit.criterion < to_beat.get(len(child), math.inf) - clear:
                while True:
                    tries = [
                        m
                        for m in guide.moves(fit.polynomial).swaps[:2]
                        if m.criterion < fit.criterion - clear
                    ]
                    better = next(
                        (
                            f
                            for f in (guide.fit(m.polynomial) for m in tries)
                            if f.criterion < fit.criterion
                        ),
                        None,
                    )
                    if better is None:
                        break
                    fit = better
            child = fit.polynomial
        guide.rewrite(individual, child)
        return (individual,)
    kinds = [
        [m for m in moves if m.criterion < to_beat.get(len(m.polynomial), math.inf) + tolerance]
        for moves in guide.moves(parent)
    ]
    promising = [moves for moves in kinds if moves]
    return _moved(individual, guide, random.choice(promising) if promising else [])


def cxTerms(ind1: Tree, ind2: Tree, guide: Guide) -> tuple[Tree, Tree]:
    """Give both children the shared terms, and each other term to one child by coin toss."""
    first, second = guide.polynomial(ind1), guide.polynomial(ind2)
    children = set(first & second), set(first & second)
    for term in sorted(first ^ second):
        random.choice(children).add(term)
    guide.rewrite(ind1, children[0])
    guide.rewrite(ind2, children[1])
    return ind1, ind2


def forward_selection(guide: Guide) -> list[Polynomial]:
    """Add the most promising term again and again, until that has long stopped paying."""
    polynomial = guide.grammar.completed([])
    path = [polynomial] if polynomial else []
    best = guide.fit(polynomial)
    while len(polynomial) < len(best.polynomial) + max(_LOOK_AHEAD, len(best.polynomial)):
        options = guide.moves(polynomial).additions
        fits = (guide.fit(move.polynomial) for move in options if guide.can_fit(move.polynomial))
        current = guide.fit(polynomial)
        fit = next(
            (
                fit
                for fit in fits
                if fit.criterion < current.criterion + 90 and fit.deviance < current.deviance
            ),
            None,
        )
        if fit is None:
            break
        polynomial = fit.polynomial
        path.append(polynomial)
        if fit.criterion < best.criterion:
            best = fit
    return path or [Polynomial([(guide.variables[0],)])]


def _best_criteria(archive: Iterable[Any]) -> dict[int, float]:
    """Find the best criterion for each number of terms.

    With a further objective, a formula with a worse criterion may be wanted, so none is given.
    """
    best: dict[int, float] = {}
    for member in archive:
        if (fit := fit_of(member)) and len(member.fitness.evaluation) == 2:
            size = len(fit.polynomial)
            best[size] = min(fit.criterion, best.get(size, math.inf))
    return best


def _moved(individual: Tree, guide: Guide, ranked: Sequence[Move]) -> tuple[Tree]:
    """Make one of the moves. Each is about half as likely as the one before it."""
    if ranked:
        rank = int(random.expovariate(1 / _MEAN_RANK)) % len(ranked)
        guide.rewrite(individual, ranked[rank].polynomial)
    return (individual,)
