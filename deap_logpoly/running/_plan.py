"""What a run takes from any toolbox: its algorithm, archive, rates and sizes."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

from deap import algorithms, base, tools

from ..pareto import Archive
from ._identity import function_of

ALGORITHMS = ("simple", "mu_plus_lambda", "mu_comma_lambda")
Algorithm = str | Callable[..., Any]
"""A name in `ALGORITHMS`, or a function with the signature of ``algorithms.eaSimple``."""

_SURVIVAL_SELECTORS = (tools.selNSGA2, tools.selSPEA2, tools.selNSGA3, tools.selBest)
"""Asked for k out of k individuals, these return them all."""
_NOTHING_IS_SELECTED = (
    "Under algorithm='simple' this selector returns everyone, so nothing is selected. "
    "Use algorithm='mu_plus_lambda', in evolve or in the toolbox's settings."
)
_PICKS_BEYOND_CHANCE = 20
"""Among a few individuals, even a tournament sometimes picks each of them once."""
_WITHOUT_SETTINGS = {
    "population_size": 100,
    "generations": 40,
    "crossover_rate": 0.5,
    "mutation_rate": 0.2,
}


@dataclass(frozen=True)
class Plan:
    """Which algorithm runs, and with which arguments."""

    algorithm: Algorithm
    population_size: int
    generations: int
    crossover_rate: float
    mutation_rate: float

    def __post_init__(self) -> None:
        if not callable(self.algorithm) and self.algorithm not in ALGORITHMS:
            raise ValueError(
                f"algorithm must be one of {ALGORITHMS} or a function like algorithms.eaSimple, "
                f"not {self.algorithm!r}."
            )
        for name, least in (("population_size", 2), ("generations", 0)):
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < least:
                raise ValueError(f"{name} must be a whole number from {least}, not {value!r}.")
        if not (0 <= self.crossover_rate <= 1 and 0 <= self.mutation_rate <= 1):
            raise ValueError("crossover_rate and mutation_rate must be between 0 and 1.")
        if self.selects_survivors and self.crossover_rate + self.mutation_rate > 1:
            raise ValueError(
                f"Under {self.algorithm}, crossover_rate + mutation_rate must be 1 at most."
            )

    @property
    def selects_survivors(self) -> bool:
        """Whether this is one of DEAP's two loops that select after breeding."""
        return self.algorithm in ("mu_plus_lambda", "mu_comma_lambda")

    @property
    def is_simple(self) -> bool:
        """Whether this is ``eaSimple``, whose selector must fill a mating pool."""
        return function_of(self.algorithm) in ("simple", algorithms.eaSimple)

    @property
    def name(self) -> str:
        """The name of the algorithm, or of its function."""
        if isinstance(self.algorithm, str):
            return self.algorithm
        function = function_of(self.algorithm)
        return getattr(function, "__name__", type(function).__name__)

    def advance(self, parents: list[Any], toolbox: Any, halloffame: Any) -> tuple[list[Any], Any]:
        """Make the next population, and give it with the last record of the algorithm's logbook."""
        returned = self._function()(
            list(parents),
            toolbox,
            cxpb=self.crossover_rate,
            mutpb=self.mutation_rate,
            ngen=1,
            stats=None,
            halloffame=halloffame,
            verbose=False,
        )
        if not (isinstance(returned, tuple) and len(returned) == 2):
            raise TypeError(f"{self.name} must return (population, logbook), as eaSimple does.")
        population, logbook = list(returned[0]), returned[1]
        if not population or not all(one.fitness.valid for one in population):
            raise ValueError(f"{self.name} must return a population that is evaluated.")
        return population, logbook[-1] if logbook else {}

    def _function(self) -> Callable[..., Any]:
        mu = self.population_size
        if callable(self.algorithm):
            return self.algorithm
        if self.algorithm == "simple":
            return algorithms.eaSimple
        if self.algorithm == "mu_plus_lambda":
            return partial(algorithms.eaMuPlusLambda, mu=mu, lambda_=mu)
        return partial(algorithms.eaMuCommaLambda, mu=mu, lambda_=2 * mu)


