"""Which terms and polynomials a search may use."""

from collections.abc import Sequence
from itertools import combinations
from numbers import Integral
from typing import Any

from ..polynomial import Polynomial, Term, TooLargeError, product
from ..tables import find_column, fold
from ..variables import Level, Missing, TrainingSet
from ._settings import Column, Settings

_MOST_REPAIRS = 10_000


class Grammar:
    """The caps, the user's constraints, and the rules against meaningless terms.

    Any tree is read through it, so they hold whichever operator made the tree.

    Attributes
    ----------
    usable
        The variables that a term may use.
    required
        The terms that join every polynomial.
    """

    def __init__(self, data: TrainingSet, settings: Settings) -> None:
        self.max_terms, self.max_degree = settings.max_terms, settings.max_degree
        self.max_nodes = settings.max_nodes or 2 * self.max_terms * self.max_degree
        self.usable = [i for i in range(len(data.variables)) if i not in data.inert]
        self._size = settings.size
        self._inert = data.inert
        self._variables = data.variables
        self._binary = frozenset(i for i, v in enumerate(data.variables) if v.idempotent)
        self._forbidden = {
            frozenset(column_name(column, data.schema.columns) for column in pair)
            for pair in settings.forbidden_pairs
        }
        # Most tables need no look at pairs of factors, and that check is the slow one.
        columns = {variable.column for variable in data.variables}
        self._has_clashes = bool(self._forbidden) or len(columns) < len(data.variables)
        self._repairs: dict[Term, Term] = {}
        self.required = frozenset(self._required(term, data) for term in settings.required_terms)
        if self.required and not self.can_write(Polynomial(self.required)):
            raise ValueError(f"The required terms need more than max_nodes={self.max_nodes}.")

    def allows(self, term: Term) -> bool:
        """Tell whether a term is within the degree, has a meaning and breaks no constraint."""
        return len(term) <= self.max_degree and self._repaired(term) == term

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
        if len(self._repairs) > _MOST_REPAIRS:
            self._repairs.clear()
        for term in expanded.difference(self._repairs):
            self._repairs[term] = self._repaired(term)
        polynomial = Polynomial(self.required.union(filter(None, map(self._repairs.get, expanded))))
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

    def _repaired(self, term: Term) -> Term:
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
        return term

    def _clash(self, a: int, b: int) -> bool:
        first, second = self._variables[a], self._variables[b]
        meaningless = a != b and first.column == second.column and not first.joins(second)
        return meaningless or frozenset((first.column, second.column)) in self._forbidden

    def _required(self, factors: Any, data: TrainingSet) -> Term:
        term = product(*(_variable(factor, data) for factor in factors))
        if not self.allows(term):
            raise ValueError(
                f"The required term {factors} is forbidden or has no meaning: it uses a constant "
                "or duplicate column, squares a binary one, or joins two variables of one column."
            )
        return term


def column_name(column: Column, columns: Sequence[str]) -> str:
    """Resolve a column that a constraint gives by name or by position."""
    if not isinstance(column, Integral):
        return find_column(str(column), columns)
    if not 0 <= int(column) < len(columns):
        raise ValueError(f"There is no column at position {column}; X has {len(columns)} columns.")
    return columns[int(column)]


def _variable(factor: Column, data: TrainingSet) -> int:
    """Find the variable that a required term names."""
    levels = {i: v for i, v in enumerate(data.variables) if isinstance(v, Level)}
    named = {i: v for i, v in levels.items() if str(factor).startswith(f"{v.column}=")}
    for index, level in named.items():
        if fold(str(factor).removeprefix(f"{level.column}=")) in level.spellings:
            return index
    if named and factor not in data.schema.columns:
        raise ValueError(
            f"The required level {factor!r} is unknown, rare, or the commoner one of two. Levels "
            f"with a variable include {[level.level for level in named.values()][:10]}."
        )
    column = column_name(factor, data.schema.columns)
    found = [
        i for i, v in enumerate(data.variables) if v.column == column and not isinstance(v, Missing)
    ]
    if not found:
        raise ValueError(f"The required column {column!r} is forbidden or is not a usable input.")
    if len(found) > 1:
        example = f"{column}={levels[found[0]].level}"
        raise ValueError(f"The required column {column!r} has levels; name one, as in {example!r}.")
    return found[0]
