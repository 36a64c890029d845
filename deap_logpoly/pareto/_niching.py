"""How far apart polynomials are, and how lonely one is among others (Hunter, section 4.2)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..polynomial import Polynomial

Niche = Callable[[list[float]], float]
"""Scores a contender from its distances to the mating pool. The larger score wins."""


@dataclass(frozen=True)
class NearestNeighbours:
    """The mean distance to the `k` nearest members of the mating pool (eq. 11)."""

    k: int = 3

    def __post_init__(self) -> None:
        if self.k < 1:
            raise ValueError(f"k must be at least 1, not {self.k}.")

    def __call__(self, distances: list[float]) -> float:
        nearest = sorted(distances)[: self.k]
        return math.fsum(nearest) / len(nearest) if nearest else 0.0


@dataclass(frozen=True)
class NicheCount:
    """Horn's niche count, negated: each member within `radius` counts 1 - distance / radius."""

    radius: float

    def __post_init__(self) -> None:
        if not self.radius > 0:
            raise ValueError(f"radius must be positive, not {self.radius}.")

    def __call__(self, distances: list[float]) -> float:
        return -math.fsum(1 - d / self.radius for d in distances if d < self.radius)


def degree_distances(polynomials: Sequence[Polynomial]) -> np.ndarray:
    """Apply eq. 10 to all pairs: the summed degree of the terms in exactly one of the two."""
    holds, degrees = _incidence(polynomials)
    shared = (holds * degrees) @ holds.T
    return shared.diagonal()[:, None] + shared.diagonal() - 2 * shared


def share_distances(polynomials: Sequence[Polynomial]) -> np.ndarray:
    """For all pairs, the share of their terms that is not common to both, from 0 to 1."""
    holds, _ = _incidence(polynomials)
    shared = holds @ holds.T
    either = shared.diagonal()[:, None] + shared.diagonal() - shared
    return (either - shared) / np.maximum(either, 1)


def _incidence(polynomials: Sequence[Polynomial]) -> tuple[np.ndarray, np.ndarray]:
    """Return which polynomial holds which term, and the degrees of the terms."""
    terms = list(chain.from_iterable(polynomials))
    numbers = {term: number for number, term in enumerate(set(terms))}
    rows = np.repeat(np.arange(len(polynomials)), list(map(len, polynomials)))
    holds = np.zeros((len(polynomials), len(numbers)))
    holds[rows, np.fromiter(map(numbers.__getitem__, terms), int, len(terms))] = 1
    return holds, np.fromiter(map(len, numbers), float, len(numbers))


DISTANCES = {"degree": degree_distances, "share": share_distances}
