"""The searches of one fit's folds: on workers, within its limits, and with its checkpoint."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from deap import base
from tqdm import tqdm

from ..evolution import Toolbox, stepwise_population
from ..folds import PARTS, held_out_flags
from ..glm import single_threaded
from ..model import Task
from ..polynomial import Polynomial
from ..running import (
    Checkpoint,
    Deadline,
    Folds,
    Found,
    RandomState,
    Result,
    check_limits,
    evolve,
    run_jobs,
)
from ..search import Forms, Problem, Settings
from ..storage import PathLike
from ..terminals import TrainingSet
from ..training import FEWEST_PATTERNS
from ._sample import Fold, mixed_table

_ENOUGH_HELD_OUT_ROWS = 2000
_LEAST_GENERATIONS = 20
_MOST_FOLDS = 100
_SHARE_OF_TIME = 0.35
"""The folds' share of ``max_time``. The reference takes about half as long as they do."""
_FEWEST_FITS = 2
"""A search needs the fits of the constant and of one formula."""

Select = Callable[[list[Any], int], list[Any]]


class NoFolds(Exception):
    """The rows or the limits do not allow searches on folds. The message says why."""


def usual_count(rows: int) -> int:
    """Hold out every row once. A long table needs one fold fewer, which suits two cores."""
    return PARTS - 1 if rows * (PARTS - 1) >= _ENOUGH_HELD_OUT_ROWS * PARTS else PARTS


