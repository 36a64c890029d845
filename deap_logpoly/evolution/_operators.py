"""Term-aware operators. Each takes ``guide=toolbox.guide`` and rewrites trees as sums of terms."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from deap import gp

from ..pareto import fit_of, keeps_values
from ..polynomial import Polynomial, product
from ..search import ALIASED, MOST_PRODUCTS, Candidate, Move
from ._evaluation import best_criteria
from ._guide import Guide

Tree: TypeAlias = gp.PrimitiveTree
_MEAN_RANK = 1.2
_PRODUCT_SHARE = 0.4
"""The most of all mutations that draw products. A long formula, which is costly, gets fewer."""
_FURTHER_DRAWS = 3
_LAW_SHARE = 1 / 3
_LOOK_AHEAD = 8
"""How many terms past the best criterion a search goes. The reference or a user may want them."""


def genTerms(guide: Guide) -> list[Any]:
    """Generate a good start: a stepwise selection of random length, or a law that beats them all.

    That is a sum of powers, or a plain polynomial of the columns that the best selection uses.
    """
    path = forward_selection(guide)
    if (law := better_law(guide, path)) and random.random() < _LAW_SHARE:
        return guide.nodes(law)
    return guide.nodes(random.choice(path))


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
    """Screen a random block of products of centred terminals, and add the best if it pays.

    This crosses in one step to a law such as a parity, none of whose parts has an effect. The
    parent's terms that do not pay their price are dropped at the same time.
    """
    if child := guide.with_product(guide.polynomial(individual)):
        guide.rewrite(individual, child)
    return (individual,)


def mutChangeFactor(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Replace, add or remove one factor of one term, at random."""
    if child := _with_changed_factor(guide.polynomial(individual), guide):
        guide.rewrite(individual, child)
    return (individual,)


