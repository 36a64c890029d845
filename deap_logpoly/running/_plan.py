"""Which algorithm makes a generation, and with which arguments."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

from deap import algorithms, tools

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

    @staticmethod
    def algorithm_for(select: Any, requested: Algorithm | None, usual: str) -> Algorithm:
        """Pick the loop that a registered selector needs, or warn that it was overruled."""
        if callable(requested):
            return requested
        function = function_of(select)
        if function is tools.selTournamentDCD:
            raise ValueError(
                "selTournamentDCD needs crowding distances, which DEAP's loops do not assign. "
                "Register selNSGA2, or a function of your own that assigns them first."
            )
        if function in _SURVIVAL_SELECTORS or isinstance(function, tools.selNSGA3WithMemory):
            usual = "mu_plus_lambda"
            if requested == "simple":
                warnings.warn(_NOTHING_IS_SELECTED, stacklevel=4)
        return usual if requested is None else requested

    def advance(self, population: list[Any], toolbox: Any, halloffame: Any) -> dict[str, Any]:
        """Make one generation in place, and return the last record of the algorithm's logbook."""
        returned = self._function()(
            population,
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
        population[:], logbook = returned
        if not population or not all(one.fitness.valid for one in population):
            raise ValueError(f"{self.name} must return a population that is evaluated.")
        return logbook[-1] if logbook else {}

    def _function(self) -> Callable[..., Any]:
        mu = self.population_size
        if callable(self.algorithm):
            return self.algorithm
        if self.algorithm == "simple":
            return algorithms.eaSimple
        if self.algorithm == "mu_plus_lambda":
            return partial(algorithms.eaMuPlusLambda, mu=mu, lambda_=mu)
        return partial(algorithms.eaMuCommaLambda, mu=mu, lambda_=2 * mu)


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
