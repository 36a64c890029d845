"""Polynomials as sets of terms, and their expansion from trees (Hunter, section 2.1)."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

Monomial = tuple[int, ...]
"""The sorted indices of a term's factors: ``(0, 3, 3)`` is x1 x4^2."""

HIGHEST_DEGREE, MOST_TERMS = 20, 500
"""No model goes beyond these."""

_SUMS = frozenset({"PLUS", "add"})
_PRODUCTS = frozenset({"MULT", "mul"})
OPERATOR_NAMES = _SUMS | _PRODUCTS


class TooLargeError(ValueError):
    """A tree, or the polynomial that it expands to, is over a cap."""


class ForeignNodeError(ValueError):
    """A tree or a primitive set holds the named node, which has no place in a polynomial."""

    def __str__(self) -> str:
        return (
            f"A polynomial's tree holds PLUS, MULT and the table's inputs only, not "
            f"{self.args[0]!r}. Either add what it computes to X as a derived column, or evolve "
            "your primitives in a toolbox of your own, with roc_values as its evaluate."
        )


class Polynomial(frozenset[Monomial]):
    """An immutable set of terms, without coefficients or intercept.

    Trees that expand to the same terms give equal polynomials. A term is a sorted tuple of input
    indices, so ``Polynomial([(0, 6), (3, 3)])`` is x1 x7 + x4^2.
    """

    __slots__ = ()

    @classmethod
    def from_tree(
        cls, tree: Sequence[Any], *, max_terms: float = 10_000, max_degree: float = math.inf
    ) -> Polynomial:
        """Multiply out a ``gp.PrimitiveTree`` of sums, products and inputs.

        Raises
        ------
        ValueError
            For any other node, and as soon as a subtree passes a cap. Nothing cancels, so the
            whole would pass it too.
        """
        stack: list[set[Monomial]] = []
        for node in reversed(tree):
            name = node.name
            if name in _SUMS and node.arity == 2:
                terms = stack.pop()
                terms |= stack.pop()
            elif name in _PRODUCTS and node.arity == 2:
                terms = _multiply(stack.pop(), stack.pop(), max_terms, max_degree)
            elif node.arity or not isinstance(node.value, str):  # A function, or a constant.
                raise ForeignNodeError(name)
            else:
                terms = {_input_term(name)}
            if len(terms) > max_terms:
                raise TooLargeError(f"The tree expands to more than {max_terms} terms.")
            stack.append(terms)
        return cls(stack.pop())

    @property
    def degree(self) -> int:
        """The highest degree of any term; the paper calls it the order."""
        return max(map(len, self), default=0)

    @property
    def summed_degree(self) -> int:
        """The degrees of all terms added up: C(p) in eq. 10."""
        return sum(map(len, self))

    def ordered(self) -> list[Monomial]:
        """List the terms by degree, then by input."""
        return sorted(sorted(self), key=len)

    def distance(self, other: Polynomial) -> int:
        """Sum the degrees of the terms that are in exactly one of the two (eq. 10)."""
        return sum(map(len, self ^ other))

    def __str__(self) -> str:
        # A terminal need not be a column, so it must not print as one.
        def spell(term: Monomial) -> str:
            return "*".join(f"ARG{i}" + (f"^{n}" if n > 1 else "") for i, n in powers(term))

        return " + ".join(map(spell, self.ordered()))

    def __repr__(self) -> str:
        return f"Polynomial({self.ordered()})"


def product(*factors: int) -> Monomial:
    """Make the term with these factors."""
    return tuple(sorted(factors))


def powers(term: Iterable[int]) -> list[tuple[int, int]]:
    """Pair each input of a term with its exponent."""
    return [(index, len(list(run))) for index, run in groupby(term)]


def _multiply(
    left: set[Monomial], right: set[Monomial], max_terms: float, max_degree: float
) -> set[Monomial]:
    if max(map(len, left)) + max(map(len, right)) > max_degree:
        raise TooLargeError(f"The tree expands to a degree above {max_degree}.")
    terms: set[Monomial] = set()
    for a in left:
        terms.update([tuple(sorted(a + b)) for b in right])
        if len(terms) > max_terms:
            break
    return terms


@cache
def _input_term(name: str) -> Monomial:
    # A terminal keeps its name, ARG0 and so on, even after renameArguments.
    prefix = name.rstrip("0123456789")
    if not prefix.isidentifier() or prefix == name:
        raise ForeignNodeError(name)
    return (int(name.removeprefix(prefix)),)
