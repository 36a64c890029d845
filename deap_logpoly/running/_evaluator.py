"""The evaluations of a run: how they are counted, and the limits that they keep to."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from contextlib import contextmanager
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np
from deap import base, gp

from ..factors import Factor
from ..pareto import keeps_values, size_of
from ..search import Problem, Tally
from ._deadline import Deadline
from ._identity import function_of
from ._workers import preserved_random_state, thread_map

Map = Callable[..., Iterable[Any]]


class Evaluator:
    """Counts and describes the individuals of any toolbox.

    A toolbox that knows more about them, as ours does, has a subclass as its ``evaluator``.

    Attributes
    ----------
    tally
        Counts the fits, which are the evaluations of something new. A user's ``evaluate`` is still
        called for repeats, since it may be noisy or read an attribute.
    is_repeatable
        Whether a resumed run may evaluate its individuals again.
    observer
        If set, it gets what `read` gave and the individual at each evaluation.
    problem
        The search behind an evaluator of polynomials. It does not travel to a worker.
    """

    is_repeatable = False
    observer: Callable[[Any, Any], None] | None = None
    problem: Problem | None = None

    def __init__(self, tally: Tally | None = None) -> None:
        self.tally = tally or Tally()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"observer": None, "problem": None}

    def read(self, individual: Any) -> Any:
        """Give what equal individuals have in common, or None if this one costs no fit."""
        return _genes_text(individual)

    def adopt(self, factors: list[Factor]) -> list[int]:
        """Number some factors as terminals of the `problem`, adding those that it lacks."""
        raise NotImplementedError

    def can_use_threads(self, evaluate: Callable[..., Any]) -> bool:
        """Tell whether the registered ``evaluate`` is worth spreading over threads."""
        return True

    def evaluate_all(
        self, evaluate: Callable[..., Any], individuals: list[Any], keys: list[Any], map_: Map
    ) -> list[Any]:
        """Evaluate and count individuals, given what `read` made of them as `keys`."""
        results = list(map_(evaluate, individuals))
        for individual, key in zip(individuals, keys, strict=True):
            if key is not None:
                self.tally.count(key)
                if self.observer:
                    self.observer(key, individual)
        return results

    def size(self, individual: Any) -> float:
        """Give the size of an evaluated individual."""
        if keeps_values(individual.fitness):
            return size_of(individual)
        return len(individual) if isinstance(individual, Sized) else 1

    def describe(self, archive: Any, leaders: list[Any], population: list[Any]) -> dict[str, Any]:
        """Give a generation's fields for the logbook."""
        return {
            "members": len(archive),
            "best": max(one.fitness for one in leaders).values[0],
            "mean_size": fmean(map(self.size, population)),
        }

    def front(self, leaders: list[Any]) -> list[Any]:
        """Choose and order those of the best individuals that make the result."""
        return leaders


def evaluator_of(toolbox: Any) -> Evaluator:
    """Return a toolbox's evaluator, or the one whose ``evaluate`` it took, or a plain one."""
    owner = getattr(function_of(toolbox.evaluate), "__self__", None)
    for candidate in (getattr(toolbox, "evaluator", None), owner):
        if isinstance(candidate, Evaluator):
            return candidate
    return Evaluator()


def _genes_text(genes: Any) -> str:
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
        return _genes_text(sorted(map(_genes_text, genes.items())))
    if isinstance(genes, Set):
        return _genes_text(sorted(map(_genes_text, genes)))
    if isinstance(genes, Iterable):
        return f"[{', '.join(map(_genes_text, genes))}]"
    if hasattr(genes, "__dict__") and not callable(genes):
        return _genes_text({name: part for name, part in vars(genes).items() if name != "fitness"})
    return getattr(genes, "__name__", None) or repr(genes)


def check_limits(
    max_time: float | Deadline | None, max_fits: int | None, patience: int | None
) -> None:
    """Raise `ValueError` unless each limit is None or positive."""
    seconds = max_time.seconds if isinstance(max_time, Deadline) else max_time
    for name, limit in {"max_time": seconds, "max_fits": max_fits, "patience": patience}.items():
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
        max_time: float | Deadline | None,
        max_fits: int | None,
        patience: int | None,
    ) -> None:
        check_limits(max_time, max_fits, patience)
        has_budget = (generations, max_fits, patience) != (None, None, None)
        self.has_settled = None if has_budget else getattr(toolbox, "has_settled", None)
        self._toolbox, self.evaluator = toolbox, evaluator_of(toolbox)
        self._deadline = Deadline.after(max_time)
        self._max_fits, self._patience = max_fits or math.inf, patience or math.inf
        self._tally, self.cut_short = self.evaluator.tally, False
        self._threads: Map = map

    def reached(self, fits: int, stagnant_generations: int = 0) -> str | None:
        """Name the limit that has been reached, if any."""
        if fits >= self._max_fits:
            return "max_fits"
        if stagnant_generations >= self._patience:
            return "patience"
        return "max_time" if self._deadline.has_passed else None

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