def plan_folds(data: TrainingSet, rows: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Flag the rows that each of `count` folds holds out, or raise `NoFolds`."""
    patterns, units = data.input_patterns(rows).max() + 1, data.units(rows)
    if patterns < _patterns_needed(data, rows, patterns):
        raise NoFolds(f"the table has only {patterns} rows with different inputs")
    if units.max() + 1 < PARTS:
        raise NoFolds(f"the table has only {units.max() + 1} groups that share no row")
    taken = data.rows[rows]
    if taken.classes and sorted(map(len, taken.strata()))[-2] < PARTS:
        raise NoFolds(f"a class has under {PARTS} different rows")

    held_out = held_out_flags(taken, units, count, seed)
    least_values = min(len(np.unique(taken.y[~held])) for held in held_out)
    if least_values < max(2, taken.classes) or not np.ptp(taken.y[np.any(held_out, axis=0)]):
        raise NoFolds("a class or value of the target is too rare to be in every fold")
    return held_out


def _patterns_needed(data: TrainingSet, rows: np.ndarray, patterns: int) -> int:
    """Give the number of different rows of inputs from which folds are fair to a table."""
    is_whole_table = len(rows) == len(data.rows.y)
    if not is_whole_table or 2 * patterns >= len(data.copy_of):
        return FEWEST_PATTERNS
    # Where most rows are copies, a whole level can be held out at once, and would look like noise.
    texts = [cells for cells in data.cells.values() if isinstance(cells, pd.Categorical)]
    return max([FEWEST_PATTERNS, *(PARTS * len(cells.categories) for cells in texts)])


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
    """All that a worker needs to search a fold's `training` rows."""

    training: TrainingSet
    forms: Forms
    design_effects: dict[str, float]
    task: Task
    settings: Settings
    make_toolbox: Callable[[Problem], Toolbox]
    seed: int
    max_fits: int | None
    deadline: Deadline

    def run(self) -> Found | None:
        """Search. Give None if the time is up before the first population is whole."""
        if self.deadline.has_passed:
            return None
        with single_threaded():
            problem = Problem(
                self.training, self.task, self.settings, self.forms, self.design_effects
            )
            toolbox = self.make_toolbox(problem)
            result = self._evolve(toolbox)
        if result.stop_reason == "interrupted":
            raise KeyboardInterrupt
        if self.deadline.has_passed and result.generation == 0:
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
        return evolve(
            toolbox,
            random_state=self.seed,
            generations=0 if generations == 0 else max(_LEAST_GENERATIONS, (generations or 0) // 2),
            max_fits=self.max_fits,
            max_time=self.deadline,
            callback=has_enough,
        )


@dataclass
class Controls:
    """How a fit is run. `LogisticPolynomialClassifier` describes the fields."""

    folds: int | None
    select: Select | None
    customise: Callable[[Toolbox], object] | None
    max_time: float | Deadline | None
    max_fits: int | None
    patience: int | None
    callback: Callable[[Result], object] | None
    checkpoint: PathLike | None
    progress: bool
    n_jobs: int | None
    random_state: RandomState
    deadline: Deadline = field(init=False)

    def __post_init__(self) -> None:
        check_limits(self.max_time, self.max_fits, self.patience)
        self.deadline = Deadline.after(self.max_time)
        for name in ("callback", "customise"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function of one argument.")
        is_whole = isinstance(self.folds, Integral) and not isinstance(self.folds, bool)
        if self.folds is not None and not (is_whole and 0 <= self.folds <= _MOST_FOLDS):
            raise ValueError(
                f"folds must be None or a whole number from 0 to {_MOST_FOLDS}, not {self.folds!r}."
            )

    @property
    def make_toolbox(self) -> Callable[..., Toolbox]:
        """The function that makes each search's toolbox. It holds no more than a worker needs."""
        return partial(_customised_toolbox, select=self.select, customise=self.customise)


def _customised_toolbox(
    problem: Problem,
    starts: Sequence[Polynomial] = (),
    *,
    select: Select | None,
    customise: Callable[[Toolbox], object] | None,
) -> Toolbox:
    toolbox = Toolbox(problem)
    toolbox.register("population", stepwise_population, toolbox=toolbox, starts=starts)
    if select is not None:
        toolbox.register("select", select)
    if customise is not None:
        model = toolbox.model
        returned = customise(toolbox)
        if isinstance(returned, base.Toolbox) and returned is not toolbox:
            raise ValueError("customise must change the toolbox that it gets, and not a copy.")
        if toolbox.model is not model:
            raise ValueError("An estimator makes its own models, so toolbox.model must stay.")
        toolbox.customise = customise
    return toolbox


class FoldRunner:
    """The folds of one fit.

    Attributes
    ----------
    notices
        Why there are no folds, or fewer than planned.
    """

    def __init__(self, problem: Problem, controls: Controls, seed: int) -> None:
        self._problem, self._controls, self._seed = problem, controls, seed
        self.notices: list[str] = []
        self._finished: dict[int, Found] = {}
        path = controls.checkpoint
        self._file = (
            None if path is None else Checkpoint(controls.make_toolbox(problem), path, seed)
        )
        self._held_out = self._planned_folds()
        self._is_closed = False
        if self._file:
            self._resume(self._file)

    @property
    def found(self) -> list[Found]:
        """What the finished folds found, in their order."""
        return [found for _, found in sorted(self._finished.items())]

    def samples(self) -> list[Fold]:
        """List the finished folds, in their order."""
        table = mixed_table(self._problem, self._seed)
        return [
            Fold(self._problem, table, self._held_out[number], found)
            for number, found in sorted(self._finished.items())
        ]

    def run(self) -> None:
        """Search the folds that have not finished. After Ctrl-C, `samples` has those that have."""
        count = self._affordable_count()
        if self._held_out and not self._is_closed:
            try:
                self._search(count)
            except KeyboardInterrupt:
                self._note_missing_folds("the fit was interrupted")
                raise
        if len(self._finished) >= count:
            self._note_missing_folds(f"max_fits={self._controls.max_fits} is too few")
        elif self._is_closed:
            self._note_missing_folds("a limit stopped the run that began the checkpoint")
        else:
            self._note_missing_folds("max_time ran out")

    def _search(self, count: int) -> None:
        controls, problem = self._controls, self._problem
        numbers = [number for number in range(count) if number not in self._finished]
        searches = [
            FoldSearch(
                problem.data[problem.rows[~self._held_out[number]]],
                problem.forms,
                problem.design_effects,
                problem.task,
                replace(problem.settings, search_rows=None),
                controls.make_toolbox,
                seed=int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]),
                # The search on all rows gets as much as a fold, and whatever the folds leave.
                max_fits=controls.max_fits and int(controls.max_fits // (count + 1)),
                deadline=controls.deadline.share(_SHARE_OF_TIME),
            )
            for number in numbers
        ]
        done, is_hidden = count - len(numbers), not controls.progress
        bar = tqdm(total=count, initial=done, unit="fold", leave=False, disable=is_hidden)
        # Closing the jobs stops the workers, if Ctrl-C comes while a result is being stored.
        with bar, closing(run_jobs(FoldSearch.run, searches, controls.n_jobs)) as finished:
            for place, found in finished:
                if found is not None:
                    self._finished[numbers[place]] = found
                    self._save()
                bar.update()

    def _planned_folds(self) -> list[np.ndarray]:
        """Make the folds that the fit would have without limits."""
        problem, count = self._problem, self._controls.folds
        if count == 0 or (count is None and problem.settings.variation != "guided"):
            return []
        try:
            count = count or usual_count(len(problem.rows))
            return plan_folds(problem.data, problem.rows, count, self._seed)
        except NoFolds as reason:
            self._fall_back(str(reason))
            return []

    def _affordable_count(self) -> int:
        """Give the number of folds that ``max_fits`` allows, beside the search on all rows."""
        controls, planned = self._controls, len(self._held_out)
        if controls.max_fits is None:
            return planned
        # A forward selection takes a fit for each term, and the evolution as many again.
        fits_needed = _FEWEST_FITS * (1 if controls.folds else self._problem.settings.max_terms)
        return min(planned, max(0, int(controls.max_fits // fits_needed) - 1))

    def _note_missing_folds(self, reason: str) -> None:
        finished, planned = len(self._finished), len(self._held_out)
        if planned and not finished:
            self._fall_back(reason)
        elif finished < planned:
            self.notices.append(
                f"Only {finished} of {planned} resampled searches ran, because {reason}."
            )

    def _fall_back(self, reason: str) -> None:
        self.notices.append(
            f"The criterion chose the size, and not held-out folds, because {reason}."
        )

    def _resume(self, file: Checkpoint) -> None:
        """Take over a checkpoint's folds. Without ``folds``, their number is the file's."""
        if (stored := file.folds) is None:
            if file.has_begun and self._affordable_count() > 0:
                self._held_out = []
                self._fall_back("the checkpoint is of a search without them")
            return
        is_same_count = self._held_out and self._controls.folds in (None, len(stored.held_out))
        if not (is_same_count and stored.units == self._units):
            raise file.refusal("folds or groups")
        places = np.arange(len(self._units))
        self._held_out = [np.isin(places, rows) for rows in stored.held_out]
        self._finished = dict(stored.finished)
        # Once the search on all rows has begun from the folds that there were, none can join.
        self._is_closed = file.has_begun

    def _save(self) -> None:
        if self._file:
            held_out = [np.flatnonzero(flags).tolist() for flags in self._held_out]
            self._file.save(folds=Folds(self._units, held_out, self._finished))

    @cached_property
    def _units(self) -> list[int]:
        return self._problem.data.units(self._problem.rows, by_time=False).tolist()
