"""One call that runs a toolbox."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from deap import base, tools

from ..storage import PathLike
from ._checkpoint import Checkpoint, seed_to_resume
from ._deadline import Deadline
from ._evaluator import Limits
from ._plan import Algorithm, plan_for
from ._run import Run
from ._workers import RandomState


class Result:
    """The outcome of a run or, in a callback, its state so far.

    Attributes
    ----------
    logbook : tools.Logbook
        For each generation: ``gen``, ``nevals``, the ``fits`` so far, the archive's ``members``
        and its ``best`` first objective, the population's ``mean_size``, and any ``stats``.
        For polynomials it also has the archive's least ``criterion``.
    population : list
    generation : int
    stop_reason : str or None
        ``"generations"``, ``"max_time"``, ``"max_fits"``, ``"patience"``, ``"callback"`` or
        ``"interrupted"``.
    """

    def __init__(self, run: Run) -> None:
        self.logbook, self.population = run.logbook, list(run.population)
        self.generation, self.stop_reason = run.generation, run.stop_reason
        self._leaders, self._evaluator = run.leaders, run.evaluator
        self._model = getattr(run.toolbox, "model", None)

    @cached_property
    def archive(self) -> list[Any]:
        """The individuals behind `front`, in its order, with their fitnesses."""
        return self._evaluator.front(self._leaders)

    @cached_property
    def front(self) -> list[Any]:
        """The archive's models by growing size, less any that a smaller one beats outright.

        For a toolbox without ``model``, it holds the individuals themselves.
        """
        return list(map(self._model, self.archive) if callable(self._model) else self.archive)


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
    max_time: float | Deadline | None = None,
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
    generations have cut its best criterion by less than ln(rows).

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
        it, that of the settings, and ``"simple"``. ``"mu_comma_lambda"`` breeds two offspring for
        each parent, and the others one.
    population
        Individuals to start from. The run evaluates copies of them. A checkpoint's population
        takes their place on a resume.
    random_state
        A seed or a NumPy generator.
    generations, population_size, crossover_rate, mutation_rate
        By default those of ``toolbox.settings``. Where those say nothing they are 40, 100 or the
        size of `population`, 0.5 and 0.2. Under ``"simple"``, a starting population keeps its size.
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
    limits = Limits(toolbox, generations, max_time, max_fits, patience)
    run = Run(toolbox, plan, seed_to_resume(random_state, checkpoint), limits, start, stats)
    file = None if checkpoint is None else Checkpoint(toolbox, checkpoint, run.seed, plan)

    def save_and_report() -> object:
        if file and run.generation % checkpoint_every == 0:
            file.save_run(run)
        return callback is not None and run.generation > 0 and callback(Result(run))

    if file:
        file.restore(run)
    run.run(save_and_report, n_jobs, progress)
    if file and run.generation % checkpoint_every and run.stop_reason != "interrupted":
        file.save_run(run)
    return Result(run)


def _checked_population(population: Iterable[Any]) -> list[Any]:
    individuals = list(population)
    fitnesses = [getattr(individual, "fitness", None) for individual in individuals]
    if not individuals or not all(isinstance(fitness, base.Fitness) for fitness in fitnesses):
        raise ValueError(
            "population must hold at least one individual, each with a fitness. To start from an "
            "earlier result, pass its archive or its population."
        )
    return individuals
