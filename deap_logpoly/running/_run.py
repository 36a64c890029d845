"""An algorithm of DEAP's, or one like them, stepped one generation at a time."""

from collections.abc import Callable
from typing import Any

from deap import algorithms, base, tools
from tqdm import tqdm

from ..glm import single_threaded
from ..pareto import ThresholdFitness, keeps_values
from ._checkpoint import Checkpoint, State
from ._evaluator import evaluator_of
from ._limits import Budget, OutOfFits, Stopping
from ._plan import Plan, WatchedSelector, archive_of, new_population
from ._seeding import borrowed_generators, seed_generation


class Run:
    """One run of a toolbox. Generation 0 is the first population. `evolve` has the arguments."""

    def __init__(
        self,
        toolbox: base.Toolbox,
        plan: Plan,
        seed: int,
        stopping: Stopping,
        start: list[Any] | None,
        stats: tools.Statistics | None,
    ) -> None:
        self.toolbox, self.evaluator = toolbox, evaluator_of(toolbox)
        self.archive, self.logbook = archive_of(toolbox), tools.Logbook()
        self.population: list[Any] = []
        self.stop_reason: str | None = None
        self._plan, self._seed, self._stopping = plan, seed, stopping
        self._start, self._stats, self._last_improved = start, stats, 0
        self._budget = Budget(toolbox, self.evaluator, stopping)
        self._checkpoint: Checkpoint | None = None
        self._save_every = 1
        self.archive.clear()
        self.evaluator.tally.reset()
        if isinstance(stats, tools.MultiStatistics):
            for name, chapter in stats.items():  # These are the columns that DEAP prints.
                self.logbook.chapters[name].header = sorted([*chapter.fields, "gen", "nevals"])

    @property
    def leaders(self) -> list[Any]:
        """The archive's members or, if it has taken nobody, the population."""
        return list(self.archive or self.population)

    @property
    def generation(self) -> int:
        """The last generation that was completed, or -1."""
        return len(self.logbook) - 1

    def resume(self, checkpoint: Checkpoint, save_every: int) -> None:
        """Take up the run in a checkpoint, if it holds one, and keep saving to it."""
        self._checkpoint, self._save_every = checkpoint, save_every
        with borrowed_generators():
            state = checkpoint.restore(
                self._seed, lambda: (self._start or new_population(self.toolbox, 1))[0]
            )
            if state is None:
                return
            for individual in {id(one): one for one in state.population + state.archive}.values():
                self._evaluate_again(individual)
        self.population, self.archive.items = state.population, state.archive
        if isinstance(self.archive, tools.HallOfFame):
            self.archive.keys = [member.fitness for member in reversed(state.archive)]
        for record in state.records:
            self._record(record)
        self._last_improved = state.last_improved
        self.evaluator.tally.reset(self.logbook[-1]["fits"], state.remembered)

    def run(
        self, callback: Callable[[], object] | None, n_jobs: int | None, progress: bool
    ) -> None:
        """Run until there is a `stop_reason`. A `callback` gives one by returning True."""
        # The algorithm gets a copy of the toolbox, whose evaluations all go through the budget.
        toolbox = base.Toolbox()
        vars(toolbox).update(vars(self.toolbox))
        toolbox.evaluate, toolbox.map = self._budget.evaluate, self._budget.map
        if self._plan.is_simple:
            toolbox.select = WatchedSelector(toolbox.select)
        total, done = self._plan.generations, max(self.generation, 0)
        bar = tqdm(total=total, initial=done, unit="gen", leave=False, disable=not progress)
        with self._budget.running(n_jobs), borrowed_generators(), single_threaded(), bar:
            try:
                while not (reason := self._reason_to_stop()):
                    is_whole = self._step(toolbox)
                    bar.set_postfix(fits=self.logbook[-1]["fits"], refresh=False)
                    bar.update(self.generation - bar.n)
                    if self.generation % self._save_every == 0:
                        self._save()
                    is_enough = callback and self.generation > 0 and callback()
                    if is_enough or not is_whole:
                        reason = "callback" if is_enough else "max_fits"
                        break
            except KeyboardInterrupt:
                if self.generation < 0:
                    raise
                reason = "interrupted"
        self.stop_reason = reason
        if self.generation % self._save_every and reason != "interrupted":
            self._save()

    def _reason_to_stop(self) -> str | None:
        if self.generation < 0:
            return None
        if self.generation >= self._plan.generations:
            return "generations"
        if self._stopping.has_settled and self._stopping.has_settled(self.logbook):
            return "patience"
        stagnant = self.generation - self._last_improved
        return self._stopping.reason(self.logbook[-1]["fits"], stagnant)

    def _step(self, toolbox: base.Toolbox) -> bool:
        """Run and log one generation. Return False if the limit on fits cut it short."""
        generation, is_whole = self.generation + 1, True
        seed_generation(self._seed, generation)
        self._budget.start_generation(generation)
        before, record = _best_by_size(self.leaders), dict[str, Any]()
        try:
            if generation == 0:
                self.population, _ = algorithms.eaSimple(
                    self._first_population(), toolbox, 0, 0, 0, None, self.archive, verbose=False
                )
            else:
                archive = _Newcomers(self.archive, self.population)
                self.population, record = self._plan.advance(self.population, toolbox, archive)
                if not archive.updated:
                    self.archive.update(self.population)
        except OutOfFits as stop:
            is_whole = False
            self.archive.update(stop.evaluated)
            self.population = [p for p in self.population if p.fitness.valid] or stop.evaluated
        if _best_by_size(self.leaders) != before:
            self._last_improved = generation
        fields = {"gen": generation, "nevals": self._budget.nevals}
        fields |= {name: value for name, value in record.items() if name not in fields}
        fields["fits"] = self.evaluator.tally.fits
        fields |= self.evaluator.describe(self.archive, self.leaders, self.population)
        self._record(fields | (self._stats.compile(self.population) if self._stats else {}))
        return is_whole

    def _first_population(self) -> list[Any]:
        if self._start is None:
            population = new_population(self.toolbox, self._plan.population_size)
        else:
            # DEAP's loops that select survivors draw two different parents for a crossover.
            needs_a_mate = len(self._start) == 1 and self._plan.selects_survivors
            population = list(map(self.toolbox.clone, self._start * (2 if needs_a_mate else 1)))
            for individual in population:  # They may have been evaluated on other rows.
                del individual.fitness.values
        if self._checkpoint:
            self._checkpoint.check(population)
        return population

    def _record(self, fields: dict[str, Any]) -> None:
        """Add a row to the logbook. A field that is a dictionary goes to a chapter."""
        self.logbook.record(**fields)
        self.logbook.header = list(fields)
        for name, chapter in fields.items():
            if isinstance(chapter, dict):
                # DEAP copies the shared fields into each chapter, over any of the same name.
                self.logbook.chapters[name][-1].update(chapter)

    def _save(self) -> None:
        """Save the state, unless a limit changed it, so that a resume equals an unbroken run."""
        if self._checkpoint is None:
            return
        if not self._budget.cut_short:
            records = [
                record | {name: chapter[row] for name, chapter in self.logbook.chapters.items()}
                for row, record in enumerate(self.logbook)
            ]
            archive, remembered = list(self.archive), self.evaluator.tally.remembered()
            state = State(self.population, archive, records, self._last_improved, remembered)
            self._checkpoint.save(self._seed, state)
        elif not self._checkpoint.path.exists():
            self._checkpoint.save_folds(self._seed, None)  # A resume still needs the seed.

    def _evaluate_again(self, individual: Any) -> None:
        """Evaluate a stored individual, unless its stored numbers are all that it needs."""
        fitness = individual.fitness
        if self.evaluator.is_repeatable or keeps_values(fitness) or not fitness.valid:
            values = self.toolbox.evaluate(individual)
            # An algorithm may have added objectives of its own, such as an age. A ThresholdFitness
            # holds two rates in place of the first value.
            given = len(values) + 1 if isinstance(fitness, ThresholdFitness) else len(values)
            added = fitness.values[given:]
            fitness.values = values + added if added else values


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
