"""One call that runs a toolbox."""

from collections.abc import Callable, Iterable, Sized
from statistics import fmean
from typing import Any

from deap import base, tools

from ..pareto import keeps_values, size_of
from ..running import (
    Algorithm,
    Plan,
    RandomState,
    Run,
    Stopping,
    WatchedSelector,
    run,
    seed_to_resume,
)
from ..storage import PathLike
from ._budget import Budget, Observer
from ._operators import best_criteria
from ._planning import archive_of, new_population, plan_for
from ._result import Result
from ._resuming import RunCheckpoint
from ._toolbox import Toolbox


def evolve(
    toolbox: base.Toolbox,
    *,
    algorithm: Algorithm | None = None,
    population: Iterable[Any] | None = None,
    random_state: RandomState = None,
    generations: int | None = None,
    population_size: int | None = None,
    crossover_rate: float | None = None,
    mutation_rate: float | None = None,
    max_time: float | None = None,
    max_fits: int | None = None,
    patience: int | None = None,
    callback: Callable[[Result], object] | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: int = 1,
    stats: tools.Statistics | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Result:
    """Run one of DEAP's algorithms, or your own, on any toolbox.

    One seed gives one front, with any workers and across a resume. The global random state is
    left as it was. Ctrl-C ends the run and keeps the front found so far.

    A guided search that is given no number of generations, `max_fits` or `patience` ends once 8
    generations have cut its best criterion by less than 2.

    Parameters
    ----------
    toolbox
        From `make_toolbox`, or any ``base.Toolbox`` with ``population``, ``evaluate``, ``select``,
        ``mate`` and ``mutate``. Its ``archive`` is emptied and filled. If it has none, the run
        keeps all non-dominated individuals.
    algorithm
        ``"simple"``, ``"mu_plus_lambda"``, ``"mu_comma_lambda"``, or a function with the signature
        of ``algorithms.eaSimple``, which is called with ``ngen=1``. The default is the first of:
        ``toolbox.algorithm``, ``"mu_plus_lambda"`` for a selector such as ``selNSGA2`` that needs
        it, that of the settings, and ``"simple"``.
    population
        Individuals to start from. The run evaluates copies of them. A checkpoint's population
        takes their place on a resume.
    random_state
        A seed or a NumPy generator.
    generations, population_size, crossover_rate, mutation_rate
        By default those of ``toolbox.settings``. Without settings they are 40, 100 or the size of
        `population`, 0.5 and 0.2. Under ``"simple"``, a starting population keeps its size.
    max_fits
        Stop at this many different evaluations, even within a generation.
    max_time, patience
        Stop after the generation that reaches this many seconds, or this many generations in a
        row in which the best of no size changed.
    callback
        Gets the `Result` so far after each generation, and stops the run by returning True.
    checkpoint, checkpoint_every
        A JSON file that is resumed if it exists, and how many generations pass between saves. It
        holds trees or lists of numbers.
    stats
        A ``tools.Statistics`` or ``MultiStatistics`` for the logbook.
    n_jobs
        Threads for evaluations, which polynomials use from 10,000 rows. A registered
        ``toolbox.map`` is used instead.
    progress
        Show a bar on standard error.

    Examples
    --------
    >>> toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere(), lp.Settings(max_terms=3))
    >>> result = lp.evolve(toolbox, generations=2, random_state=0)
    >>> [model.n_terms for model in result.front], result.stop_reason
    ([1, 2, 3], 'generations')
    """
    has_settled = None
    if isinstance(toolbox, Toolbox) and (generations, max_fits, patience) == (None, None, None):
        has_settled = toolbox.has_settled
    stopping = Stopping(max_time, max_fits, patience, has_settled)
    if callback is not None and not callable(callback):
        raise TypeError("callback must be a function of one argument.")
    if checkpoint_every < 1:
        raise ValueError(f"checkpoint_every must be at least 1, not {checkpoint_every}.")
    start = None if population is None else _checked_population(population)
    plan = plan_for(
        toolbox,
        algorithm,
        start,
        generations=generations,
        population_size=population_size,
        crossover_rate=crossover_rate,
        mutation_rate=mutation_rate,
    )
    if start and not plan.selects_survivors and population_size not in (None, len(start)):
        raise ValueError(
            f"The algorithm {plan.name!r} gets the {len(start)} individuals of population, so "
            f"population_size={population_size} cannot apply."
        )
    seed = seed_to_resume(random_state, checkpoint)
    evolution = Evolution(toolbox, plan, seed, stopping, start=start, stats=stats)
    if checkpoint is not None:
        evolution.resume(checkpoint, checkpoint_every)
    return evolution.run(callback, n_jobs, progress)


def _checked_population(population: Iterable[Any]) -> list[Any]:
    individuals = list(population)
    fitnesses = [getattr(individual, "fitness", None) for individual in individuals]
    if not individuals or not all(isinstance(fitness, base.Fitness) for fitness in fitnesses):
        raise ValueError(
            "population must hold at least one individual, each with a fitness. To start from an "
            "earlier result, pass its archive or its population."
        )
    return individuals


class Evolution:
    """One run of a toolbox. `evolve` describes the arguments."""

    def __init__(
        self,
        toolbox: base.Toolbox,
        plan: Plan,
        seed: int,
        stopping: Stopping,
        *,
        start: list[Any] | None = None,
        stats: tools.Statistics | None = None,
        observer: Observer | None = None,
    ) -> None:
        self._toolbox, self._plan, self._stopping = toolbox, plan, stopping
        self._start, self._stats = start, stats
        self._state = Run(seed, archive_of(toolbox))
        self._budget = Budget(toolbox, stopping, observer)
        self._saved: RunCheckpoint | None = None
        self._save_every = 1
        self._state.halloffame.clear()
        self._budget.tally.reset()

    def resume(self, path: PathLike, save_every: int) -> None:
        """Take up the run in a checkpoint, if there is one, and keep saving to it."""
        self._saved = RunCheckpoint(path, self._toolbox, self._plan, self._budget.tally)
        self._save_every = save_every
        self._saved.resume(self._state, self._start)
        if self._state.logbook:
            self._budget.next_generation()

    def run(
        self,
        callback: Callable[[Result], object] | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Result:
        """Run until there is a reason to stop."""
        state = self._state

        def after_generation() -> object:
            self._budget.next_generation()
            if state.generation % self._save_every == 0:
                self._save()
            return callback and state.generation > 0 and callback(Result(self._toolbox, state))

        if isinstance(self._stats, tools.MultiStatistics):
            for name, chapter in self._stats.items():  # These are the columns that DEAP prints.
                state.logbook.chapters[name].header = sorted([*chapter.fields, "gen", "nevals"])
        with self._budget.running(n_jobs):
            run(
                self._counting_toolbox(),
                self._plan,
                state,
                describe=self._describe,
                stopping=self._stopping,
                after_generation=after_generation,
                first_population=self._first_population,
                progress=progress,
            )
        if state.generation % self._save_every and state.stop_reason != "interrupted":
            self._save()
        return Result(self._toolbox, state)

    def _counting_toolbox(self) -> base.Toolbox:
        """Copy the toolbox for the algorithm, with all evaluations going through the budget."""
        toolbox = base.Toolbox()
        vars(toolbox).update(vars(self._toolbox))
        toolbox.evaluate, toolbox.map = self._budget.evaluate, self._budget.map
        if self._plan.is_simple:
            toolbox.select = WatchedSelector(toolbox.select)
        return toolbox

    def _first_population(self) -> list[Any]:
        if self._start is None:
            population = new_population(self._toolbox, self._plan.population_size)
        else:
            # DEAP's loops that select survivors draw two different parents for a crossover.
            needs_a_mate = len(self._start) == 1 and self._plan.selects_survivors
            population = list(map(self._toolbox.clone, self._start * (2 if needs_a_mate else 1)))
            for individual in population:  # They may have been evaluated on other rows.
                del individual.fitness.values
        if self._saved:
            self._saved.check(population)
        return population

    def _save(self) -> None:
        """Save the state, unless a limit changed it, so that a resume equals an unbroken run."""
        if self._saved and self._budget.cut_short:
            self._saved.save_seed(self._state)
        elif self._saved:
            self._saved.save(self._state)

    def _describe(self) -> dict[str, Any]:
        state = self._state
        fields = {
            "nevals": self._budget.nevals,
            "fits": self._budget.tally.fits,
            "members": len(state.halloffame),
            "best": max(one.fitness for one in state.leaders).values[0],
            "mean_size": fmean(map(self._size, state.population)),
        }
        if criteria := best_criteria(state.leaders):
            fields["criterion"] = min(criteria.values())
        return fields if self._stats is None else fields | self._stats.compile(state.population)

    def _size(self, individual: Any) -> float:
        if isinstance(self._toolbox, Toolbox) or keeps_values(individual.fitness):
            return size_of(individual)
        return len(individual) if isinstance(individual, Sized) else 1
