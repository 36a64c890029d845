"""How lonely an individual is among others (Hunter, section 4.2)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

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
