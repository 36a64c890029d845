"""The niched Pareto tournament (Hunter, section 4)."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from ..polynomial import Polynomial, TooLargeError
from ._fitness import fit_of
from ._niching import DISTANCES, NearestNeighbours, Niche

_PAPER_NICHE = NearestNeighbours(3)


def selNichedPareto(
    individuals: Sequence[Any],
    k: int,
    archive: Iterable[Any] = (),
    tournsize: int = 2,
    dominance_size: int = 10,
    niche: Niche = _PAPER_NICHE,
    distance: str = "degree",
) -> list[Any]:
    """Fill a mating pool of `k` by tournaments on dominance, with ties settled by niching.

    Contenders do not meet each other. Each is compared with a random dominance set, and one that
    alone is undominated wins. Otherwise the best niche score against the pool so far wins, among
    the undominated contenders or, if there are none, among all.

    Parameters
    ----------
    individuals
        The population: trees with any valid DEAP fitness. Dominance sets are drawn from it.
    archive
        More contenders, which makes the selection elitist.
    niche
        `NearestNeighbours`, `NicheCount`, or your own function of a list of distances.
    distance
        ``"degree"`` for eq. 10, or ``"share"`` for the share of terms not in common.

    Returns
    -------
    list
        References to the winners, as with DEAP's own selectors.
    """
    if distance not in DISTANCES:
        raise ValueError(f"distance must be one of {list(DISTANCES)}, not {distance!r}.")
    if k and not individuals:
        raise ValueError("There are no individuals to select from.")
    everyone = [*individuals, *archive]
    fitnesses = [individual.fitness for individual in individuals]
    if not all(fitness.valid for fitness in fitnesses):
        raise ValueError("Evaluate the individuals before selecting among them.")
    kinds: dict[Polynomial, int] = {}
    kind_of = [kinds.setdefault(_polynomial(individual), len(kinds)) for individual in everyone]
    distances = DISTANCES[distance](list(kinds)).tolist()
    tournsize, dominance_size = min(tournsize, len(everyone)), min(dominance_size, len(fitnesses))
    chosen: list[Any] = []
    pool: list[int] = []

    def niche_score(contender: int) -> float:
        row = distances[kind_of[contender]]
        return niche([row[member] for member in pool])

    for _ in range(k):
        contenders = random.sample(range(len(everyone)), tournsize)
        judges = random.sample(fitnesses, dominance_size)
        finalists = [c for c in contenders if not _dominated(everyone[c].fitness, judges)]
        # The contenders come in random order, so `max` breaks ties at random.
        winner = (
            finalists[0] if len(finalists) == 1 else max(finalists or contenders, key=niche_score)
        )
        chosen.append(everyone[winner])
        pool.append(kind_of[winner])
    return chosen


def _dominated(fitness: Any, judges: list[Any]) -> bool:
    for judge in judges:  # noqa: SIM110 (the hottest loop of a run, and any() is slower)
        if judge.dominates(fitness):
            return True
    return False


def _polynomial(individual: Any) -> Polynomial:
    if fit := fit_of(individual):
        return fit.polynomial
    try:
        return Polynomial.from_tree(individual, max_terms=200)
    except TooLargeError:
        return Polynomial()
