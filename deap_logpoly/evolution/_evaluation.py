"""From trees to their fitness values and models, with workers given only what is new."""

import math
from collections.abc import Callable, Iterable, Sequence
from operator import ge
from typing import Any

import numpy as np
from deap import gp

from ..factors import Factor
from ..pareto import Evaluation, fit_of, further_objectives, is_dominated, size_of
from ..polynomial import OPERATOR_NAMES, ForeignNodeError, Polynomial
from ..running import Evaluator, Map, function_of
from ..search import Candidate, Problem
from ..trees import add_input

_FEWEST_ROWS_FOR_THREADS = 10_000
"""Below this, a polynomial's fit spends too much of its time holding the interpreter lock."""
_MOST_RECENT_TREES = 128
"""A third of all offspring repeat a recent tree, which need not be expanded again."""


class TreeEvaluator(Evaluator):
    """The toolbox's ``evaluate``: gives ``(auc, size)`` for a tree, with the fit attached.

    A tree over a cap gets a plain pair that is worse than any real one. A worker gets only what
    it needs of the problem, which leaves out the rows that are not searched.
    """

    is_repeatable = True

    def __init__(self, problem: Problem, pset: gp.PrimitiveSet) -> None:
        super().__init__(problem.cache)
        self.problem, self._pset, self._names = problem, pset, OPERATOR_NAMES.union(pset.mapping)
        self.columns = [terminal.column for terminal in problem.data.terminals]
        self._grammar, self.cache = problem.grammar, problem.cache
        self._recent: dict[tuple[str, ...], Polynomial | None] = {}
        self._rows = problem.searched_rows
        self._worst = problem.task.worst, problem.grammar.oversize
        self._tolerance = problem.settings.tolerance

    def __call__(self, tree: Sequence[Any]) -> tuple[float, ...]:
        return self._values([tree], [self.read(tree)])[0]

    def read(self, tree: Sequence[Any]) -> Polynomial | None:
        """Expand a tree, or give None if it is over a cap."""
        names = tuple([node.name for node in tree])
        polynomial = self._recent.get(names)
        if polynomial is None:
            # Only the primitive set can tell a constant called c2 from an input.
            if not self._names.issuperset(names):
                raise ForeignNodeError(min(set(names) - self._names))
            if len(self._recent) >= _MOST_RECENT_TREES:
                self._recent.clear()
            polynomial = self._recent[names] = self._grammar.read(tree)
        return polynomial

    def adopt(self, factors: list[Factor]) -> list[int]:
        assert self.problem
        places = self.problem.data.adopted(factors)
        for terminal in self.problem.data.terminals[len(self.columns) :]:
            add_input(self._pset)
            self.columns.append(terminal.column)
            self._names |= {self._pset.arguments[-1]}
        return places

    def fitted(self, polynomials: list[Polynomial], map_: Map = map) -> dict[Polynomial, Candidate]:
        """Look up some fits, give `map_` those that are new, and show them to the observer."""
        fits = self.cache.fitted(polynomials, map_)
        if self.observer:
            for polynomial in polynomials:
                self.observer(polynomial, None)
        return fits

    def can_use_threads(self, evaluate: Callable[..., Any]) -> bool:
        # Threads that call a wrapper of our evaluate would race for its cache.
        return function_of(evaluate) == self.__call__ and self._rows >= _FEWEST_ROWS_FOR_THREADS

    def evaluate_all(
        self, evaluate: Callable[..., Any], individuals: list[Any], keys: list[Any], map_: Map
    ) -> list[Any]:
        if function_of(evaluate) == self.__call__:
            return self._values(individuals, keys, map_)
        return super().evaluate_all(evaluate, individuals, keys, map_)

    def size(self, tree: Any) -> float:
        """Give the size of a tree's model, whichever fitness the tree has."""
        if fit_of(tree):
            return size_of(tree)
        polynomial = self.read(tree)
        return self._worst[1] if polynomial is None else self._grammar.size(tree, polynomial)

    def describe(self, archive: Any, leaders: list[Any], population: list[Any]) -> dict[str, Any]:
        fields, criteria = super().describe(archive, leaders, population), best_criteria(leaders)
        return fields | {"criterion": min(criteria.values())} if criteria else fields

    def front(self, leaders: list[Any]) -> list[Any]:
        """Sort by size, and leave out any that a smaller one beats outright.

        A fitness of the user's own carries no fit, and then its own dominance decides.
        """
        if fitted := list(filter(fit_of, leaders)):
            return sorted((one for one in fitted if not _outclassed(one, fitted)), key=self.size)
        valid = [one for one in leaders if self.read(one)]
        fitnesses = [one.fitness for one in valid]
        best = {self.read(one): one for one in valid if not is_dominated(one.fitness, fitnesses)}
        return sorted(best.values(), key=self.size)

    def _values(
        self,
        trees: Sequence[Sequence[Any]],
        polynomials: Sequence[Polynomial | None],
        map_: Map = map,
    ) -> list[tuple[float, ...]]:
        fits = self.fitted([p for p in polynomials if p is not None], map_)
        return [
            self._worst if polynomial is None else self._evaluation(tree, fits[polynomial])
            for tree, polynomial in zip(trees, polynomials, strict=True)
        ]

    def _evaluation(self, tree: Sequence[Any], fit: Candidate) -> Evaluation:
        size = self._grammar.size(tree, fit.polynomial)
        return Evaluation((fit.performance, size), fit.roc, self._tolerance, fit)


def best_criteria(archive: Iterable[Any]) -> dict[int, float]:
    """Find the best criterion for each number of terms.

    With a further objective, a formula with a worse criterion may be wanted, so none is given.
    """
    best: dict[int, float] = {}
    for member in archive:
        if (fit := fit_of(member)) and len(member.fitness.evaluation) == 2:
            size = len(fit.polynomial)
            best[size] = min(fit.criterion, best.get(size, math.inf))
    return best


def _keeps_up(individual: Any, other: Any) -> bool:
    """Tell whether an individual is as good as `other` in any objectives that the user added."""
    return all(map(ge, further_objectives(individual), further_objectives(other)))


def _outclassed(member: Any, others: list[Any]) -> bool:
    """Tell whether a smaller member is as good at every sensitivity, or has no more error."""
    values = member.fitness.evaluation
    smaller = [
        one.fitness.evaluation
        for one in others
        if size_of(one) < size_of(member) and _keeps_up(one, member)
    ]
    return any(
        other.roc.covers(values.roc) if values.roc else other[0] <= values[0] for other in smaller
    )


def model_of(problem: Problem, evaluator: TreeEvaluator, tree: Any) -> Any:
    """Fit a tree's polynomial to all training rows, and write it in original units."""
    polynomial = tree if isinstance(tree, Polynomial) else evaluator.read(tree)
    if polynomial is None:
        raise ValueError("This tree is over the caps on terms, degree or nodes.")
    return problem.model(polynomial, problem.grammar.size(tree, polynomial))


def losses_of(problem: Problem, evaluator: TreeEvaluator, tree: Sequence[Any]) -> np.ndarray:
    """Return the fitted tree's loss on each searched row: infinite if it is over the caps."""
    polynomial = evaluator.read(tree)
    if polynomial is None:
        return np.full(len(problem.given_order), np.inf)
    return problem.losses(polynomial)
