"""Which of the best individuals become the models of a front."""

from operator import ge
from typing import Any

from ..pareto import fit_of, further_objectives, is_dominated, size_of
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


def _keeps_up(individual: Any, other: Any) -> bool:
    """Tell whether an individual is as good as `other` in any objectives that the user added."""
    return all(map(ge, further_objectives(individual), further_objectives(other)))


def _outclassed(member: Any, others: list[Any]) -> bool:
    """Tell whether a smaller member is as good at every sensitivity, or has no more error."""
    values = member.fitness.evaluation
    smaller = [
        one.fitness.evaluation
        for one in others
        if size_of(one) < size_of(member) and _keeps_up(one, member)
    ]
    return any(
        other.roc.covers(values.roc) if values.roc else other[0] <= values[0] for other in smaller
    )
