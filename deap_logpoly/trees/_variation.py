"""Keeping DEAP's own operators under the caps."""

from collections.abc import Callable
from typing import Any

from deap import gp


def within_caps(
    *individuals: gp.PrimitiveTree,
    operator: Callable[..., tuple[gp.PrimitiveTree, ...]],
    allows: Callable[[gp.PrimitiveTree], bool],
    **keywords: Any,
) -> tuple[gp.PrimitiveTree, ...]:
    """Apply a mutation or crossover, and give any child over the caps its parent's tree back.

    Unlike ``gp.staticLimit``, this pickles and never returns one object twice.
    """
    parents = [list(individual) for individual in individuals]
    children = operator(*individuals, **keywords)
    for child, parent in zip(children, parents, strict=True):
        if not allows(child):
            child[0 : len(child)] = parent
    return children
