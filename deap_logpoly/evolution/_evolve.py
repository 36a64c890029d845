"""One call that runs a toolbox."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from deap import base, tools

from ..pareto import size_of
from ..running import (
    Plan,
    RandomState,
    Run,
    Stopping,
    run,
    seed_to_resume,
)
from ..storage import PathLike
from ._evaluation import cached_map
from ._front import front_members
from ._resuming import SearchCheckpoint
from ._toolbox import Toolbox


class Result:
    """The outcome of a run or, in a callback, its state so far.

    Attributes
    ----------
    logbook : tools.Logbook
        For each generation: ``gen``, ``nevals``, the ``fits`` so far, the archive's ``members``
        and its ``best`` first objective, the population's ``mean_size``, and any ``stats``.
    population : list
    generation : int
    stop_reason : str or None
        ``"generations"``, ``"max_time"``, ``"max_fits"``, ``"patience"``, ``"callback"`` or
        ``"interrupted"``.
    """

    def __init__(self, toolbox: base.Toolbox, state: Run) -> None:
        self.logbook, self.population = state.logbook, list(state.population)
        self.generation, self.stop_reason = state.generation, state.stop_reason
        self._members = partial(front_members, toolbox.evaluator, list(state.leaders))
        self._model = toolbox.model

    @cached_property
    def front(self) -> list[Any]:
        """The archive's models by growing size, less any that a smaller one beats outright."""
        return sorted(map(self._model, self._members()), key=lambda model: model.size)


def evolve(
    toolbox: base.Toolbox,
    *,
    algorithm: str | None = None,
    random_state: RandomState = None,
    generations: int | None = None,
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
    """Run one of DEAP's algorithms on a toolbox from `make_toolbox`, with an emptied archive.

    One seed gives one front, with any workers and across a resume. The global random state is
    left as it was. Ctrl-C ends the run and keeps the front found so far.

    Parameters
    ----------
    toolbox
        From `make_toolbox` or `make_regression_toolbox`, with any parts registered anew.
    random_state
        A seed or a NumPy generator.
    algorithm
        ``"simple"``, ``"mu_plus_lambda"`` or ``"mu_comma_lambda"``. By default that of the
        settings, or ``"mu_plus_lambda"`` for a selector such as ``selNSGA2`` that needs it.
    generations
        Overrides the settings.
    max_time, max_fits, patience
        Stop after the generation that reaches this many seconds, this many fitted polynomials,
        or this many generations in a row in which the best of no size changed.
    callback
        Gets the `Result` so far after each generation, and stops the run by returning True.
    checkpoint, checkpoint_every
        A JSON file that is resumed if it exists, and how many generations pass between saves.
    stats
        A ``tools.Statistics`` or ``MultiStatistics`` for the logbook.
    n_jobs
        Threads for fits on 10,000 rows or more. A registered ``toolbox.map`` is used instead.
    progress
        Show a bar on standard error.

    Examples
    --------
    >>> toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere(), lp.Settings(max_terms=3))
    >>> result = lp.evolve(toolbox, generations=2, random_state=0)
    >>> [model.n_terms for model in result.front], result.stop_reason
    ([1, 2, 3], 'generations')
    """
    stopping = Stopping(max_time, max_fits, patience)
    if not isinstance(toolbox, Toolbox):
        raise TypeError("evolve needs a toolbox from make_toolbox.")
    toolbox.check_primitives()
    toolbox.check_subtree()
    if callback is not None and not callable(callback):
        raise TypeError("callback must be a function of one argument.")
    if checkpoint_every < 1:
        raise ValueError(f"checkpoint_every must be at least 1, not {checkpoint_every}.")
    settings = toolbox.settings
    if generations is not None:
        settings = replace(settings, generations=generations)
    plan = Plan(
        Plan.algorithm_for(toolbox.select, algorithm, settings.algorithm),
        settings.population_size,
        settings.generations,
        settings.crossover_rate,
        settings.mutation_rate,
    )
    state = Run(seed_to_resume(random_state, checkpoint), toolbox.archive)
    saved = None if checkpoint is None else SearchCheckpoint(checkpoint, toolbox, plan.algorithm)
    toolbox.archive.clear()
    toolbox.problem.cache.reset()
    if saved:
        saved.resume(state)

    def after_generation() -> object:
        if saved and state.generation % checkpoint_every == 0:
            saved.save(state)
        return callback and state.generation > 0 and callback(Result(toolbox, state))

    with cached_map(toolbox, n_jobs) as map_:
        run(
            toolbox,
            plan,
            state,
            describe=lambda: _describe(toolbox, state, stats),
            stopping=stopping,
            after_generation=after_generation,
            map_=map_,
            progress=progress,
        )
    if saved and state.generation % checkpoint_every and state.stop_reason != "interrupted":
        saved.save(state)
    return Result(toolbox, state)


def _describe(toolbox: base.Toolbox, state: Run, stats: tools.Statistics | None) -> dict[str, Any]:
    return {
        "fits": toolbox.problem.cache.fits,
        "members": len(state.halloffame),
        "best": max(one.fitness for one in state.leaders).values[0],
        "mean_size": fmean(map(size_of, state.population)),
    } | (stats.compile(state.population) if stats is not None else {})
