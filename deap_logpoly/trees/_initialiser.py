"""Unbiased initialisation (Hunter, section 4.1)."""

import random
from typing import Any

from deap import gp


def genUniformSize(pset: gp.PrimitiveSet, min_: int, max_: int, type_: Any = None) -> list[Any]:
    """Generate an expression whose number of terminals is uniform from `min_` to `max_`.

    From a single terminal, a random terminal is turned into a random operator until there are
    enough. The arguments are those of ``gp.genGrow``, but count terminals and not height.
    """
    if not 1 <= min_ <= max_:
        raise ValueError(f"Expected 1 <= min_ <= max_, but got {min_} and {max_}.")
    type_ = pset.ret if type_ is None else type_
    wanted = random.randint(min_, max_)
    nodes: list[Any] = [None]
    leaves = [0]
    while len(leaves) < wanted:
        leaf = random.choice(leaves)
        primitive = random.choice(pset.primitives[type_])
        nodes[leaf : leaf + 1] = [primitive] + [None] * primitive.arity
        leaves = [position for position, node in enumerate(nodes) if node is None]
    for leaf in leaves:
        nodes[leaf] = random.choice(pset.terminals[type_])
    return nodes
