"""The limits of a run, and the evaluation that keeps to them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from deap import base

from ._evaluator import Evaluator, Map
from ._identity import function_of
from ._seeding import preserved_random_state
from ._workers import thread_map


@dataclass(frozen=True)
class Stopping:
    """The limits of a run. The clock starts with this object.

    `has_settled` reads the logbook, and is a toolbox's own measure of patience.
    """

    max_time: float | None = None
    max_fits: int | None = None
    patience: int | None = None
    has_settled: Callable[[Any], bool] | None = None
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        for name in ("max_time", "max_fits", "patience"):
            limit = getattr(self, name)
            if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
                raise ValueError(f"{name} must be a positive number or None, not {limit!r}.")

    def reason(self, fits: int, stagnant_generations: int = 0) -> str | None:
        """Name the limit that has been reached, if any."""
        if self.max_fits is not None and fits >= self.max_fits:
            return "max_fits"
        if self.patience is not None and stagnant_generations >= self.patience:
            return "patience"
        if self.max_time is not None and time.monotonic() - self.started >= self.max_time:
            return "max_time"
        return None


class OutOfFits(BaseException):
    """Ends a generation at the limit on fits. It holds the individuals evaluated until then.

    Like `KeyboardInterrupt`, it passes through the ``except Exception`` of a user's algorithm.
    """

    def __init__(self, evaluated: list[Any]) -> None:
        self.evaluated = evaluated


class Budget:
    """The ``evaluate`` and ``map`` that an algorithm sees during one run.

    Attributes
    ----------
    nevals
        The evaluations of this generation, repeats included.
    cut_short
        Whether a limit has changed a generation, which a longer run would not repeat.
    """

    def __init__(self, toolbox: base.Toolbox, evaluator: Evaluator, stopping: Stopping) -> None:
        self._toolbox, self._evaluator, self._stopping = toolbox, evaluator, stopping
        self._tally, self.cut_short = evaluator.tally, False
        self._threads: Map = map
        self.start_generation(0)

    @contextmanager
    def running(self, n_jobs: int | None) -> Iterator[None]:
        """Start the threads, and let operators ask whether a limit has been reached."""
        threads = n_jobs if self._evaluator.can_use_threads(self._toolbox.evaluate) else None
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
        reached = self._stopping.reason(self._tally.fits) is not None
        self.cut_short |= reached
        return reached

    def _evaluate(self, individuals: list[Any]) -> list[Any]:
        """Evaluate those that the limit on fits allows, and raise `OutOfFits` if any are left."""
        keys = list(map(self._evaluator.read, individuals))
        places = self._affordable(keys)
        chosen, keys = [individuals[i] for i in places], [keys[i] for i in places]
        results = self._evaluator.evaluate_all(self._toolbox.evaluate, chosen, keys, self._spread)
        self.nevals += len(chosen)
        if self._stopping.max_fits is not None:
            # An algorithm that evaluates one at a time may go on to change that individual.
            kept = map(self._toolbox.clone, chosen) if len(individuals) == 1 else chosen
            self._evaluated += zip(kept, results, strict=True)
        if len(chosen) < len(individuals):
            self.cut_short = True
            raise OutOfFits([one for one, values in self._evaluated if _assign(one, values)])
        return results

    def _affordable(self, keys: list[Any]) -> Sequence[int]:
        """List the positions of the keys that are within the limit on fits."""
        if (limit := self._stopping.max_fits) is None:
            return range(len(keys))
        places, new = list[int](), set[Any]()
        for place, key in enumerate(keys):
            if key is not None and key not in new and self._tally.is_new(key):
                if self._tally.fits + len(new) >= limit:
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
