"""The primitive set, the individual, and writing trees that spell polynomials."""

import copy
import operator
from collections.abc import Callable, Iterable
from typing import Any

from deap import base, gp

from ..polynomial import Polynomial, product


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


def add_input(pset: gp.PrimitiveSet) -> None:
    """Give a primitive set one more argument."""
    name = f"ARG{len(pset.arguments)}"
    pset.arguments.append(name)
    pset.addTerminal(name, name=name)


def tree_of(polynomial: Polynomial, pset: gp.PrimitiveSet) -> list[Any]:
    """List, in prefix order, the nodes of a sum of products that expands to `polynomial`."""
    inputs, times = pset.terminals[pset.ret], pset.mapping["MULT"]
    nodes = [pset.mapping["PLUS"]] * (len(polynomial) - 1)
    for term in polynomial.ordered():
        nodes += [times] * (len(term) - 1)
        nodes += [inputs[index] for index in term]
    return nodes


def set_terms(individual: Any, terms: Iterable[Iterable[int]], pset: gp.PrimitiveSet) -> None:
    """Rewrite a tree in place as the sum of `terms`. This undoes `Polynomial.from_tree`.

    A term lists the numbers of its terminals, so ``(0, 3, 3)`` is ARG0 times the square of ARG3.
    """
    polynomial, inputs = Polynomial(product(*term) for term in terms), len(pset.terminals[pset.ret])
    if not (polynomial and all(term and term[0] >= 0 and term[-1] < inputs for term in polynomial)):
        raise ValueError(
            f"A tree needs at least one term, and each term at least one terminal from 0 to "
            f"{inputs - 1}, not {polynomial.ordered()}."
        )
    # PrimitiveTree's own slice assignment would check the arities again.
    list.__setitem__(individual, slice(None), tree_of(polynomial, pset))


def within_caps(
    *individuals: gp.PrimitiveTree,
    operator: Callable[..., tuple[gp.PrimitiveTree, ...]],
    allows: Callable[[gp.PrimitiveTree], bool],
    **keywords: Any,
) -> tuple[gp.PrimitiveTree, ...]:
    """Apply a mutation or crossover, and give any child over the caps its parent's tree back.

    Unlike ``gp.staticLimit``, this pickles and never returns one object twice.
    """
    parents = [list(individual) for individual in individuals]
    children = operator(*individuals, **keywords)
    for child, parent in zip(children, parents, strict=True):
        if not allows(child):
            child[0 : len(child)] = parent
    return children
