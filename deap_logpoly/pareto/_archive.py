"""The paper's bounded non-dominated set (Hunter, section 4)."""

import bisect
import copy
import math
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import ge, neg
from typing import Any

import numpy as np

from ._distances import Distance, check_distance, distances_between
from ._fitness import ROCFitness, evaluation_of, fit_of, further_objectives, is_dominated, size_of


class Archive(Sequence[Any]):
    """The best individuals found so far, by growing size. Pass it as ``halloffame=``.

    It takes any individuals with any DEAP fitness. In a fitness that is not ours, the last
    objective stands for the size. A polynomial has one entry, from its smallest tree. Other
    individuals share an entry if they have equal fitnesses and no distance between them. A repeat
    of an update changes nothing, and the order of the population only decides between such twins.

    It has the members of ``tools.HallOfFame``, but its first individual is the smallest, where
    that one's is the best.

    An individual that was given a plain tuple as a penalty stays out. That is any `ROCFitness`
    without a curve, and any other plain tuple among values that carry a curve or a fit.

    Parameters
    ----------
    maxsize
        Past this many members the most crowded go first; the best of each size goes last.
        None sets no bound.
    best_per_size
        Keep the best of each size instead of the non-dominated set. That is the polynomial with
        the best criterion, or else the individual with the best first objective. With further
        objectives, such as a cost, each size keeps its trade-offs between that and them.
    distance, neighbours
        How crowding is measured; see `selNichedPareto`.

    Examples
    --------
    >>> from types import SimpleNamespace
    >>> pairs = [(0.5, 1), (0.2, 4), (0.3, 5)]
    >>> archive = lp.Archive(25)
    >>> archive.update([SimpleNamespace(fitness=lp.ErrorFitness(pair)) for pair in pairs])
    >>> [member.fitness.values for member in archive]
    [(0.5, 1.0), (0.2, 4.0)]
    """

    def __init__(
        self,
        maxsize: int | None = 25,
        *,
        best_per_size: bool = False,
        distance: Distance = "degree",
        neighbours: int = 3,
    ) -> None:
        if maxsize is not None and maxsize < 1:
            raise ValueError(f"maxsize must be at least 1, not {maxsize}.")
        if neighbours < 1:
            raise ValueError(f"neighbours must be at least 1, not {neighbours}.")
        check_distance(distance)
        self.maxsize, self.best_per_size = maxsize, best_per_size
        self.distance, self.neighbours = distance, neighbours
        self.items: list[Any] = []
        self._is_updated, self._idle_selections = False, 0

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    @property
    def keys(self) -> list[Any]:
        """The members' fitnesses, from the last member to the first, as in ``tools.HallOfFame``."""
        return [member.fitness for member in reversed(self.items)]

    def insert(self, item: Any) -> None:
        """Add a copy of an individual, however good. The next `update` may drop it."""
        bisect.insort(self.items, copy.deepcopy(item), key=_rank)

    def remove(self, index: int) -> None:
        """Drop the member at this position."""
        del self.items[index]

    def warn_if_never_updated(self) -> None:
        """Warn once if a selector comes back to an archive that nothing fills."""
        if not (self._is_updated or self.items):
            self._idle_selections += 1
            if self._idle_selections == 2:  # A loop may select once before its first update.
                warnings.warn(
                    "Nothing fills the selector's archive, so the tournament has no elitism. Pass "
                    "that archive as halloffame=toolbox.archive, or select without one.",
                    stacklevel=3,
                )

    def clear(self) -> None:
        """Forget every member."""
        self.items = []

    def update(self, population: Iterable[Any]) -> None:
        """Filter the members and copies of `population` together."""
        offered, self._is_updated = list(population), True
        pool = self._entries([*self.items, *offered])
        if offered and not pool and not any(map(fit_of, offered)):
            warnings.warn(
                "The archive took nobody, as no fitness has an ROC curve. Let evaluate return "
                "roc_values(...) or toolbox.evaluate(tree) + (more,), and not a plain tuple.",
                stacklevel=2,
            )
        members, cleared = _ids(self.items), set[int]()
        # Tolerant dominance is not transitive: once a member is gone, one that it kept out may
        # get in. Settling that now is what makes a repeated update change nothing.
        while True:
            best = (
                _best_of_each_size(pool)
                if self.best_per_size
                else _nondominated(pool, members, cleared)
            )
            kept = self._pruned(best)
            if self.best_per_size and len(kept) == len(best):
                break
            remaining = self._entries([*kept, *offered])
            if _ids(remaining) == _ids(pool):
                break
            pool, cleared = remaining, _ids(best)
        self.items = [one if id(one) in members else copy.deepcopy(one) for one in kept]

    def _entries(self, individuals: list[Any]) -> list[Any]:
        """Keep one of all twins that may enter, in order of size and then best first."""
        entries, alike = [], defaultdict[Any, list[Any]](list)
        for one in sorted(_admissible(individuals), key=_rank):
            fit = fit_of(one)
            others = alike[
                (fit.polynomial, further_objectives(one)) if fit else one.fitness.wvalues
            ]
            if not others or not (fit or any(self._are_twins(one, other) for other in others)):
                others.append(one)
                entries.append(one)
        return entries

    def _are_twins(self, a: Any, b: Any) -> bool:
        apart = a is not b and callable(self.distance) and self.distance(a, b) > 0
        return a.fitness == b.fitness and not apart

    def _pruned(self, entries: list[Any]) -> list[Any]:
        if self.maxsize is None or len(entries) <= self.maxsize:
            return entries
        sizes = np.array(list(map(size_of, entries)))
        # Entries come by size and then best first. Higher ranks are protected for longer.
        ranks = np.r_[True, sizes[1:] != sizes[:-1]].astype(float)
        ranks[0] = 2
        ranks[np.argmax([one.fitness.wvalues[0] for one in entries])] = 3
        distances = distances_between(entries, self.distance)
        np.fill_diagonal(distances, np.inf)
        for count in range(len(entries), self.maxsize, -1):
            room = np.sort(distances)[:, : min(self.neighbours, count - 1)].sum(axis=1)
            crowded = np.lexsort((-np.arange(len(entries)), room, ranks))[0]
            ranks[crowded] = distances[:, crowded] = np.inf
        return [one for one, rank in zip(entries, ranks, strict=True) if rank < np.inf]


