"""The search of one fold, and what is kept of it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..evolution import Toolbox
from ..glm import single_threaded
from ..model import Task
from ..polynomial import Polynomial, Term
from ..running import Result, evolve
from ..search import Forms, Problem, Settings
from ..variables import TrainingSet

_LEAST_GENERATIONS = 20


@dataclass(frozen=True)
class Found:
    """What a search found. Entry k of the `formulas` is its best of at most k terms."""

    formulas: list[list[Term]]
    fits: int

    @classmethod
    def of(cls, toolbox: Toolbox, result: Result) -> "Found":
        """Read a finished run, whichever fitness its individuals have."""
        guide = toolbox.guide
        shortest = guide.grammar.completed([])
        best = {0: Polynomial(), len(shortest): shortest}
        # Of one size, the best comes first.
        best |= {len(p): p for p in map(guide.polynomial, reversed(list(toolbox.archive)))}
        sizes = [max(size for size in best if size <= most) for most in range(max(best) + 1)]
        return cls([best[size].ordered() for size in sizes], result.logbook[-1]["fits"])

    @property
    def terms(self) -> list[Term]:
        """The terms of all formulas."""
        return list(dict.fromkeys(term for formula in self.formulas for term in formula))

    def formula(self, size: int) -> list[Term]:
        """Return the best formula of at most so many terms."""
        return self.formulas[min(size, len(self.formulas) - 1)]

    def is_sound(self, variables: int) -> bool:
        """Tell whether this could have been found in a table of so many variables."""
        return (
            len(self.formulas) > 0
            and all(len(formula) <= size for size, formula in enumerate(self.formulas))
            and all(term and min(term) >= 0 and max(term) < variables for term in self.terms)
            and self.fits >= 0
        )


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
        return Found.of(toolbox, result)

    def _evolve(self, toolbox: Toolbox) -> Result:
        """Evolve until a formula beats chance, and a generation no longer gains much."""

        def has_enough(result: Result) -> bool:
            fits = toolbox.guide.fits_of(toolbox.archive)
            criteria = {len(fit.polynomial): fit.criterion for fit in fits}
            return toolbox.guide.has_signal(criteria) and toolbox.gains_little(result.logbook, 1)

        # Up to the default, the bound does not follow the last search. So a checkpoint can be
        # taken further, and gives what an unbroken run would.
        generations = toolbox.settings.generations
        seconds = max(self.deadline - time.time(), 1e-3)
        return evolve(
            toolbox,
            random_state=self.seed,
            generations=max(_LEAST_GENERATIONS, generations // 2) if generations else 0,
            max_fits=self.max_fits,
            max_time=seconds if seconds < math.inf else None,
            callback=has_enough,
        )
