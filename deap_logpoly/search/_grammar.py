"""Which terms and polynomials a search may use."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..polynomial import Polynomial, Term, TooLargeError, product
from ..variables import Bend, TrainingSet, required_sign
from ._constraints import column_name, monotone_columns, required_terms
from ._settings import Settings

_MOST_REPAIRS = 10_000


class Grammar:
    """The caps, the user's constraints, and the rules against meaningless terms.

    Any tree is read through it, so they hold whichever operator made the tree.

    Attributes
    ----------
    usable
        The variables that a term may use, apart from the `bends`.
    required
        The terms that join every polynomial.
    """

    def __init__(self, data: TrainingSet, settings: Settings) -> None:
        self.max_terms, self.max_degree = settings.max_terms, settings.max_degree
        self.max_nodes = settings.max_nodes or 2 * self.max_terms * self.max_degree
        self.bends = frozenset(i for i, v in enumerate(data.variables) if isinstance(v, Bend))
        self.usable = sorted(set(range(len(data.variables))) - data.inert - self.bends)
        self.monotone = monotone_columns(settings, data)
        self._size = settings.size
        self._inert = data.inert
        self.variables = data.variables
        self._binary = frozenset(i for i, v in enumerate(data.variables) if v.idempotent)
        self._forbidden = {
            frozenset(column_name(column, data.schema.columns) for column in pair)
            for pair in settings.forbidden_pairs
        }
        # Most tables need no look at pairs of factors, and that check is the slow one.
        columns = {variable.column for variable in data.variables}
        self._has_clashes = bool(self._forbidden) or len(columns) < len(data.variables)
        self._repairs: dict[Term, Term] = {}
        self.required = frozenset(required_terms(settings, data, self.allows))
        if self.required and not self.can_write(Polynomial(self.required)):
            raise ValueError(
                f"The {len(self.required)} required terms need more than "
                f"max_terms={self.max_terms} or max_nodes={self.max_nodes}."
            )

    def allows(self, term: Term) -> bool:
        """Tell whether a term is within the degree, has a meaning and breaks no constraint."""
        return len(term) <= self.max_degree and self._repaired(term) == term

    def signs(self, terms: Sequence[Term]) -> np.ndarray:
        """Give the sign that each allowed term's coefficient must have, or 0 if it is free."""
        return np.array([self._sign(t) for t in terms]) if self.monotone else np.zeros(len(terms))

    def read(self, tree: Sequence[Any]) -> Polynomial | None:
        """Expand a tree and apply the rules. A tree that is over a cap gives None."""
        if len(tree) > self.max_nodes:
            return None
        try:
            expanded = Polynomial.from_tree(
                tree, max_terms=self.max_terms, max_degree=self.max_degree
            )
        except TooLargeError:
            return None
        polynomial = Polynomial(self.required.union(filter(None, map(self._repaired, expanded))))
        return polynomial if len(polynomial) <= self.max_terms else None

    def within_caps(self, tree: Sequence[Any]) -> bool:
        """Tell whether a tree can be evaluated."""
        return self.read(tree) is not None

    def can_write(self, polynomial: Polynomial) -> bool:
        """Tell whether a polynomial, written as a sum of products, is a tree within the caps."""
        nodes = 2 * polynomial.summed_degree - 1
        return 0 < len(polynomial) <= self.max_terms and nodes <= self.max_nodes

    def size(self, tree: Sequence[Any], polynomial: Polynomial) -> int:
        """Measure the second objective."""
        if self._size == "nodes":
            return len(tree)
        return len(polynomial) if self._size == "terms" else polynomial.summed_degree

    @property
    def oversize(self) -> int:
        """A size above that of any tree within the caps."""
        caps = {"nodes": self.max_nodes, "terms": self.max_terms}
        return caps.get(self._size, self.max_terms * self.max_degree) + 1

    def _sign(self, term: Term) -> int | None:
        return required_sign([self.variables[index] for index in term], self.monotone)

    def _repaired(self, term: Term) -> Term:
        repaired = self._repairs.get(term)
        if repaired is None:
            if len(self._repairs) > _MOST_REPAIRS:
                self._repairs.clear()
            repaired = self._repairs[term] = self._repair(term)
        return repaired

    def _repair(self, term: Term) -> Term:
        """Lower powers of binary variables to 1. A meaningless or forbidden term becomes ()."""
        if not self._inert.isdisjoint(term):
            return ()
        if len(term) == 1:
            return term
        if not self._binary.isdisjoint(term):
            term = product(
                *self._binary.intersection(term), *(i for i in term if i not in self._binary)
            )
        if self._has_clashes and any(self._clash(a, b) for a, b in combinations(term, 2)):
            return ()
        return () if self.monotone and self._sign(term) is None else term

    def _clash(self, a: int, b: int) -> bool:
        first, second = self.variables[a], self.variables[b]
        meaningless = a != b and first.column == second.column
        return meaningless or frozenset((first.column, second.column)) in self._forbidden
