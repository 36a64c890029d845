"""The paper's bounded non-dominated set (Hunter, section 4)."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..polynomial import Polynomial
from ._fitness import fit_of
from ._niching import DISTANCES

Entries = dict[Polynomial, Any]


class Archive(Sequence[Any]):
    """The best individuals found so far, by growing size. Pass it as ``halloffame=``.

    It holds one entry for each polynomial, from its smallest tree, and only individuals whose
    fitness carries a fit. An update does not depend on the order of the population, and a repeat
    of it changes nothing.

    Parameters
    ----------
    maxsize
        Past this many members the most crowded go first; the best of each size goes last.
        None sets no bound.
    best_per_size
        Keep, for each size, the model with the best criterion instead of the non-dominated set.
    distance, neighbours
        How crowding is measured; see `selNichedPareto`.
    """

    def __init__(
        self,
        maxsize: int | None = 25,
        *,
        best_per_size: bool = False,
        distance: str = "degree",
        neighbours: int = 3,
    ) -> None:
        if maxsize is not None and maxsize < 1:
            raise ValueError(f"maxsize must be at least 1, not {maxsize}.")
        self.maxsize, self.best_per_size = maxsize, best_per_size
        self.distance, self.neighbours = distance, neighbours
        self.items: list[Any] = []

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    def clear(self) -> None:
        """Forget every member."""
        self.items = []

    def update(self, population: Iterable[Any]) -> None:
        """Filter the members and copies of `population` together."""
        offered = _smallest_trees(population)
        pool = _smallest_trees([*self.items, *offered.values()])
        members, cleared = set(map(id, self.items)), set[int]()
        # Tolerant dominance is not transitive: once a member is gone, one that it kept out may
        # get in. Settling that now is what makes a repeated update change nothing.
        while True:
            best = (
                _best_of_each_size(pool)
                if self.best_per_size
                else _nondominated(pool, members, cleared)
            )
            kept = self._pruned(best)
            remaining = _smallest_trees([*kept.values(), *offered.values()])
            if len(remaining) == len(pool) and all(remaining[p] is pool[p] for p in pool):
                break
            pool, cleared = remaining, set(map(id, best.values()))
        self.items = [one if id(one) in members else copy.deepcopy(one) for one in kept.values()]

    def _pruned(self, entries: Entries) -> Entries:
        if self.maxsize is None or len(entries) <= self.maxsize:
            return entries
        members = list(entries.values())
        sizes = np.array([_size(member) for member in members])
        # Entries come by size and then best first. Higher ranks are protected for longer.
        ranks = np.r_[True, sizes[1:] != sizes[:-1]].astype(float)
        ranks[0] = 2
        ranks[np.argmax([member.fitness.wvalues[0] for member in members])] = 3
        distances = DISTANCES[self.distance](list(entries))
        np.fill_diagonal(distances, np.inf)
        for count in range(len(members), self.maxsize, -1):
            room = np.sort(distances)[:, : min(self.neighbours, count - 1)].sum(axis=1)
            crowded = np.lexsort((-np.arange(len(members)), room, ranks))[0]
            ranks[crowded] = distances[:, crowded] = np.inf
        return {p: entries[p] for p, rank in zip(entries, ranks, strict=True) if rank < np.inf}


def _best_of_each_size(pool: Entries) -> Entries:
    ranked = sorted(pool, key=lambda polynomial: pool[polynomial].fitness.evaluation.fit.criterion)
    best = {_size(pool[polynomial]): polynomial for polynomial in reversed(ranked)}
    return {best[size]: pool[best[size]] for size in sorted(best)}


def _nondominated(pool: Entries, members: set[int], cleared: set[int]) -> Entries:
    """Filter the pool. By ``id``: no member dominates another, and nobody dominates the cleared."""
    # With the strongest first, the search for a dominator mostly ends at once.
    everyone = sorted(pool.values(), key=lambda one: one.fitness.wvalues, reverse=True)
    rivals = [(_size(one), one.fitness) for one in everyone]
    newcomers = [
        rival for rival, one in zip(rivals, everyone, strict=True) if id(one) not in members
    ]

    def dominated(individual: Any) -> bool:
        size, fitness = _size(individual), individual.fitness
        others = newcomers if id(individual) in members else rivals
        return any(other.dominates(fitness) for other_size, other in others if other_size <= size)

    return {
        polynomial: one
        for polynomial, one in pool.items()
        if id(one) in cleared or not dominated(one)
    }


def _smallest_trees(individuals: Iterable[Any]) -> Entries:
    """Map each polynomial to its smallest tree, in order of size and then best first."""
    entries: Entries = {}
    fitted = [(fit, one) for one in individuals if (fit := fit_of(one)) and fit.polynomial]
    fitted.sort(
        key=lambda pair: (
            _size(pair[1]),
            -pair[1].fitness.wvalues[0],
            hash(pair[0].polynomial),
            len(pair[1]),
        )
    )
    for fit, individual in fitted:
        entries.setdefault(fit.polynomial, individual)
    return entries


def _size(individual: Any) -> float:
    return -individual.fitness.wvalues[-1]
