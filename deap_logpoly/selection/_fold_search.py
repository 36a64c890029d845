"""The search of one fold, and what is kept of it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..evolution import Toolbox
from ..glm import single_threaded
from ..model import Task
from ..polynomial import Polynomial
from ..running import Found, Result, evolve
from ..search import Forms, Problem, Settings
from ..terminals import TrainingSet

_LEAST_GENERATIONS = 20


def found_by(toolbox: Toolbox, result: Result) -> Found:
    """Read a finished run, whichever fitness its individuals have."""
    guide = toolbox.guide
    shortest = guide.grammar.completed([])
    best = {0: Polynomial(), len(shortest): shortest}
    # Of one size, the best comes first.
    best |= {len(p): p for p in map(guide.polynomial, reversed(list(toolbox.archive)))}
    sizes = [max(size for size in best if size <= most) for most in range(max(best) + 1)]
    return Found([best[size].ordered() for size in sizes], result.logbook[-1]["fits"])


@dataclass(frozen=True, eq=False)
class FoldSearch:
    """All that a worker needs to search a fold's `training` rows.

    Attributes
    ----------
    deadline
        When to stop, in seconds since the epoch, as those mean the same in every process.
    """

    training: TrainingSet
    forms: Forms
    task: Task
    settings: Settings
    make_toolbox: Callable[[Problem], Toolbox]
    seed: int
    max_fits: int | None
    deadline: float

    def run(self) -> Found | None:
        """Search. Give None if the time is up before the first population is whole."""
        if time.time() >= self.deadline:
            return None
        with single_threaded():
            problem = Problem(self.training, self.task, self.settings, self.forms)
            toolbox = self.make_toolbox(problem)
            result = self._evolve(toolbox)
        if result.stop_reason == "interrupted":
            raise KeyboardInterrupt
        if time.time() >= self.deadline and result.generation == 0:
            return None
        return found_by(toolbox, result)

    def _evolve(self, toolbox: Toolbox) -> Result:
        """Evolve until a formula beats chance, and a generation no longer gains much."""

        def has_enough(result: Result) -> bool:
            fits = toolbox.guide.fits_of(toolbox.archive)
            criteria = {len(fit.polynomial): fit.criterion for fit in fits}
            return toolbox.guide.has_signal(criteria) and toolbox.gains_little(result.logbook, 1)

        # Up to 40, the bound does not follow the last search. So a checkpoint can be
        # taken further, and gives what an unbroken run would.
        generations = toolbox.settings.generations
        seconds = max(self.deadline - time.time(), 1e-3)
        return evolve(
            toolbox,
            random_state=self.seed,
            generations=0 if generations == 0 else max(_LEAST_GENERATIONS, (generations or 0) // 2),
            max_fits=self.max_fits,
            max_time=seconds if seconds < math.inf else None,
            callback=has_enough,
        )
