"""The limits of a run, and the evaluation that keeps to them."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

from deap import base

from ._evaluator import Map, evaluator_of
from ._identity import function_of
from ._seeding import preserved_random_state
from ._workers import thread_map


def check_limits(max_time: float | None, max_fits: int | None, patience: int | None) -> None:
    """Raise `ValueError` unless each limit is None or positive."""
    for name, limit in {"max_time": max_time, "max_fits": max_fits, "patience": patience}.items():
        if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
            raise ValueError(f"{name} must be a positive number or None, not {limit!r}.")


class OutOfFits(BaseException):
    """Ends a generation at the limit on fits. It holds the individuals evaluated until then.

    Like `KeyboardInterrupt`, it passes through the ``except Exception`` of a user's algorithm.
    """

    def __init__(self, evaluated: list[Any]) -> None:
        self.evaluated = evaluated


class Limits:
    """The limits of one run, and the ``evaluate`` and ``map`` that its algorithm sees.

    The clock starts with this object.

    Attributes
    ----------
    has_settled
        Reads the logbook, and is a toolbox's own measure of patience for a run without a budget.
    nevals
        The evaluations of this generation, repeats included.
    cut_short
        Whether a limit has changed a generation, which a longer run would not repeat.
    """

    def __init__(
        self,
        toolbox: base.Toolbox,
        generations: int | None,
        max_time: float | None,
        max_fits: int | None,
        patience: int | None,
    ) -> None:
        check_limits(max_time, max_fits, patience)
        has_budget = (generations, max_fits, patience) != (None, None, None)
        self.has_settled = None if has_budget else getattr(toolbox, "has_settled", None)
        self._toolbox, self.evaluator = toolbox, evaluator_of(toolbox)
        self._deadline = time.monotonic() + (max_time or math.inf)
        self._max_fits, self._patience = max_fits or math.inf, patience or math.inf
        self._tally, self.cut_short = self.evaluator.tally, False
        self._threads: Map = map

    def reached(self, fits: int, stagnant_generations: int = 0) -> str | None:
        """Name the limit that has been reached, if any."""
        if fits >= self._max_fits:
            return "max_fits"
        if stagnant_generations >= self._patience:
            return "patience"
        return "max_time" if time.monotonic() >= self._deadline else None

    @contextmanager
    def running(self, n_jobs: int | None) -> Iterator[None]:
        """Start the threads, and let operators ask whether a limit has been reached."""
        threads = n_jobs if self.evaluator.can_use_threads(self._toolbox.evaluate) else None
        with thread_map(threads) as self._threads, self._tally.limited(self._limit_reached):
            yield

    def start_generation(self, generation: int) -> None:
        """Start to count the evaluations of a generation."""
        self.nevals, self._is_first_population = 0, generation == 0
        self._evaluated: list[tuple[Any, Any]] = []

    def evaluate(self, individual: Any) -> Any:
        """Evaluate one individual."""
        return self._evaluate([individual])[0]

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """Stand in for ``toolbox.map``."""
        if function in (self.evaluate, self._toolbox.evaluate):
            return self._evaluate(list(*iterables))
        return list(self._toolbox.map(function, *iterables))

    def _limit_reached(self) -> bool:
        reached = self.reached(self._tally.fits) is not None
        self.cut_short |= reached
        return reached

    def _evaluate(self, individuals: list[Any]) -> list[Any]:
        """Evaluate those that the limit on fits allows, and raise `OutOfFits` if any are left."""
        keys = list(map(self.evaluator.read, individuals))
        places = self._affordable(keys)
        chosen, keys = [individuals[i] for i in places], [keys[i] for i in places]
        results = self.evaluator.evaluate_all(self._toolbox.evaluate, chosen, keys, self._spread)
        self.nevals += len(chosen)
        if self._max_fits < math.inf:
            # An algorithm that evaluates one at a time may go on to change that individual.
            kept = map(self._toolbox.clone, chosen) if len(individuals) == 1 else chosen
            self._evaluated += zip(kept, results, strict=True)
        if len(chosen) < len(individuals):
            self.cut_short = True
            raise OutOfFits([one for one, values in self._evaluated if _assign(one, values)])
        return results

    def _affordable(self, keys: list[Any]) -> Sequence[int]:
        """List the positions of the keys that are within the limit on fits."""
        if self._max_fits == math.inf:
            return range(len(keys))
        places, new = list[int](), set[Any]()
        for place, key in enumerate(keys):
            if key is not None and key not in new and self._tally.is_new(key):
                if self._tally.fits + len(new) >= self._max_fits:
                    if not self._is_first_population:
                        break
                    if places:  # A run needs one individual, and takes all that cost nothing.
                        continue
                new.add(key)
            places.append(place)
        return places

    def _spread(self, function: Callable[..., Any], items: Iterable[Any]) -> Iterable[Any]:
        if function_of(self._toolbox.map) is map:
            return self._threads(function, items)
        with preserved_random_state():  # A cluster's client may draw from `random`.
            return list(self._toolbox.map(function, items))


def _assign(individual: Any, values: Sequence[float]) -> bool:
    """Set a fitness, unless the algorithm adds objectives of its own to what was evaluated."""
    try:
        individual.fitness.values = values
    except (AssertionError, ValueError):  # DEAP's fitness asserts the number of values.
        return False
    return True
