"""An algorithm of DEAP's, or one like them, stepped one generation at a time."""

from collections.abc import Callable
from typing import Any

from deap import algorithms, base, tools
from tqdm import tqdm

from ..glm import single_threaded
from ._evaluator import Limits, OutOfFits
from ._plan import Plan, WatchedSelector, archive_of, new_population
from ._workers import borrowed_generators, seed_generation


class Run:
    """One run of a toolbox. Generation 0 is the first population. `evolve` has the arguments.

    `check` gets each individual of the first population before any is evaluated.
    """

    def __init__(
        self,
        toolbox: base.Toolbox,
        plan: Plan,
        seed: int,
        limits: Limits,
        start: list[Any] | None,
        stats: tools.Statistics | None,
    ) -> None:
        self.toolbox, self.seed, self.start, self.limits = toolbox, seed, start, limits
        self.evaluator, self._plan, self._stats = limits.evaluator, plan, stats
        self.archive, self.logbook = archive_of(toolbox), tools.Logbook()
        self.population: list[Any] = []
        self.last_improved = 0
        self.stop_reason: str | None = None
        self.check: Callable[[Any], object] = lambda individual: None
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

    def run(self, is_enough: Callable[[], object], n_jobs: int | None, progress: bool) -> None:
        """Run until there is a `stop_reason`. `is_enough` is asked after each generation."""
        # The algorithm gets a copy of the toolbox, whose evaluations all keep to the limits.
        toolbox = base.Toolbox()
        vars(toolbox).update(vars(self.toolbox))
        toolbox.evaluate, toolbox.map = self.limits.evaluate, self.limits.map
        if self._plan.is_simple:
            toolbox.select = WatchedSelector(toolbox.select)
        total, done = self._plan.generations, max(self.generation, 0)
        bar = tqdm(total=total, initial=done, unit="gen", leave=False, disable=not progress)
        with self.limits.running(n_jobs), borrowed_generators(), single_threaded(), bar:
            try:
                while not (reason := self.stop_reason or self._reason_to_stop()):
                    self._step(toolbox)
                    bar.set_postfix(fits=self.logbook[-1]["fits"], refresh=False)
                    bar.update(self.generation - bar.n)
                    if is_enough():
                        self.stop_reason = "callback"
            except KeyboardInterrupt:
                if self.generation < 0:
                    raise
                reason = "interrupted"
        self.stop_reason = reason

    def record(self, fields: dict[str, Any]) -> None:
        """Add a row to the logbook. A field that is a dictionary goes to a chapter."""
        self.logbook.record(**fields)
        self.logbook.header = list(fields)
        for name, chapter in fields.items():
            if isinstance(chapter, dict):
                # DEAP copies the shared fields into each chapter, over any of the same name.
                self.logbook.chapters[name][-1].update(chapter)

    def _reason_to_stop(self) -> str | None:
        if self.generation < 0:
            return None
        if self.generation >= self._plan.generations:
            return "generations"
        if self.limits.has_settled and self.limits.has_settled(self.logbook):
            return "patience"
        return self.limits.reached(self.logbook[-1]["fits"], self.generation - self.last_improved)

    def _step(self, toolbox: base.Toolbox) -> None:
        """Run and log one generation."""
        generation = self.generation + 1
        seed_generation(self.seed, generation)
        self.limits.start_generation(generation)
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
            self.stop_reason = "max_fits"
            self.archive.update(stop.evaluated)
            self.population = [p for p in self.population if p.fitness.valid] or stop.evaluated
        if _best_by_size(self.leaders) != before:
            self.last_improved = generation
        fields = {"gen": generation, "nevals": self.limits.nevals}
        fields |= {name: value for name, value in record.items() if name not in fields}
        fields["fits"] = self.evaluator.tally.fits
        fields |= self.evaluator.describe(self.archive, self.leaders, self.population)
        self.record(fields | (self._stats.compile(self.population) if self._stats else {}))

    def _first_population(self) -> list[Any]:
        if self.start is None:
            population = new_population(self.toolbox, self._plan.population_size)
        else:
            # DEAP's loops that select survivors draw two different parents for a crossover.
            needs_a_mate = len(self.start) == 1 and self._plan.selects_survivors
            population = list(map(self.toolbox.clone, self.start * (2 if needs_a_mate else 1)))
            for individual in population:  # They may have been evaluated on other rows.
                del individual.fitness.values
        for individual in population:
            self.check(individual)
        return population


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
