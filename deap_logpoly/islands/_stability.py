"""How often the islands use each column, and which columns take each other's place."""

from collections import Counter

from ..search import Problem
from ._records import IslandRecord

_RELATED, _NEARLY_EQUAL = 0.6, 0.95
"""The correlations from which a column may stand in for another, and from which it always can."""


def columns_used(records: list[IslandRecord], size: int, problem: Problem) -> list[set[str]]:
    """List the columns of each island's formula of this size."""
    variables = problem.data.variables
    return [
        {variables[index].column for term in record.formula(size) for index in term}
        for record in records
    ]


def stability(used: list[set[str]], problem: Problem) -> dict[str, float]:
    """Give the share of the islands that use each column, if any does."""
    counts = Counter(column for columns in used for column in columns)
    return {name: counts[name] / len(used) for name in problem.data.cells if counts[name]}


def stand_ins(
    chosen: tuple[str, ...], used: list[set[str]], problem: Problem
) -> dict[str, tuple[str, ...]]:
    """For each chosen column, name the correlated ones that islands took in its place."""
    found = {}
    for column in chosen:
        instead = set().union(*(columns for columns in used if column not in columns))
        correlations = problem.forms.correlations_with(column)
        rivals = [
            other
            for other, correlation in correlations.items()
            if other not in chosen
            and correlation >= (_RELATED if other in instead else _NEARLY_EQUAL)
        ]
        if rivals:
            found[column] = tuple(sorted(rivals, key=lambda other: -correlations[other]))
    return found
