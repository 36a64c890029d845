"""Sending workers only the polynomials that are new."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from deap import base

from ..running import preserved_random_state, thread_map

_FEWEST_ROWS_FOR_THREADS = 10_000
"""Below this, a fit spends too much of its time holding the interpreter lock."""


@contextmanager
def spreading(toolbox: base.Toolbox, n_jobs: int | None) -> Iterator[None]:
    """For the length of a run, put the evaluator's cache in front of ``toolbox.map``."""
    evaluator, registered = toolbox.guide.evaluator, toolbox.map
    serial = _function(registered) is map
    worthwhile = len(evaluator.fitter.family.y) >= _FEWEST_ROWS_FOR_THREADS

    def guarded(function: Callable[..., Any], items: Iterable[Any]) -> list[Any]:
        with preserved_random_state():  # A cluster's client may draw from `random`.
            return list(registered(function, items))

    with thread_map(n_jobs if worthwhile else None) as threaded:

        def sparing(function: Callable[..., Any], trees: Iterable[Any]) -> list[Any]:
            if _function(function) == evaluator.__call__:
                return evaluator.many(list(trees), threaded if serial else guarded)
            results = list((map if serial else guarded)(function, trees))
            if function is toolbox.evaluate:
                evaluator.count(results)
            return results

        toolbox.map = sparing
        try:
            yield
        finally:
            toolbox.map = registered


def _function(registered: Any) -> Any:
    return getattr(registered, "func", registered)
