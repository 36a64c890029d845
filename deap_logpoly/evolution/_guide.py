"""A search problem as the term operators see it: in trees."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from deap import gp

from ..pareto import fit_of
from ..polynomial import Polynomial, Term
from ..search import Moves, Path, Problem, floating_path
from ..trees import tree_of


class Guide:
    """Reads and writes trees, and ranks their moves. It is ``toolbox.guide``.

    Attributes
    ----------
    floats
        Whether the operators draw on the floating `path`, which pays with bends and in regression.
    """

    def __init__(self, problem: Problem, pset: gp.PrimitiveSet) -> None:
        self.grammar, self._cache, self._ranker = problem.grammar, problem.cache, problem.ranker
        self._fitter, self._pset = problem.fitter, pset
        self.floats = bool(self.grammar.bends) or not problem.task.labels

    @property
    def inputs_by_promise(self) -> list[int]:
        """The usable variables, by how well each does alone."""
        return self._ranker.inputs_by_promise

    def polynomial(self, individual: Any) -> Polynomial:
        """Read a tree. One that is over the caps starts again from the required terms."""
        return self.grammar.read(individual) or Polynomial(self.grammar.required)

    def moves(self, polynomial: Polynomial, individual: Any = None) -> Moves:
        """Rank a polynomial's moves."""
        return self._ranker.moves(self._fit(polynomial, individual))

    def drops(self, polynomial: Polynomial, individual: Any = None) -> list[Term]:
        """Rank the terms that a polynomial could lose."""
        return self._ranker.drops(self._fit(polynomial, individual))

    @cached_property
    def path(self) -> Path:
        """A good polynomial of each size. It is found once, and is the same in every run."""
        return floating_path(self._fitter, self._ranker)

    def count_path(self) -> None:
        """Count the fits behind the `path` among those of this run, unless they are counted."""
        for polynomial in self.path.fitted:
            self._cache.count(polynomial)
        for fit in self.path.members:
            self._cache.count(fit.polynomial, fit)

    def nodes(self, polynomial: Polynomial) -> list[Any]:
        """Spell a polynomial as a sum of products."""
        return tree_of(polynomial, self._pset)

    def rewrite(self, individual: Any, terms: Iterable[Term]) -> None:
        """Make a tree spell these terms, unless there are none or they are over a cap."""
        polynomial = Polynomial(terms)
        if self.grammar.can_write(polynomial):
            # PrimitiveTree's own slice assignment would check the arities again.
            list.__setitem__(individual, slice(None), self.nodes(polynomial))

    def _fit(self, polynomial: Polynomial, individual: Any) -> Any:
        """Take the fit that `individual` carries, if that is the fit of this polynomial."""
        fit = fit_of(individual) if getattr(individual, "fitness", None) is not None else None
        if fit is None or fit.polynomial != polynomial:
            return self._cache.fitted([polynomial])[polynomial]
        return fit
