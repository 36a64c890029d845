"""Subsets as bit strings: the individual, its cached evaluation, and two operators."""

from __future__ import annotations

import hashlib
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from deap import base, tools

_MOST_CACHED = 50_000


class SubsetFitness(base.Fitness):
    """The chosen fitness, to be maximised."""

    weights = (1.0,)


class Subset(list[int]):
    """One bit for each column."""

    def __init__(self, bits: Iterable[int]) -> None:
        super().__init__(bits)
        self.fitness = SubsetFitness()

    def __deepcopy__(self, memo: dict[int, Any]) -> Subset:
        clone = Subset(self)
        clone.fitness.wvalues = self.fitness.wvalues
        return clone


def random_subset(columns: int, share: float) -> Subset:
    """Keep each column with probability `share`, and at least one."""
    bits = Subset(int(random.random() < share) for _ in range(columns))
    if not any(bits):
        bits[random.randrange(columns)] = 1
    return bits


def mutAddOrDrop(individual: list[int]) -> tuple[list[int]]:
    """Set one bit, clear one, or do both.

    In a sparse string, flipping a random bit would almost always add a column.
    """
    bits = np.array(individual, dtype=bool)
    kept, absent = np.flatnonzero(bits), np.flatnonzero(~bits)
    for positions in random.choice([[absent], [kept], [absent, kept]]):
        if positions.size:
            individual[positions[random.randrange(positions.size)]] ^= 1
    return (individual,)


def selElitist(
    individuals: Sequence[Any], k: int, elite: int, select: Callable[..., list[Any]]
) -> list[Any]:
    """Keep the best `elite` individuals, and let `select` choose the rest."""
    return tools.selBest(individuals, elite) + select(individuals, k - elite)


class SubsetEvaluator:
    """Scores each subset once, and turns its AUC and size into a fitness."""

    def __init__(
        self, scorer: Callable[[np.ndarray], float], merit: Callable[[float, int], Any] | None
    ) -> None:
        self._scorer, self._merit = scorer, merit
        self._cache: dict[bytes, tuple[float, float]] = {}
        self.fits = 0
        self.remembered: dict[int, None] = {}  # All that were counted, also before a resume.

    def __call__(self, bits: Sequence[int]) -> tuple[float]:
        return self.many([bits])[0]

    def auc(self, bits: Sequence[int]) -> float:
        """Return a subset's AUC, whichever fitness is in use."""
        self(bits)
        return self._cache[bytes(bits)][0]

    def many(
        self, individuals: Iterable[Sequence[int]], map_: Callable[..., Iterable[float]] = map
    ) -> list[tuple[float]]:
        """Evaluate individuals, giving `map_` only the subsets that are new."""
        if len(self.remembered) > _MOST_CACHED:
            self._cache, self.remembered = {}, {}
        keys = list(map(bytes, individuals))
        subsets = {
            key: np.frombuffer(key, np.uint8).nonzero()[0] for key in keys if key not in self._cache
        }
        self._cache |= {key: (0.0, 0.0) for key, subset in subsets.items() if not subset.size}
        subsets = {key: subset for key, subset in subsets.items() if subset.size}
        for key, auc in zip(subsets, map_(self._scorer, subsets.values()), strict=True):
            self._cache[key] = (
                auc,
                float(self._merit(auc, subsets[key].size)) if self._merit and auc else auc,
            )
            fingerprint = int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), signed=True)
            self.fits += fingerprint not in self.remembered
            self.remembered[fingerprint] = None
        return [self._cache[key][1:] for key in keys]
