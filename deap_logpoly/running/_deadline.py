"""A limit on time, by the wall clock or by any other."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Deadline:
    """So many `seconds` after a `start`. The usual clock means the same in every process."""

    start: float
    seconds: float
    clock: Callable[[], float] = time.time

    @classmethod
    def after(cls, max_time: "float | Deadline | None") -> "Deadline":
        """Start to count the seconds of a ``max_time``. One that is running goes on."""
        return (
            max_time if isinstance(max_time, Deadline) else cls(time.time(), max_time or math.inf)
        )

    @property
    def has_passed(self) -> bool:
        """Whether the time is up."""
        return self.clock() >= self.start + self.seconds

    def share(self, share: float, *, from_now: bool = False) -> "Deadline":
        """Give the deadline of a share of the seconds."""
        start = self.clock() if from_now else self.start
        return replace(self, start=start, seconds=share * self.seconds)
