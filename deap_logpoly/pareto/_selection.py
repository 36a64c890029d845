"""The niched Pareto tournament with its niche scores (Hunter, section 4), and lexicase."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from ._archive import Archive
from ._distances import Distance, check_distance, distances_between, polynomials_of
from ._fitness import evaluation_of, fit_of, is_dominated

Niche = Callable[[list[float]], float]
"""Scores a contender from its distances to the mating pool. The larger score wins."""


@dataclass(frozen=True)
class NearestNeighbours:
    """The mean distance to the `k` nearest members of the mating pool (eq. 11)."""

    k: int = 3

    def __post_init__(self) -> None:
        if self.k < 1:
            raise ValueError(f"k must be at least 1, not {self.k}.")

    def __call__(self, distances: list[float]) -> float:
        nearest = sorted(distances)[: self.k]
        return math.fsum(nearest) / len(nearest) if nearest else 0.0


@dataclass(frozen=True)
class NicheCount:
    """Horn's niche count, negated: each member within `radius` counts 1 - distance / radius."""

    radius: float

    def __post_init__(self) -> None:
        if not self.radius > 0:
            raise ValueError(f"radius must be positive, not {self.radius}.")

    def __call__(self, distances: list[float]) -> float:
        return -math.fsum(1 - d / self.radius for d in distances if d < self.radius)


_PAPER_NICHE = NearestNeighbours(3)
_GREEDY_TOURNSIZE = 32


def selNichedPareto(
    individuals: Sequence[Any],
    k: int,
    archive: Iterable[Any] = (),
    tournsize: int = 2,
    dominance_size: int = 10,
    niche: Niche = _PAPER_NICHE,
    distance: Distance = "degree",
    greedy_share: float = 0.0,
) -> list[Any]:
    """Fill a mating pool of `k` by tournaments on dominance, with ties settled by niching.

    Contenders do not meet each other. Each is compared with a random dominance set, and one that
    alone is undominated wins. Otherwise the best niche score against the pool so far wins, among
    the undominated contenders or, if there are none, among all.

    The paper's tournament fills a mating pool, and is too mild to pick survivors on a general
    problem. So when `k` is less than the population, as under ``eaMuPlusLambda``, and the
    individuals are not polynomials, only their leading fronts contend: as many as it takes to
    hold ``k / 2`` different individuals.

    Parameters
    ----------
    individuals
        The population: any individuals, with any DEAP fitness.
    k
        How many to select. One individual may be selected more than once.
    archive
        More contenders, which makes the selection elitist.
    tournsize, dominance_size
        The number of contenders, and the size of the comparison set that is drawn to dominate them.
    niche
        `NearestNeighbours`, `NicheCount`, or your own function of a list of distances.
    distance
        A symmetric function of two individuals. For polynomials it may also be ``"degree"``, which
        is eq. 10, or ``"share"``, the share of terms not in common. For other individuals the
        default is the distance between their objective values, each scaled by its range.
    greedy_share
        The share of the places that go first to plain tournaments of 32, which the lowest criterion
        wins or, without one, the best first objective. The paper has none. Its tournament spreads
        a search over all sizes, and so is slow to build on the best formula.

    Returns
    -------
    list
        References to the winners, as with DEAP's own selectors.

    Examples
    --------
    >>> from types import SimpleNamespace
    >>> good, poor = (SimpleNamespace(fitness=lp.ErrorFitness((e, 3))) for e in (0.1, 0.2))
    >>> lp.selNichedPareto([poor, good], 2) == [good, good]
    True
    """
    check_distance(distance)
    if tournsize < 1 or dominance_size < 0:
        raise ValueError("tournsize must be at least 1, and dominance_size not negative.")
    if not 0 <= greedy_share <= 1:
        raise ValueError(f"greedy_share must be from 0 to 1, not {greedy_share}.")
    if k and not individuals:
        raise ValueError("There are no individuals to select from.")
    if isinstance(archive, Archive):
        archive.warn_if_never_updated()
    everyone = [*individuals, *archive]
    fitnesses = [individual.fitness for individual in individuals]
    if not all(fitness.valid for fitness in fitnesses):
        raise ValueError("Evaluate the individuals before selecting among them.")
    distances = distances_between(everyone, distance)
    entrants: Sequence[int] = range(len(everyone))
    if 0 < k < len(individuals) and polynomials_of(everyone) is None:
        entrants = _leading_fronts(everyone, distances, k / 2)
    tournsize, dominance_size = min(tournsize, len(entrants)), min(dominance_size, len(fitnesses))
    pool = _greedy_winners(everyone, int(greedy_share * k))

    def niche_score(contender: int) -> float:
        return niche(distances[contender].take(pool).tolist())

    while len(pool) < k:
        contenders = random.sample(entrants, tournsize)
        comparison_set = random.sample(fitnesses, dominance_size)
        finalists = [c for c in contenders if not is_dominated(everyone[c].fitness, comparison_set)]
        # The contenders come in random order, so `max` breaks ties at random.
        pool.append(
            finalists[0] if len(finalists) == 1 else max(finalists or contenders, key=niche_score)
        )
    return [everyone[winner] for winner in pool]


