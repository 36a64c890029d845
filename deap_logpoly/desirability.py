"""Derringer and Suich's desirability functions, which blend several goals into one score.

Each maps a measure to the range from 0 (unacceptable) to 1 (ideal). A `shape` above 1 makes a
goal harder to satisfy, and one below 1 easier. A `floor` is the least value that a function
gives, so that missing this goal does not veto the others.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["LargerIsBetter", "OnTarget", "Overall", "SmallerIsBetter"]


@dataclass(frozen=True)
class _Limits:
    low: float
    high: float
    shape: float = 1.0
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"low must be below high, and both finite: {self.low}, {self.high}.")
        if not 0 < self.shape < math.inf:
            raise ValueError(f"shape must be positive, not {self.shape}.")
        if not 0 <= self.floor < 1:
            raise ValueError(f"floor must be at least 0 and below 1, not {self.floor}.")

    def _ramp(self, value: ArrayLike, worst: float, best: float) -> np.ndarray:
        progress = np.clip((np.asarray(value, dtype=float) - worst) / (best - worst), 0, 1)
        return np.fmax(progress**self.shape, self.floor)  # fmax also takes NaN to the floor.


class LargerIsBetter(_Limits):
    """Rises from 0 at `low` to 1 at `high`."""

    def __call__(self, value: ArrayLike) -> np.ndarray:
        return self._ramp(value, self.low, self.high)


class SmallerIsBetter(_Limits):
    """Falls from 1 at `low` to 0 at `high`."""

    def __call__(self, value: ArrayLike) -> np.ndarray:
        return self._ramp(value, self.high, self.low)


@dataclass(frozen=True)
class OnTarget:
    """Rises from 0 at `low` to 1 at `target`, and falls to 0 at `high`.

    `shape` bends the rising side, and the falling one too unless `high_shape` is given.
    """

    low: float
    target: float
    high: float
    shape: float = 1.0
    high_shape: float | None = None
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not self.low < self.target < self.high:
            raise ValueError("target must lie between low and high.")
        self._sides()

    def __call__(self, value: ArrayLike) -> np.ndarray:
        rising, falling = self._sides()
        return np.minimum(rising(value), falling(value))

    def _sides(self) -> tuple[LargerIsBetter, SmallerIsBetter]:
        high_shape = self.shape if self.high_shape is None else self.high_shape
        return (
            LargerIsBetter(self.low, self.target, self.shape, self.floor),
            SmallerIsBetter(self.target, self.high, high_shape, self.floor),
        )


class Overall:
    """The geometric mean of desirabilities, called with one value for each. Any zero gives zero."""

    def __init__(self, *parts: LargerIsBetter | SmallerIsBetter | OnTarget) -> None:
        if not parts:
            raise ValueError("Overall needs at least one desirability function.")
        self.parts = parts

    def __call__(self, *values: ArrayLike) -> np.ndarray:
        if len(values) != len(self.parts):
            raise ValueError(f"Expected {len(self.parts)} values, but got {len(values)}.")
        scores = [part(value) for part, value in zip(self.parts, values, strict=True)]
        return np.prod(np.broadcast_arrays(*scores), axis=0) ** (1 / len(scores))

    def __repr__(self) -> str:
        return f"Overall({', '.join(map(repr, self.parts))})"
