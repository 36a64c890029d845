"""Subsets as bit strings: the individual, two operators, and its cached evaluation."""

from __future__ import annotations

import hashlib
import random
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from deap import base, tools

from ..running import Evaluator, Map, describe_parameters
from ._scoring import AnyScorer, Folds

_MOST_CACHED = 50_000
_FREE = {"generations", "max_time", "max_fits", "patience", "callback", "progress", "n_jobs"}
"""Parameters that may change between two parts of one search."""
_COMPARED_OTHERWISE = {"checkpoint", "cv", "random_state"}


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


class SubsetEvaluator(Evaluator):
    """Scores each subset once, and turns its AUC and size into a fitness."""

    is_repeatable = True

    def __init__(
        self, scorer: Callable[[np.ndarray], float], merit: Callable[[float, int], Any] | None
    ) -> None:
        super().__init__()
        self._scorer, self._merit = scorer, merit
        self._cache: dict[str | None, tuple[float, float]] = {}
        self.has_scored, self._is_checked = False, False

    def __call__(self, bits: Sequence[int]) -> tuple[float]:
        return self.evaluate_all(self, [bits], [self.read(bits)], map)[0]

    def read(self, bits: Sequence[int]) -> str | None:
        return bytes(bits).decode() if any(bits) else None

    def evaluate_all(
        self, evaluate: Callable[..., Any], individuals: list[Any], keys: list[Any], map_: Map
    ) -> list[tuple[float]]:
        """Evaluate individuals, giving `map_` only the subsets that are new."""
        if not 0 < len(self._cache) <= _MOST_CACHED:
            self._cache = {None: (0.0, 0.0)}
        new = {
            key: np.flatnonzero(bits)
            for key, bits in zip(keys, individuals, strict=True)
            if key not in self._cache
        }
        for key, auc in zip(new, map_(self._scorer, new.values()), strict=True):
            merit = self._merit(auc, new[key].size) if self._merit and auc else auc
            self._cache[key] = auc, float(merit)
            self.tally.count(key)
            self.has_scored |= auc > 0
        if (
            new
            and not (self.has_scored or self._is_checked)
            and isinstance(self._scorer, AnyScorer)
        ):
            self._is_checked = True
            self._scorer.check_usable(next(iter(new.values())))
        return [self._cache[key][1:] for key in keys]

    def describe(self, archive: Any, leaders: list[Any], population: list[Any]) -> dict[str, Any]:
        best = leaders[0]
        return {
            "mean": fmean(individual.fitness.values[0] for individual in population),
            "best": self(best)[0],
            "auc": self._cache[self.read(best)][0],
            "size": sum(best),
            "subset": tuple(np.flatnonzero(best).tolist()),
        }


def describe_selection(
    parameters: dict[str, Any], X: np.ndarray, events: np.ndarray, folds: Folds
) -> dict[str, str]:
    """Describe what a checkpoint must match: the rows, the folds and the selector's parameters."""
    identity = {"data": _digest([X, events]), "folds": _digest([p for f in folds for p in f])}
    return identity | describe_parameters(parameters, but=_FREE | _COMPARED_OTHERWISE)


def _digest(arrays: list[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode() + array.astype("<f8").tobytes())
    return digest.hexdigest()
