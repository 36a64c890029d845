"""Counting the evaluations of a run, in one way for any toolbox, and stopping at its limit."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base, gp

from ..running import OutOfFits, Stopping, function_of, preserved_random_state, thread_map
from ..search import Tally
from ._evaluation import Map, evaluator_of

Observer = Callable[[Any, Any, int], None]
"""Gets each individual as it is evaluated, with its values and the number of fits so far."""

_FEWEST_ROWS_FOR_THREADS = 10_000
"""Below this, a polynomial's fit spends too much of its time holding the interpreter lock."""


class Budget:
    """The ``evaluate`` and ``map`` that an algorithm sees during one run.

    A fit is an evaluation of something new: a polynomial, or else an individual's genes. A user's
    ``evaluate`` is still called for repeats, since it may be noisy or read an attribute.

    Attributes
    ----------
    nevals
        The evaluations of this generation, repeats included.
    cut_short
        Whether a limit has changed a generation, which a longer run would not repeat.
    """

    def __init__(
        self, toolbox: base.Toolbox, stopping: Stopping, observer: Observer | None = None
    ) -> None:
        self._toolbox, self._stopping, self._observer = toolbox, stopping, observer
        self._evaluator = evaluator_of(toolbox)
        self.tally = self._evaluator.cache if self._evaluator else Tally()
        self.nevals, self.cut_short = 0, False
        self._evaluated: list[tuple[Any, Any]] = []
        self._threads: Map = map
        self._is_first_population = True

    @contextmanager
    def running(self, n_jobs: int | None) -> Iterator[None]:
        """Start the threads, and let operators ask whether a limit has been reached."""
        if self._evaluator and self._evaluator.rows < _FEWEST_ROWS_FOR_THREADS:
            n_jobs = None
        with thread_map(n_jobs) as self._threads, self.tally.limited(self._limit_reached):
            yield

    def next_generation(self) -> None:
        """Start to count a generation that follows the first population."""
        self.nevals, self._evaluated, self._is_first_population = 0, [], False

    def evaluate(self, individual: Any) -> Any:
        """Evaluate one individual."""
        return self._evaluate([individual])[0]

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """Stand in for ``toolbox.map``."""
        if function in (self.evaluate, self._toolbox.evaluate):
            return self._evaluate(list(*iterables))
        return list(self._toolbox.map(function, *iterables))

    def _limit_reached(self) -> bool:
        reached = self._stopping.reason(self.tally.fits) is not None
        self.cut_short |= reached
        return reached

    def _evaluate(self, individuals: list[Any]) -> list[Any]:
        """Evaluate those that the limit on fits allows, and raise `OutOfFits` if any are left."""
        keys = list(map(self._evaluator.read if self._evaluator else genes_text, individuals))
        counts = self._fits_after_each(keys)
        chosen, keys = [individuals[i] for i in counts], [keys[i] for i in counts]
        results = self._results(chosen, keys)
        self.nevals += len(chosen)
        for individual, values, fits in zip(chosen, results, counts.values(), strict=True):
            if self._observer:
                self._observer(individual, values, fits)
            if self._stopping.max_fits is not None:
                # An algorithm that evaluates one at a time may go on to change this individual.
                kept = self._toolbox.clone(individual) if len(individuals) == 1 else individual
                self._evaluated.append((kept, values))
        if len(chosen) < len(individuals):
            self.cut_short = True
            raise OutOfFits([one for one, values in self._evaluated if _assign(one, values)])
        return results

    def _fits_after_each(self, keys: list[Any]) -> dict[int, int]:
        """Map the position of each key within the limit to the number of fits that it brings."""
        limit = self._stopping.max_fits
        if limit is None and not self._observer:
            return dict.fromkeys(range(len(keys)), 0)
        counts, new = dict[int, int](), set[Any]()
        for position, key in enumerate(keys):
            if key is not None and key not in new and self.tally.is_new(key):
                if limit is not None and self.tally.fits + len(new) >= limit:
                    if not self._is_first_population:
                        break
                    if counts:  # A run needs one individual, and takes all that cost nothing.
                        continue
                new.add(key)
            counts[position] = self.tally.fits + len(new)
        return counts

    def _results(self, individuals: list[Any], keys: list[Any]) -> list[Any]:
        evaluate, evaluator = self._toolbox.evaluate, self._evaluator
        is_serial = function_of(self._toolbox.map) is map
        if evaluator and function_of(evaluate) == evaluator.__call__:
            return evaluator.many(individuals, keys, self._threads if is_serial else self._spread)
        if not is_serial:
            results = self._spread(evaluate, individuals)
        else:  # Threads that call a wrapper of our evaluate would race for its cache.
            results = list((map if evaluator else self._threads)(evaluate, individuals))
        for key in keys:
            if key is not None:
                self.tally.count(key)
        return results

    def _spread(self, function: Callable[..., Any], items: Iterable[Any]) -> list[Any]:
        with preserved_random_state():  # A cluster's client may draw from `random`.
            return list(self._toolbox.map(function, items))


def _assign(individual: Any, values: Sequence[float]) -> bool:
    """Set a fitness, unless the algorithm adds objectives of its own to what was evaluated."""
    try:
        individual.fitness.values = values
    except (AssertionError, ValueError):  # DEAP's fitness asserts the number of values.
        return False
    return True


def genes_text(genes: Any) -> str:
    """Spell any individual, so that equal genes give equal texts in any process."""
    if isinstance(genes, int | float | str | bytes | None):
        return str(genes)
    if isinstance(genes, np.ndarray | np.generic):
        return str(genes.tolist())
    if isinstance(genes, gp.Primitive):
        return genes.name
    if isinstance(genes, gp.Terminal):
        return genes.format()
    if isinstance(genes, Mapping):
        return genes_text(sorted(map(genes_text, genes.items())))
    if isinstance(genes, Set):
        return genes_text(sorted(map(genes_text, genes)))
    if isinstance(genes, Iterable):
        return f"[{', '.join(map(genes_text, genes))}]"
    if hasattr(genes, "__dict__") and not callable(genes):
        return genes_text({name: part for name, part in vars(genes).items() if name != "fitness"})
    return getattr(genes, "__name__", None) or repr(genes)
