"""DEAP's stock algorithms, stepped one generation at a time."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from types import SimpleNamespace
from typing import Any

from deap import algorithms, base, tools
from tqdm import tqdm

from ..glm import single_threaded
from ._seeding import borrowed_generators, seed_generation
from ._stopping import Stopping

ALGORITHMS = ("simple", "mu_plus_lambda", "mu_comma_lambda")

_SURVIVAL_SELECTORS = (tools.selNSGA2, tools.selSPEA2, tools.selNSGA3, tools.selBest)
"""Asked for k out of k individuals, these return them all."""


@dataclass(frozen=True)
class Plan:
    """Which of DEAP's algorithms runs, and with which arguments."""

    algorithm: str
    population_size: int
    generations: int
    crossover_rate: float
    mutation_rate: float

    def __post_init__(self) -> None:
        if self.algorithm not in ALGORITHMS:
            raise ValueError(f"algorithm must be one of {ALGORITHMS}, not {self.algorithm!r}.")
        for name, least in (("population_size", 2), ("generations", 0)):
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < least:
                raise ValueError(f"{name} must be a whole number from {least}, not {value!r}.")
        if not (0 <= self.crossover_rate <= 1 and 0 <= self.mutation_rate <= 1):
            raise ValueError("crossover_rate and mutation_rate must be between 0 and 1.")
        if self.algorithm != "simple" and self.crossover_rate + self.mutation_rate > 1:
            raise ValueError(
                f"Under {self.algorithm}, crossover_rate + mutation_rate must be 1 at most."
            )

    @staticmethod
    def algorithm_for(select: Any, requested: str | None, usual: str) -> str:
        """Pick the loop that a registered selector needs, or warn that it was overruled."""
        function = getattr(select, "func", select)
        if function is tools.selTournamentDCD:
            raise ValueError(
                "selTournamentDCD needs crowding distances, which DEAP's loops do not assign. "
                "Register selNSGA2, or a function of your own that assigns them first."
            )
        if function in _SURVIVAL_SELECTORS or isinstance(function, tools.selNSGA3WithMemory):
            usual = "mu_plus_lambda"
            if requested == "simple":
                warnings.warn(
                    "Under algorithm='simple' this selector returns everyone, so nothing is "
                    "selected. Use 'mu_plus_lambda'.",
                    stacklevel=3,
                )
        return usual if requested is None else requested

    def advance(
        self, population: list[Any], toolbox: Any, generations: int, **keywords: Any
    ) -> dict[str, Any]:
        """Evolve `population` in place, and return the last record of DEAP's logbook."""
        keywords |= {"cxpb": self.crossover_rate, "mutpb": self.mutation_rate}
        keywords |= {"ngen": generations, "verbose": False}
        mu = self.population_size
        if self.algorithm == "simple":
            _, logbook = algorithms.eaSimple(population, toolbox, **keywords)
        elif self.algorithm == "mu_plus_lambda":
            _, logbook = algorithms.eaMuPlusLambda(population, toolbox, mu, mu, **keywords)
        else:
            _, logbook = algorithms.eaMuCommaLambda(population, toolbox, mu, 2 * mu, **keywords)
        return logbook[-1]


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


def run(
    toolbox: base.Toolbox,
    plan: Plan,
    state: Run,
    *,
    describe: Callable[[], dict[str, Any]],
    stopping: Stopping,
    after_generation: Callable[[], object],
    map_: Callable[..., Any] | None = None,
    progress: bool = False,
) -> None:
    """Advance `state` until there is a reason to stop, and store that reason in it.

    Parameters
    ----------
    describe
        Gives the logbook's fields for the generation just run, ``fits`` among them.
    after_generation
        Stops the run by returning True.
    map_
        What DEAP's algorithm calls in place of ``toolbox.map``.
    """
    done = max(state.generation, 0)
    bar = tqdm(total=plan.generations, initial=done, unit="gen", leave=False, disable=not progress)
    with borrowed_generators(), single_threaded(), bar:
        try:
            while not (reason := _reason_to_stop(state, plan, stopping)):
                _step(_as_seen_by_deap(toolbox, map_), plan, state, describe)
                bar.set_postfix(fits=state.logbook[-1]["fits"], refresh=False)
                bar.update(state.generation - bar.n if progress else 0)
                if after_generation():
                    reason = "callback"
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
    return stopping.reason(state.logbook[-1]["fits"], state.generation - state.last_improved)


def _as_seen_by_deap(toolbox: base.Toolbox, map_: Callable[..., Any] | None) -> SimpleNamespace:
    names = ("population", "evaluate", "clone", "mate", "mutate", "select")
    return SimpleNamespace(map=map_ or toolbox.map, **{n: getattr(toolbox, n) for n in names})


def _step(toolbox: Any, plan: Plan, state: Run, describe: Callable[[], dict]) -> None:
    generation = state.generation + 1
    seed_generation(state.seed, generation)
    before = _best_by_size(state.leaders)
    if generation == 0:
        state.population = toolbox.population(n=plan.population_size)
        record = plan.advance(state.population, toolbox, 0, halloffame=state.halloffame)
    else:
        record = plan.advance(state.population, toolbox, 1, halloffame=_Offspring(state.halloffame))
    if _best_by_size(state.leaders) != before:
        state.last_improved = generation
    state.logbook.record(gen=generation, nevals=record["nevals"], **describe())


def _best_by_size(leaders: Any) -> dict[float, tuple[float, ...]]:
    return {values[-1]: values for values in sorted(one.fitness.wvalues for one in leaders)}


class _Offspring:
    """A hall of fame that skips its first update, where DEAP offers the parents once more."""

    def __init__(self, halloffame: Any) -> None:
        self._halloffame, self._parents_seen = halloffame, False

    def update(self, individuals: list[Any]) -> None:
        if self._parents_seen:
            self._halloffame.update(individuals)
        self._parents_seen = True
