"""From trees to their fitness values and models, with workers given only what is new."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base, gp

from ..pareto import Evaluation
from ..polynomial import OPERATOR_NAMES, ForeignNodeError, Polynomial
from ..running import preserved_random_state, thread_map
from ..search import Problem

Map = Callable[..., Iterable[Any]]

_FEWEST_ROWS_FOR_THREADS = 10_000
"""Below this, a fit spends too much of its time holding the interpreter lock."""


class Evaluator:
    """The toolbox's ``evaluate``: gives ``(auc, size)`` for a tree, with the fit attached.

    A tree over a cap gets a plain pair that is worse than any real one. Of the problem it keeps
    only what a worker needs, which leaves out the rows that are not searched.
    """

    def __init__(self, problem: Problem, pset: gp.PrimitiveSet) -> None:
        self._names = OPERATOR_NAMES.union(pset.mapping)
        self._grammar, self._cache = problem.grammar, problem.cache
        self._worst = problem.task.worst, problem.grammar.oversize
        self._tolerance = problem.settings.tolerance

    def __call__(self, tree: Sequence[Any]) -> tuple[float, ...]:
        return self.many([tree])[0]

    def read(self, tree: Sequence[Any]) -> Polynomial | None:
        """Expand a tree, or give None if it is over a cap."""
        # Only the primitive set can tell a constant called c2 from an input.
        if foreign := {node.name for node in tree} - self._names:
            raise ForeignNodeError(min(foreign))
        return self._grammar.read(tree)

    def many(self, trees: Sequence[Sequence[Any]], map_: Map = map) -> list[tuple[float, ...]]:
        """Evaluate trees, giving `map_` only the polynomials that are new."""
        polynomials = list(map(self.read, trees))
        fits = self._cache.fitted([p for p in polynomials if p is not None], map_)
        return [
            self._worst
            if polynomial is None
            else Evaluation(fits[polynomial], self._grammar.size(tree, polynomial), self._tolerance)
            for tree, polynomial in zip(trees, polynomials, strict=True)
        ]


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


@contextmanager
def cached_map(toolbox: base.Toolbox, n_jobs: int | None) -> Iterator[Map]:
    """Yield the ``map`` of one run, which puts the cache of fits in front of ``toolbox.map``."""
    problem, evaluator = toolbox.problem, toolbox.evaluator

    def registered(function: Callable[..., Any], items: Iterable[Any]) -> list[Any]:
        with preserved_random_state():  # A cluster's client may draw from `random`.
            return list(toolbox.map(function, items))

    with thread_map(n_jobs if problem.searched_rows >= _FEWEST_ROWS_FOR_THREADS else None) as own:

        def map_(function: Callable[..., Any], trees: Iterable[Any]) -> list[Any]:
            serial = _function(toolbox.map) is map
            if _function(function) == evaluator.__call__:
                return evaluator.many(list(trees), own if serial else registered)
            results = list((map if serial else registered)(function, trees))
            for result in results:
                fit = getattr(result, "fit", None)
                problem.cache.count(fit and fit.polynomial)
            return results

        yield map_


def _function(registered: Any) -> Any:
    return getattr(registered, "func", registered)