def _admissible(individuals: list[Any]) -> list[Any]:
    if carrying := list(filter(evaluation_of, individuals)):
        return [one for one in carrying if (fit := fit_of(one)) is None or fit.polynomial]
    return [
        one
        for one in individuals
        if one.fitness.valid
        and not isinstance(one.fitness, ROCFitness)
        and not any(map(math.isnan, one.fitness.wvalues))
    ]


def _rank(individual: Any) -> tuple[Any, ...]:
    """Sort by size and then best first, and settle ties without regard to the order given."""
    rank = size_of(individual), *map(neg, individual.fitness.wvalues)
    if fit := fit_of(individual):
        return *rank, hash(fit.polynomial), len(individual)
    evaluation = evaluation_of(individual)
    return *rank, zlib.crc32(evaluation.roc.true_negatives.tobytes()) if evaluation else 0


def _best_of_each_size(pool: list[Any]) -> list[Any]:
    ranked = sorted(pool, key=lambda one: fit.criterion if (fit := fit_of(one)) else 0)
    kept, best = set(), defaultdict[float, list[tuple[float, ...]]](list)
    for one in ranked:
        further, better = further_objectives(one), best[size_of(one)]
        if not any(all(map(ge, other, further)) for other in better):
            better.append(further)
            kept.add(id(one))
    return [one for one in pool if id(one) in kept]


def _nondominated(pool: list[Any], members: set[int], cleared: set[int]) -> list[Any]:
    """Filter the pool. By ``id``: no member dominates another, and nobody dominates the cleared."""
    # With the strongest first, the search for a dominator mostly ends at once.
    everyone = sorted(pool, key=lambda one: one.fitness.wvalues, reverse=True)
    rivals = [one.fitness for one in everyone]
    newcomers = [one.fitness for one in everyone if id(one) not in members]
    return [
        one
        for one in pool
        if id(one) in cleared
        or not is_dominated(one.fitness, newcomers if id(one) in members else rivals)
    ]


def _ids(individuals: list[Any]) -> set[int]:
    return set(map(id, individuals))
