"""One search on part of the rows, and how its front does on the rest."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..evolution import Result, Toolbox, evolve
from ..glm import single_threaded
from ..model import Task
from ..polynomial import Polynomial, Term
from ..search import Candidate, Forms, Problem, Settings
from ..variables import SampleValues, TrainingSet

SHRINKAGES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
"""Held-out scores are also tried at these shares of their distance from the shortest formula's."""
_LEAST_GENERATIONS = 20
_PATIENCE, _CLEAR_GAIN = 4, 2.0
"""An island has settled when so many generations have cut its best criterion by less than this."""
_ENOUGH_FITS = 110
"""By then the size is clear. Polishing the formula is left to the search on all rows."""
_MOST_LINEAR_TERMS = 500
SCORING_FITS = 3
"""After its search, an island fits the constant, the required terms and a linear model."""

Select = Callable[[list[Any], int], list[Any]]


@dataclass(frozen=True, eq=False)
class Findings:
    """What an island found. Entry k is about its best formula of at most k terms.

    The last row of `losses` and the last of the `scores` are about a linear model of all inputs.

    Attributes
    ----------
    losses : ndarray of shape (formulas + 1, shrinkages, held-out rows)
        Each row's loss, times its weight.
    shortest
        The number of required terms.
    """

    formulas: list[list[Term]]
    losses: np.ndarray
    scores: list[float]
    shortest: int
    fits: int


@dataclass(frozen=True, eq=False)
class Island:
    """All that a worker needs for one search.

    Attributes
    ----------
    deadline
        When to stop, in seconds since the epoch, as those mean the same in every process.
    """

    data: TrainingSet
    forms: Forms
    held_out: np.ndarray
    task: Task
    settings: Settings
    make_toolbox: Callable[[Problem], Toolbox]
    seed: int
    max_fits: int | None
    deadline: float

    def run(self) -> Findings | None:
        """Search and score. Give None if the time is up before the first population is whole."""
        if time.time() >= self.deadline:
            return None
        with single_threaded():
            training = self.data[np.flatnonzero(~self.held_out)].relearnt()
            problem = Problem(training, self.task, self.settings, self.forms)
            toolbox = self.make_toolbox(problem)
            result = self._evolve(toolbox)
            if result.stop_reason == "interrupted":
                raise KeyboardInterrupt
            if time.time() >= self.deadline and result.generation == 0:
                return None
            fits = toolbox.guide.fits_of(toolbox.archive)
            return self._findings(problem, fits, result.logbook[-1]["fits"])

    def _evolve(self, toolbox: Toolbox) -> Result:
        """Evolve until the best formula has settled. While nothing beats chance, keep looking."""
        history: list[float] = []

        def has_settled(result: Result) -> bool:
            fits = toolbox.guide.fits_of(toolbox.archive)
            best = min(fit.criterion for fit in fits)
            history.append(best)
            recent_gain = history[-1 - _PATIENCE] - best if history[_PATIENCE:] else math.inf
            is_done = recent_gain < _CLEAR_GAIN or result.logbook[-1]["fits"] > _ENOUGH_FITS
            criteria = {len(fit.polynomial): fit.criterion for fit in fits}
            return is_done and toolbox.guide.has_signal(criteria)

        seconds = max(self.deadline - time.time(), 1e-3)
        return evolve(
            toolbox,
            random_state=self.seed,
            generations=island_generations(self.settings.generations),
            max_fits=self.max_fits,
            max_time=seconds if seconds < math.inf else None,
            callback=has_settled,
        )

    def _findings(self, problem: Problem, members: list[Candidate], fits: int) -> Findings:
        shortest = problem.grammar.completed([])
        fewest = {Polynomial(), shortest}
        front = _best_within_each_size([*map(problem.fitter, fewest), *members])
        lines = [(index,) for index in problem.forms.plainest[:_MOST_LINEAR_TERMS]]
        linear = problem.fitter(Polynomial(problem.grammar.repaired(lines)))

        values = SampleValues(replace(self.data, variables=problem.data.variables), self.held_out)
        rows = self.data.outcomes[self.held_out]
        family = self.task.family(rows)
        predictions = [problem.scores(fit, values) for fit in (*front, linear)]
        base = predictions[len(shortest)]
        losses = [
            [family.losses_of_model(base + share * (scores - base)) for share in SHRINKAGES]
            for scores in predictions
        ]
        return Findings(
            formulas=[fit.polynomial.ordered() for fit in front],
            losses=rows.weights * np.array(losses),
            scores=[self._auc(scores) for scores in predictions],
            shortest=len(shortest),
            fits=fits + len(fewest) + 1,
        )

    def _auc(self, scores: np.ndarray) -> float:
        """Give the held-out AUC, or NaN for a number or for rows of one class."""
        rows = self.data.outcomes[self.held_out]
        if len(rows.strata()) < 2:
            return math.nan
        return self.task.measures(rows.y, scores, rows.weights)[self.task.measure]


def make_toolbox(
    problem: Problem, select: Select | None, customise: Callable[[Toolbox], object] | None
) -> Toolbox:
    """Make the toolbox of one search, with the user's changes."""
    toolbox = Toolbox(problem)
    if select is not None:
        toolbox.register("select", select)
    if customise is not None:
        customise(toolbox)
        toolbox.customise = customise
    return toolbox


def island_generations(final_generations: int) -> int:
    """Bound an island's generations.

    Up to the default, the bound does not follow the final search. So a checkpoint can be taken
    further, and gives what an unbroken run would.
    """
    return max(_LEAST_GENERATIONS, final_generations // 2) if final_generations else 0


def _best_within_each_size(fits: list[Candidate]) -> list[Candidate]:
    """List the best fit of each size from 0. One that does worse than a shorter one gives way."""
    by_size = {len(f.polynomial): f for f in sorted(fits, key=lambda fit: -fit.criterion)}
    front = [by_size[0]]
    for size in range(1, max(by_size) + 1):
        fit, shorter = by_size.get(size, front[-1]), front[-1]
        is_gain = fit.deviance < shorter.deviance or not shorter.polynomial
        front.append(fit if is_gain else shorter)
    return front