def plan_for(
    toolbox: base.Toolbox,
    algorithm: Algorithm | None = None,
    population: list[Any] | None = None,
    **given: Any,
) -> Plan:
    """Check a toolbox, and plan its run. What is not `given` comes from the toolbox."""
    if not isinstance(toolbox, base.Toolbox):
        raise TypeError(f"A run needs a base.Toolbox, not a {type(toolbox).__name__}.")
    if algorithm is None:
        algorithm = getattr(toolbox, "algorithm", None)
    needed = ["evaluate"]
    if population is None:
        needed.append("population")
    if not callable(algorithm):
        needed += ["select", "mate", "mutate"]
    if missing := [name for name in needed if not callable(getattr(toolbox, name, None))]:
        raise TypeError(f"The toolbox lacks {', '.join(missing)}, which a run needs.")
    if hasattr(toolbox, "check_for_run"):
        toolbox.check_for_run()

    settings, bound = _run_settings(toolbox), getattr(algorithm, "keywords", {})
    sources_by_precedence = [
        given,
        {"crossover_rate": bound.get("cxpb"), "mutation_rate": bound.get("mutpb")},
        settings,
        {"population_size": _own_size(toolbox, population)},
        _WITHOUT_SETTINGS,
    ]
    values = {
        name: next(s[name] for s in sources_by_precedence if s.get(name) is not None)
        for name in _WITHOUT_SETTINGS
    }
    if not callable(algorithm):
        algorithm = _loop_for(toolbox.select, algorithm, settings.get("algorithm") or "simple")
    return Plan(algorithm, **values)


def _loop_for(select: Any, requested: str | None, usual: str) -> str:
    """Pick the loop that a registered selector needs, unless another was requested."""
    function = function_of(select)
    if function is tools.selTournamentDCD:
        raise ValueError(
            "selTournamentDCD needs crowding distances, which DEAP's loops do not assign. "
            "Register selNSGA2, or a function of your own that assigns them first."
        )
    if function in _SURVIVAL_SELECTORS or isinstance(function, tools.selNSGA3WithMemory):
        usual = "mu_plus_lambda"
    return usual if requested is None else requested


def _run_settings(toolbox: base.Toolbox) -> dict[str, Any]:
    """Read ``toolbox.settings``, which may be any object or a dictionary."""
    settings, names = getattr(toolbox, "settings", None), [*_WITHOUT_SETTINGS, "algorithm"]
    if not isinstance(settings, dict):
        return {name: getattr(settings, name, None) for name in names}
    if unknown := [name for name in settings if name not in names]:
        raise ValueError(f"toolbox.settings may hold {names}, and not {unknown[0]!r}.")
    return settings


def _own_size(toolbox: base.Toolbox, population: list[Any] | None) -> int | None:
    """Give the size of a starting population, or the one that ``population`` is registered with."""
    if population is not None:
        return max(2, len(population))
    registered = toolbox.population
    if getattr(registered, "func", None) is tools.initRepeat and len(registered.args) == 3:
        return registered.args[2]
    return getattr(registered, "keywords", {}).get("n")


def new_population(toolbox: base.Toolbox, size: int) -> list[Any]:
    """Call ``toolbox.population``, with the size if it takes one."""
    signature = inspect.signature(toolbox.population)
    try:
        signature.bind(n=size)
    except TypeError:
        return list(toolbox.population(size) if signature.parameters else toolbox.population())
    return list(toolbox.population(n=size))


def archive_of(toolbox: base.Toolbox) -> Any:
    """Return ``toolbox.archive``, or the one that its selector draws on, or a new one."""
    keywords = getattr(getattr(toolbox, "select", None), "keywords", {})
    if isinstance(keywords.get("archive"), Archive) and not hasattr(toolbox, "archive"):
        return keywords["archive"]
    archive = getattr(toolbox, "archive", None)
    return Archive(None) if archive is None else archive


class WatchedSelector:
    """A selector for ``eaSimple`` that warns once if it only ever returns what it was given."""

    def __init__(self, select: Callable[..., list[Any]]) -> None:
        self._select, self._picks, self._watching = select, 0, True

    def __call__(self, individuals: list[Any], k: int) -> list[Any]:
        chosen = self._select(individuals, k)
        if self._watching:
            self._picks += k
            if sorted(map(id, chosen)) != sorted(map(id, individuals)):
                self._watching = False
            elif self._picks >= _PICKS_BEYOND_CHANCE:
                self._watching = False
                warnings.warn(_NOTHING_IS_SELECTED, stacklevel=2)
        return chosen
