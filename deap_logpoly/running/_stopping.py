"""Reasons to end a run before its last generation."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any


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
