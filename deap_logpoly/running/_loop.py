"""An algorithm of DEAP's, or one like them, stepped one generation at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from deap import algorithms, base, tools
from tqdm import tqdm

from ..glm import single_threaded
from ._plan import Plan
from ._seeding import borrowed_generators, seed_generation
from ._stopping import Stopping


@dataclass
class Run:
    """Where a run stands. Generation 0 is the first population."""

    seed: int
    halloffame: Any
    population: list[Any] = field(default_factory=list)
    logbook: tools.Logbook = field(default_factory=tools.Logbook)
    last_improved: int = 0
    stop_reason: str | None = None

    @property
    def leaders(self) -> Any:
        """The hall of fame or, if it has taken nobody, the population."""
        return self.halloffame or self.population

    @property
    def generation(self) -> int:
        """The last generation that was completed, or -1."""
        return len(self.logbook) - 1

    def record(self, fields: dict[str, Any]) -> None:
        """Add a row to the logbook. A field that is a dictionary goes to a chapter."""
        self.logbook.record(**fields)
        self.logbook.header = list(fields)
        for name, chapter in fields.items():
            if isinstance(chapter, dict):
                # DEAP copies the shared fields into each chapter, over any of the same name.
                self.logbook.chapters[name][-1].update(chapter)

    def records(self) -> list[dict[str, Any]]:
        """List the rows of the logbook as `record` takes them."""
        chapters = self.logbook.chapters
        return [
            record | {name: chapter[row] for name, chapter in chapters.items()}
            for row, record in enumerate(self.logbook)
        ]


class OutOfFits(BaseException):
    """Ends a generation at the limit on fits. It holds the individuals evaluated until then.

    Like `KeyboardInterrupt`, it passes through the ``except Exception`` of a user's algorithm.
    """

    def __init__(self, evaluated: list[Any]) -> None:
        self.evaluated = evaluated


def run(
    toolbox: base.Toolbox,
    plan: Plan,
    state: Run,
    *,
    describe: Callable[[], dict[str, Any]],
    stopping: Stopping,
    after_generation: Callable[[], object],
    first_population: Callable[[], list[Any]] | None = None,
    progress: bool = False,
) -> None:
    """Advance `state` until there is a reason to stop, and store that reason in it.

    Parameters
    ----------
    describe
        Gives the logbook's fields for the generation just run, ``fits`` among them.
    after_generation
        Stops the run by returning True.
    first_population
        Stands in for ``toolbox.population``.
    """
    start = first_population or (lambda: toolbox.population(n=plan.population_size))
    done = max(state.generation, 0)
    bar = tqdm(total=plan.generations, initial=done, unit="gen", leave=False, disable=not progress)
    with borrowed_generators(), single_threaded(), bar:
        try:
            while not (reason := _reason_to_stop(state, plan, stopping)):
                completed = _step(toolbox, plan, state, start, describe)
                if progress:
                    bar.set_postfix(fits=state.logbook[-1]["fits"], refresh=False)
                    bar.update(state.generation - bar.n)
                if after_generation():
                    reason = "callback"
                    break
                if not completed:
                    reason = "max_fits"
                    break
        except KeyboardInterrupt:
            if state.generation < 0:
                raise
            reason = "interrupted"
    state.stop_reason = reason


def _reason_to_stop(state: Run, plan: Plan, stopping: Stopping) -> str | None:
    if state.generation < 0:
        return None
    if state.generation >= plan.generations:
        return "generations"
    if stopping.has_settled and stopping.has_settled(state.logbook):
        return "patience"
    return stopping.reason(state.logbook[-1]["fits"], state.generation - state.last_improved)


def _step(
    toolbox: base.Toolbox,
    plan: Plan,
    state: Run,
    start: Callable[[], list[Any]],
    describe: Callable[[], dict[str, Any]],
) -> bool:
    """Run and log one generation. Return False if the limit on fits cut it short."""
    generation, completed = state.generation + 1, True
    seed_generation(state.seed, generation)
    before = _best_by_size(state.leaders)
    try:
        if generation == 0:
            state.population, (record,) = algorithms.eaSimple(
                start(), toolbox, 0, 0, ngen=0, halloffame=state.halloffame, verbose=False
            )
        else:
            record = _breed(toolbox, plan, state)
    except OutOfFits as stop:
        record, completed = {}, False
        state.halloffame.update(stop.evaluated)
        state.population = [one for one in state.population if one.fitness.valid] or stop.evaluated
    if _best_by_size(state.leaders) != before:
        state.last_improved = generation
    own_fields = {name: value for name, value in record.items() if name != "gen"}
    state.record({"gen": generation} | own_fields | describe())
    return completed


def _breed(toolbox: base.Toolbox, plan: Plan, state: Run) -> dict[str, Any]:
    population, halloffame = list(state.population), _Newcomers(state.halloffame, state.population)
    record = plan.advance(population, toolbox, halloffame)
    if not halloffame.updated:
        state.halloffame.update(population)
    state.population = population
    return record


def _best_by_size(leaders: Any) -> dict[float, tuple[float, ...]]:
    return {values[-1]: values for values in sorted(one.fitness.wvalues for one in leaders)}


class _Newcomers:
    """A hall of fame that skips the update in which DEAP's loops offer the parents once more."""

    def __init__(self, halloffame: Any, parents: list[Any]) -> None:
        self._halloffame, self._parents, self.updated = halloffame, self._key(parents), False

    def update(self, individuals: list[Any]) -> None:
        if self.updated or self._key(individuals) != self._parents:
            self._halloffame.update(individuals)
            self.updated = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._halloffame, name)

    def __len__(self) -> int:
        return len(self._halloffame)

    def __getitem__(self, index: Any) -> Any:
        return self._halloffame[index]

    @staticmethod
    def _key(individuals: list[Any]) -> list[tuple[int, tuple[float, ...]]]:
        return [(id(one), one.fitness.wvalues) for one in individuals]
