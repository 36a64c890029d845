"""The primitive set, the individual, and the tree that spells out a polynomial."""

import copy
import operator
from collections.abc import Iterable
from typing import Any

from deap import base, gp

from ..polynomial import Polynomial


class Individual(gp.PrimitiveTree):
    """A tree with a fitness. Unlike a class from ``creator``, it pickles in any process."""

    def __init__(self, content: Iterable[Any], fitness: base.Fitness | None = None) -> None:
        super().__init__(content)
        self.fitness = fitness

    def __deepcopy__(self, memo: dict[int, Any]) -> "Individual":
        if len(vars(self)) > 1 or self.fitness is None:
            return super().__deepcopy__(memo)
        # The usual case, at a fraction of the cost of copying the attribute dictionary.
        return type(self)(self, copy.deepcopy(self.fitness))


def make_pset(n_inputs: int) -> gp.PrimitiveSet:
    """Make the set of PLUS, MULT and the terminals ARG0, ARG1 and so on.

    Users' names stay out of it, because ``gp.compile`` passes names to ``eval``.
    """
    pset = gp.PrimitiveSet("polynomial", n_inputs)
    pset.addPrimitive(operator.add, 2, name="PLUS")
    pset.addPrimitive(operator.mul, 2, name="MULT")
    return pset


def tree_of(polynomial: Polynomial, pset: gp.PrimitiveSet) -> list[Any]:
    """List, in prefix order, the nodes of a sum of products that expands to `polynomial`."""
    inputs, times = pset.terminals[pset.ret], pset.mapping["MULT"]
    nodes = [pset.mapping["PLUS"]] * (len(polynomial) - 1)
    for term in polynomial.ordered():
        nodes += [times] * (len(term) - 1)
        nodes += [inputs[index] for index in term]
    return nodes
