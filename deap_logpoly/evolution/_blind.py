"""Variation of terms that never looks at the rows, so that only selection steers a search."""

import random
from typing import Any

from deap import gp

from ..polynomial import Monomial, product
from ._guide import Guide
from ._operators import mutChangeFactor

_MOST_FIRST_TERMS = 3
_TRIES = 20
"""Constraints refuse some terms, so a refused draw is repeated."""


def genRandomTerms(guide: Guide) -> list[Any]:
    """Generate a sum of a few random terms."""
    for _ in range(_TRIES):
        terms = [_random_term(guide) for _ in range(random.randint(1, _MOST_FIRST_TERMS))]
        if guide.grammar.can_write(polynomial := guide.grammar.completed(terms)):
            return guide.nodes(polynomial)
    return guide.nodes(guide.grammar.completed([]) or polynomial)


def mutRandomTerms(individual: gp.PrimitiveTree, guide: Guide) -> tuple[gp.PrimitiveTree]:
    """Add, drop or exchange a term or, as often, do so with one factor of a term."""
    if random.random() < 0.5:
        return mutChangeFactor(individual, guide)
    parent, new = guide.polynomial(individual), _random_term(guide)
    children = [parent | {new}]
    if free := sorted(parent - guide.grammar.required):
        fewer = parent - {random.choice(free)}
        children += [fewer, fewer | {new}]
    guide.rewrite(individual, random.choice(children))
    return (individual,)


def _random_term(guide: Guide) -> Monomial:
    """Draw one terminal, or the product of two."""
    for _ in range(_TRIES):
        term = product(*random.choices(guide.terminals, k=random.randint(1, 2)))
        if guide.grammar.offers(term):
            break
    return term
