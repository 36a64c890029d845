"""Which of the best individuals become the models of a front."""

from operator import ge
from typing import Any

from ..pareto import fit_of, is_dominated, size_of
from ._evaluation import Evaluator


def front_members(evaluator: Evaluator, individuals: list[Any]) -> list[Any]:
    """Leave out any that a smaller one beats outright.

    A fitness of the user's own carries no fit, and then its own dominance decides.
    """
    if fitted := list(filter(fit_of, individuals)):
        return [one for one in fitted if not _outclassed(one, fitted)]
    valid = [one for one in individuals if evaluator.read(one)]
    fitnesses = [one.fitness for one in valid]
    best = [one for one in valid if not is_dominated(one.fitness, fitnesses)]
    return list({evaluator.read(one): one for one in best}.values())


def _keeps_up(fitness: Any, other: Any) -> bool:
    """Tell whether a fitness is as good as `other` in any objectives that the user has added."""
    first = len(fitness.wvalues) - len(fitness.evaluation[2:])
    return all(map(ge, fitness.wvalues[first:], other.wvalues[first:]))


def _outclassed(member: Any, others: list[Any]) -> bool:
    """Tell whether a smaller member is as good at every sensitivity, or has no more error."""
    values = member.fitness.evaluation
    smaller = [
        one.fitness.evaluation
        for one in others
        if size_of(one) < size_of(member) and _keeps_up(one.fitness, member.fitness)
    ]
    return any(
        other.roc.covers(values.roc) if values.roc else other[0] <= values[0] for other in smaller
    )