def mutExponents(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Fit a sum of products of powers of the positive columns, if that improves on the parent.

    Products are added one at a time. Their exponents are fitted as real numbers, and rounded to
    halves. Those of the parent's terms that still pay their price are kept. The tree remains sums
    and products, of terminals that include 1/x, sqrt(x) and 1/sqrt(x).

    Parameters
    ----------
    individual
        A tree, which is changed in place.
    guide
        The ``guide`` of a toolbox that was made with ``Settings(powers=True)``.

    Examples
    --------
    >>> X, y, _ = lp.datasets.make_known_law("pendulum", 200, random_state=0)
    >>> toolbox = lp.make_regression_toolbox(X, y, lp.Settings(powers=True))
    >>> toolbox.register("mutate", lp.mutExponents, guide=toolbox.guide)
    >>> (child,) = toolbox.mutate(toolbox.individual())
    >>> toolbox.model(child).terms
    ['sqrt(L/g)']
    """
    if not guide.grammar.wants_powers:
        raise ValueError("mutExponents needs a toolbox that was made with Settings(powers=True).")
    if child := guide.with_exponents(guide.polynomial(individual)):
        guide.rewrite(individual, child)
    return (individual,)


def mutTerms(individual: Tree, guide: Guide, archive: Iterable[Any] = ()) -> tuple[Tree]:
    """Add, drop or swap a term, or at times add a product or fit exponents: the default ``mutate``.

    It varies any parent, good or poor, by a move that the run has not tried. A move may begin with
    several swaps. Once the parent's ranked moves are used up, it changes factors at random. A
    child that beats the whole archive is improved further at once. A parent that was penalised,
    as by ``tools.DeltaPenalty``, loses one of its columns.

    Parameters
    ----------
    individual
        A tree, which is changed in place.
    guide
        The ``guide`` of a toolbox from `make_toolbox`. All term operators take these two.
    archive
        The best individuals so far. The moves are then ranked by how near their forecast comes to
        the best criterion of their size. Otherwise each kind of move is equally likely.

    Examples
    --------
    >>> toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere())
    >>> toolbox.register("mutate", lp.mutTerms, guide=toolbox.guide)
    >>> (child,) = toolbox.mutate(toolbox.individual())
    """
    if guide.exhausted():
        return (individual,)
    parent, to_beat = guide.polynomial(individual), best_criteria(archive)
    if _is_penalised(individual) and (terms := guide.without_a_column(parent)):
        guide.rewrite(individual, terms)
        return (individual,)
    # A fit of exponents is costly, so only a short law that leads the search gets another.
    is_law = len(parent) <= MOST_PRODUCTS and guide.grammar.powers.occur_in(parent)
    leads = is_law and guide.fit(parent).criterion <= min(to_beat.values(), default=-math.inf)
    if leads and (child := guide.with_exponents(parent)):
        guide.rewrite(individual, child)
        return (individual,)
    # While no formula beats chance, a law without main effects is the only hope.
    is_stuck = bool(to_beat) and not guide.has_signal(to_beat)
    draws_products = random.random() < _PRODUCT_SHARE / (1 if is_stuck else len(parent) + 1)
    if draws_products and (child := guide.with_product(parent)):
        guide.rewrite(individual, _followed_up(child, guide, to_beat, _FURTHER_DRAWS))
        return (individual,)

    def shortfall(move: Move) -> float:
        return move.criterion - to_beat.get(len(move.polynomial), math.inf)

    kinds = [
        [move for move in kind if guide.is_new(move.polynomial)] for kind in guide.moves(parent)
    ]
    if to_beat:
        longest = _longest_worth_trying(min(to_beat, key=to_beat.__getitem__))
        moves = [move for kind in kinds for move in kind if len(move.polynomial) <= longest]
        moves.sort(key=shortfall)
    else:
        moves = random.choice([kind for kind in kinds if kind] or [[]])
    if not moves:
        return _wandered(individual, guide)
    move = _drawn(moves)
    is_promising = move.criterion < min(to_beat.values(), default=-math.inf)
    child = _followed_up(move.polynomial, guide, to_beat) if is_promising else move.polynomial
    guide.rewrite(individual, child)
    return (individual,)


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
    """Make the swaps that pay and add a term, again and again, until that has long been idle."""
    path = [guide.shortest()]
    while len(path[-1].polynomial) < _longest_worth_trying(_best_size(path)):
        moves, before = guide.moves(path[-1].polynomial), len(path)
        # Ranking moves costs far more than a fit, so one ranking may serve for two steps.
        options = sorted(
            (move.polynomial for move in (*moves.sequences, *moves.additions)), key=len
        )
        for option in options:
            if len(option) > len(path[-1].polynomial) and guide.can_fit(option):
                fit = guide.fit(option)
                if fit.criterion < path[-1].criterion + ALIASED:
                    path.append(fit)
        if len(path) == before:
            break
    return [fit.polynomial for fit in path if fit.polynomial] or [
        Polynomial([(guide.terminals[0],)])
    ]


def _best_size(fits: list[Candidate]) -> int:
    return len(min(fits, key=lambda fit: fit.criterion).polynomial)


def better_law(guide: Guide, rivals: list[Polynomial]) -> Polynomial | None:
    """Look for a sum of powers or a plain polynomial that beats some formulas."""
    if guide.exhausted():
        return None
    best = min(rivals, key=lambda one: guide.fit(one).criterion)
    return guide.with_exponents(best) or _plain_polynomial(guide, best)


def _plain_polynomial(guide: Guide, rival: Polynomial) -> Polynomial | None:
    """If all products of a rival's columns together beat it, drop those that do not pay.

    Hinges imitate high powers so well that no single one of those would be added.
    """
    polynomial, kept, criterion = guide.all_products(rival), None, guide.fit(rival).criterion
    while polynomial and guide.can_fit(polynomial) and guide.fit(polynomial).criterion < criterion:
        kept, criterion = polynomial, guide.fit(polynomial).criterion
        polynomial = next((move.polynomial for move in guide.moves(kept).drops), None)
    return kept


def _followed_up(
    best: Polynomial, guide: Guide, to_beat: dict[int, float], draws: int = 0
) -> Polynomial:
    """Go on from a child that leads the search, which would otherwise wait a whole generation.

    It takes the best move while that pays. Hidden products come in sets, so after one of those it
    also draws more, until so many `draws` in a row have failed.
    """
    criterion = guide.criterion

    def further(parent: Polynomial) -> Iterator[Polynomial | None]:
        moves = [move for kind in guide.moves(parent) for move in kind]
        move = min(moves, key=lambda one: one.criterion, default=None)
        if move and move.criterion < criterion(parent):
            yield move.polynomial
        yield from (guide.with_product(parent) for _ in range(draws) if not guide.exhausted())

    while criterion(best) < min(to_beat.values(), default=-math.inf) and not guide.exhausted():
        better = next((one for one in further(best) if criterion(one) < criterion(best)), None)
        if better is None:
            break
        best = better
    return best


def _is_penalised(individual: Any) -> bool:
    """Tell whether an individual got plain numbers in place of its fit, as from a constraint."""
    fitness = getattr(individual, "fitness", None)
    return keeps_values(fitness) and individual.fitness.valid and not fit_of(individual)


def _longest_worth_trying(best_size: int) -> int:
    return best_size + _LOOK_AHEAD


def _with_changed_factor(parent: Polynomial, guide: Guide) -> Polynomial | None:
    grammar = guide.grammar
    if not (free := sorted(parent - grammar.required)):
        return None
    old = random.choice(free)
    fewer = random.sample(old, len(old) - 1)
    factor = random.choice(guide.terminals)
    options = [product(*fewer, factor), product(*old, factor), product(*fewer)]
    if not (options := [t for t in options if t and t not in parent and grammar.offers(t)]):
        return None
    child = grammar.completed(parent - {old} | {random.choice(options)})
    return child if grammar.can_write(child) else None


def _wandered(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Change a factor at random, and a few more while the run has tried the result."""
    polynomial = guide.polynomial(individual)
    for _ in range(5):
        polynomial = _with_changed_factor(polynomial, guide) or polynomial
        if guide.is_new(polynomial):
            break
    guide.rewrite(individual, polynomial)
    return (individual,)


def _moved(individual: Tree, guide: Guide, ranked: Sequence[Move]) -> tuple[Tree]:
    if ranked:
        guide.rewrite(individual, _drawn(ranked).polynomial)
    return (individual,)


def _drawn(ranked: Sequence[Move]) -> Move:
    """Draw one of the moves. Each is about half as likely as the one before it."""
    return ranked[int(random.expovariate(1 / _MEAN_RANK)) % len(ranked)]
