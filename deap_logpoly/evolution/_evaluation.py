"""From trees to their fitness values and models, with workers given only what is new."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from deap import gp

from ..pareto import Evaluation
from ..polynomial import OPERATOR_NAMES, ForeignNodeError, Polynomial
from ..running import function_of
from ..search import Problem

Map = Callable[..., Iterable[Any]]

_MOST_RECENT_TREES = 128
"""A third of all offspring repeat a recent tree, which need not be expanded again."""


class Evaluator:
    """The toolbox's ``evaluate``: gives ``(auc, size)`` for a tree, with the fit attached.

    A tree over a cap gets a plain pair that is worse than any real one. Of the problem it keeps
    only what a worker needs, which leaves out the rows that are not searched.
    """

    def __init__(self, problem: Problem, pset: gp.PrimitiveSet) -> None:
        self._names = OPERATOR_NAMES.union(pset.mapping)
        self._grammar, self.cache = problem.grammar, problem.cache
        self._recent: dict[tuple[str, ...], Polynomial | None] = {}
        self.rows = problem.searched_rows
        self._worst = problem.task.worst, problem.grammar.oversize
        self._tolerance = problem.settings.tolerance

    def __call__(self, tree: Sequence[Any]) -> tuple[float, ...]:
        return self.many([tree], [self.read(tree)])[0]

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

    def size(self, tree: Sequence[Any]) -> float:
        """Give the size of a tree's model, whichever fitness the tree has."""
        polynomial = self.read(tree)
        return self._worst[1] if polynomial is None else self._grammar.size(tree, polynomial)

    def many(
        self,
        trees: Sequence[Sequence[Any]],
        polynomials: Sequence[Polynomial | None],
        map_: Map = map,
    ) -> list[tuple[float, ...]]:
        """Evaluate trees that have been `read`, giving `map_` only the polynomials that are new."""
        fits = self.cache.fitted([p for p in polynomials if p is not None], map_)
        return [
            self._worst
            if polynomial is None
            else Evaluation(fits[polynomial], self._grammar.size(tree, polynomial), self._tolerance)
            for tree, polynomial in zip(trees, polynomials, strict=True)
        ]


def evaluator_of(toolbox: Any) -> Evaluator | None:
    """Return the evaluator of a toolbox of ours, or of a plain one that took its ``evaluate``."""
    owner = getattr(function_of(toolbox.evaluate), "__self__", None)
    for candidate in (getattr(toolbox, "evaluator", None), owner):
        if isinstance(candidate, Evaluator):
            return candidate
    return None


def model_of(problem: Problem, evaluator: Evaluator, tree: Sequence[Any]) -> Any:
    """Fit a tree's polynomial to all training rows, and write it in original units."""
    polynomial = evaluator.read(tree)
    if polynomial is None:
        raise ValueError("This tree is over the caps on terms, degree or nodes.")
    return problem.model(polynomial, problem.grammar.size(tree, polynomial))


def losses_of(problem: Problem, evaluator: Evaluator, tree: Sequence[Any]) -> np.ndarray:
    """Return the fitted tree's loss on each searched row: infinite if it is over the caps."""
    polynomial = evaluator.read(tree)
    if polynomial is None:
        return np.full(len(problem.given_order), np.inf)
    return problem.losses(polynomial)
