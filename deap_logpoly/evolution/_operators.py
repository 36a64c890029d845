"""Term-aware operators. Each takes ``guide=toolbox.guide`` and rewrites trees as sums of terms."""

import random
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from deap import gp

from ..polynomial import Polynomial, product
from ._guide import Guide

T = TypeVar("T")
Tree: TypeAlias = gp.PrimitiveTree

_MEAN_RANK = 2.0
_RESTARTS = 0.25


def genTerms(guide: Guide) -> list[Any]:
    """Generate a good start: by coin toss, a forward selection or a sum of promising inputs."""
    grow = random.choice([_from_path if guide.floats else _forward_selection, _promising_sum])
    polynomial = grow(guide) or Polynomial([(guide.inputs_by_promise[0],)])
    return guide.nodes(polynomial)


def mutAddTerm(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Add a term, drawn among those with the highest score test against the parent's fit."""
    parent = guide.polynomial(individual)
    if len(parent) < guide.grammar.max_terms and (
        terms := guide.moves(parent, individual).additions
    ):
        guide.rewrite(individual, parent | {_among_best(terms)})
    return (individual,)


def mutDropTerm(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Drop a term, drawn among those with the lowest Wald statistic."""
    parent = guide.polynomial(individual)
    if len(parent) > 1 and (terms := guide.drops(parent, individual)):
        guide.rewrite(individual, parent - {_among_best(terms)})
    return (individual,)


def mutSwapTerm(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Exchange one term for another, drawn among the pairs with the best joint forecast."""
    parent = guide.polynomial(individual)
    if swaps := guide.moves(parent, individual).swaps:
        old, new = _among_best(swaps)
        guide.rewrite(individual, parent - {old} | {new})
    return (individual,)


def mutChangeFactor(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Replace, add or remove one factor of one term, at random."""
    parent, grammar = guide.polynomial(individual), guide.grammar
    if free := sorted(parent - grammar.required):
        old = random.choice(free)
        fewer = random.sample(old, len(old) - 1)
        factor = random.choice(grammar.usable)
        options = [product(*fewer, factor), product(*old, factor), product(*fewer)]
        if options := [t for t in options if t and t not in parent and grammar.allows(t)]:
            guide.rewrite(individual, parent - {old} | {random.choice(options)})
    return (individual,)


def mutTerms(individual: Tree, guide: Guide) -> tuple[Tree]:
    """Apply one of the four term mutations. This is the default search's ``mutate``.

    With bends and in regression it sometimes takes a polynomial of the floating selection instead,
    since the first population has too few places for all of them. That also costs no fit.

    Parameters
    ----------
    individual
        A tree, which is changed in place.
    guide
        The ``guide`` of a toolbox from `make_toolbox`. All term operators take these two.

    Examples
    --------
    >>> toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere())
    >>> toolbox.register("mutate", lp.mutTerms, guide=toolbox.guide)
    >>> (child,) = toolbox.mutate(toolbox.individual())
    """
    if guide.floats and random.random() < _RESTARTS and guide.path.members:
        guide.rewrite(individual, random.choice(guide.path.members).polynomial)
        return (individual,)
    (mutation,) = random.choices(
        [mutAddTerm, mutDropTerm, mutSwapTerm, mutChangeFactor], weights=[30, 25, 35, 10]
    )
    return mutation(individual, guide)


def cxTerms(ind1: Tree, ind2: Tree, guide: Guide) -> tuple[Tree, Tree]:
    """Give both children the shared terms, and each other term to one child by coin toss."""
    first, second = guide.polynomial(ind1), guide.polynomial(ind2)
    children = set(first & second), set(first & second)
    for term in sorted(first ^ second):
        random.choice(children).add(term)
    guide.rewrite(ind1, children[0])
    guide.rewrite(ind2, children[1])
    return ind1, ind2


def _forward_selection(guide: Guide) -> Polynomial:
    """Add the most promising term a uniform number of times. All lengths share one path's fits."""
    polynomial = Polynomial(guide.grammar.required)
    for _ in range(random.randint(1, guide.grammar.max_terms) - len(polynomial)):
        longer = Polynomial(polynomial.union(guide.moves(polynomial).additions[:1]))
        if longer == polynomial or not guide.grammar.can_write(longer):
            break
        polynomial = longer
    return polynomial


def _from_path(guide: Guide) -> Polynomial:
    """Draw a length. By coin toss, take the path's polynomial of it or the best one up to it."""
    guide.count_path()
    path = guide.path.members
    if not path:
        return Polynomial()
    length = random.randint(1, len(path))
    return random.choice(
        [path[length - 1], min(path[:length], key=lambda fit: fit.criterion)]
    ).polynomial


def _promising_sum(guide: Guide) -> Polynomial:
    """Draw inputs among those that do best alone. Short sums, which fit quickly, are likelier."""
    polynomial, inputs = Polynomial(guide.grammar.required), list(guide.inputs_by_promise)
    for _ in range(int((min(guide.grammar.max_terms, len(inputs)) + 1) ** random.random())):
        inputs.remove(index := _among_best(inputs))
        longer = Polynomial(polynomial | {(index,)})
        if guide.grammar.can_write(longer):
            polynomial = longer
    return polynomial


def _among_best(ranked: Sequence[T]) -> T:
    return ranked[int(random.expovariate(1 / _MEAN_RANK)) % len(ranked)]