def _greedy_winners(everyone: list[Any], count: int) -> list[int]:
    """Index the winners of `count` plain tournaments. Copies count once."""
    places = {
        (0, fit.criterion) if (fit := fit_of(one)) else (1, -one.fitness.wvalues[0]): place
        for place, one in enumerate(everyone)
    }
    return [places[min(random.choices(list(places), k=_GREEDY_TOURNSIZE))] for _ in range(count)]


def _leading_fronts(everyone: list[Any], distances: np.ndarray, count: float) -> list[int]:
    """Index whole non-dominated fronts until they hold `count` individuals. Copies count once."""
    distinct = {(one.fitness.wvalues, distances[i].tobytes()): i for i, one in enumerate(everyone)}
    fitnesses = [everyone[i].fitness for i in distinct.values()]
    beats = np.array([[a.dominates(b) for b in fitnesses] for a in fitnesses], dtype=bool)
    taken = np.zeros(len(fitnesses), dtype=bool)
    while taken.sum() < min(count, len(taken)):
        defeats = beats[~taken].sum(axis=0)
        taken |= defeats == defeats[~taken].min()
    return list(compress(distinct.values(), taken))


def selROCLexicase(individuals: Sequence[Any], k: int) -> list[Any]:
    """Select `k` by lexicase, where the cases are the sensitivity levels and the size.

    Each selection takes the cases in random order, and keeps only the individuals that are best
    at each: those with the highest specificity at that level, or the smallest ones. So it favours
    specialists in any part of the ROC curve. Each further objective is one more case.

    Parameters
    ----------
    individuals
        Evaluated by a classification toolbox, or through `roc_values`. Those without a curve,
        such as trees over the caps, are never selected.
    k
        How many to select. One individual may be selected more than once.

    Examples
    --------
    >>> from types import SimpleNamespace
    >>> good, poor = (
    ...     SimpleNamespace(fitness=lp.ROCFitness(lp.roc_values([0, 0, 1, 1], scores, 3)))
    ...     for scores in ([1, 2, 3, 4], [1, 3, 2, 4])
    ... )
    >>> lp.selROCLexicase([poor, good], 2) == [good, good]
    True
    """
    if not all(one.fitness.valid for one in individuals):
        raise ValueError("Evaluate the individuals before selecting among them.")
    curves = [(one, e.roc) for one in individuals if (e := evaluation_of(one)) and e.roc]
    if k and not curves:
        raise ValueError(
            "selROCLexicase needs ROC curves, and no individual has one. A regression has none, "
            "and your own evaluate must return roc_values(...) to a ROCFitness."
        )
    values = np.array([np.r_[roc.true_negatives, one.fitness.wvalues[1:]] for one, roc in curves])
    return [curves[_survivor(values)][0] for _ in range(k)]


def _survivor(values: np.ndarray) -> int:
    """Filter the rows case by case. A case in which all rows tie filters none, and is not drawn."""
    rows = np.arange(len(values))
    while (cases := np.flatnonzero((values != values[0]).any(axis=0))).size:
        column = values[:, cases[random.randrange(cases.size)]]
        best = column == column.max()
        rows, values = rows[best], values[best]
    return rows[random.randrange(len(rows))]
