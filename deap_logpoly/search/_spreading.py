"""Sending workers only the polynomials that are new, as early as possible."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

from deap import base

from ..polynomial import Polynomial
from ..running import preserved_random_state, thread_pool
from ._evaluation import Evaluator

_FEWEST_ROWS_FOR_THREADS = 5000
"""Below this, a fit spends too much of its time holding the interpreter lock."""


def worthwhile_jobs(toolbox: base.Toolbox, n_jobs: int | None) -> int | None:
    """Return `n_jobs`, or None if the table is too short to gain from threads."""
    return (
        n_jobs if len(toolbox.guide.evaluator.fitter.family.y) >= _FEWEST_ROWS_FOR_THREADS else None
    )


@contextmanager
def spreading(toolbox: base.Toolbox, n_jobs: int | None) -> Iterator[None]:
    """For the length of a run, put the evaluator's cache in front of ``toolbox.map``."""
    evaluator, registered, mutate = toolbox.guide.evaluator, toolbox.map, toolbox.mutate
    serial = _function(registered) is map

    def guarded(function: Callable[..., Any], items: Iterable[Any]) -> list[Any]:
        with preserved_random_state():  # A cluster's client may draw from `random`.
            return list(registered(function, items))

    def is_ours(function: Any) -> bool:
        return bool(_function(function) == evaluator.__call__)

    with thread_pool(n_jobs if serial and is_ours(toolbox.evaluate) else None) as pool:
        head_start = _HeadStart(evaluator, pool, mutate) if pool else None
        map_: Callable[..., Iterable[Any]] = map if serial else guarded

        def sparing(function: Callable[..., Any], trees: Iterable[Any]) -> list[Any]:
            if is_ours(function):
                return evaluator.many(list(trees), head_start.map if head_start else map_)
            results = list(map_(function, trees))
            if function is toolbox.evaluate:
                evaluator.count(results)
            return results

        toolbox.map = sparing
        if head_start:
            toolbox.mutate = head_start.mutate
        try:
            yield
        finally:
            toolbox.map = registered
            if head_start:
                toolbox.mutate = mutate


class _HeadStart:
    """Starts to fit each mutant at once, so that workers are busy while the next is chosen."""

    def __init__(self, evaluator: Evaluator, pool: Executor, mutate: Callable[..., Any]) -> None:
        self._evaluator, self._pool, self._mutate = evaluator, pool, mutate
        self._started: dict[Polynomial, Future[Any]] = {}

    def mutate(self, individual: Any) -> Any:
        mutants = self._mutate(individual)
        polynomial = self._evaluator.grammar.read(mutants[0])
        if polynomial is not None and not self._evaluator.cached(polynomial):
            self._start(polynomial)
        return mutants

    def map(self, _fitter: object, polynomials: list[Polynomial]) -> list[Any]:
        futures = [self._start(polynomial) for polynomial in polynomials]
        self._started.clear()
        return [future.result() for future in futures]

    def _start(self, polynomial: Polynomial) -> Future[Any]:
        if polynomial not in self._started:
            self._started[polynomial] = self._pool.submit(self._evaluator.fitter, polynomial)
        return self._started[polynomial]


def _function(registered: Any) -> Any:
    return getattr(registered, "func", registered)
