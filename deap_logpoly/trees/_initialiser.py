"""Unbiased initialisation (Hunter, section 4.1), for any primitive set."""

import random
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from deap import gp


def genUniformSize(
    pset: gp.PrimitiveSetTyped, min_: int, max_: int, type_: Any = None
) -> list[Any]:
    """Generate an expression whose number of terminals is uniform from `min_` to `max_`.

    From a single terminal, a random terminal is turned into a random operator until there are
    enough. The arguments are those of ``gp.genGrow``, but count terminals and not height.

    Parameters
    ----------
    pset
        Any primitive set, with or without types, of any arities and with any ephemeral constants.
    min_, max_
        Numbers that the set cannot reach are skipped. If it reaches none, that is a `ValueError`.
    type_
        The type of the expression, by default that of the set.

    Examples
    --------
    Each ternary primitive adds two terminals, so their number is always odd.

    >>> pset = gp.PrimitiveSet("main", 2)
    >>> pset.addPrimitive(max, 3)
    >>> trees = [genUniformSize(pset, 1, 6) for _ in range(200)]
    >>> sorted({sum(node.arity == 0 for node in tree) for tree in trees})
    [1, 3, 5]
    """
    if not 1 <= min_ <= max_:
        raise ValueError(f"Expected 1 <= min_ <= max_, but got {min_} and {max_}.")
    type_ = pset.ret if type_ is None else type_
    counts = _TerminalCounts(pset, int(max_))
    possible = _members(counts.of([type_]))
    if not possible or possible[-1] < min_:
        hint = f" The nearest that it reaches from below is {possible[-1]}." if possible else ""
        raise ValueError(
            f"The primitive set has no tree of type {type_.__name__} with {min_} to {max_} "
            f"terminals.{hint}"
        )
    wanted = random.choice([count for count in possible if count >= min_])

    # Each open place has a type, and the primitives that come just before it in prefix order.
    types, prefixes = [type_], [list[Any]()]
    while len(types) < wanted:
        place = random.randrange(len(types))
        if not (operators := [p for p in pset.primitives[types[place]] if p.arity]):
            continue
        primitive = random.choice(operators)
        grown = [*types[:place], *primitive.args, *types[place + 1 :]]
        if counts.allows(grown, wanted):
            types = grown
            prefixes[place].append(primitive)
            prefixes[place + 1 : place + 1] = [[] for _ in primitive.args[1:]]
    return [
        node
        for prefix, needed in zip(prefixes, types, strict=True)
        for node in prefix + _ending(pset, needed, counts)
    ]


class _TerminalCounts:
    """The numbers of terminals, up to `most`, that trees of each type can have.

    A set of numbers is kept as the bits of an integer, so that adding n to each is a shift by n.
    """

    def __init__(self, pset: gp.PrimitiveSetTyped, most: int) -> None:
        self._most = most
        self._counts = {type_: bool(nodes) << 1 for type_, nodes in pset.terminals.items()}
        before = None
        while before != self._counts:
            before = dict(self._counts)
            for type_, primitives in pset.primitives.items():
                for primitive in primitives:
                    counts = self.of(primitive.args) if primitive.arity else 1 << 1
                    self._counts[type_] = self._counts.get(type_, 0) | counts

    def of(self, types: Iterable[Any]) -> int:
        """Return the numbers of terminals that one tree of each type can have in all."""
        counts = 1 << 0
        for type_ in types:
            counts = _sums(counts, self._counts.get(type_, 0), self._most)
        return counts

    def allows(self, types: Iterable[Any], count: int) -> bool:
        """Tell whether one tree of each type can have `count` terminals in all."""
        return bool(self.of(types) >> count & 1)


def _ending(pset: gp.PrimitiveSetTyped, type_: Any, counts: _TerminalCounts) -> list[Any]:
    """Close a place with one terminal, under any unary primitives that chance or types ask for."""
    nodes = []
    while True:
        unary = [p for p in pset.primitives[type_] if not p.arity or counts.allows(p.args, 1)]
        node = random.choice(pset.terminals[type_] + unary)
        nodes.append(node() if isinstance(node, gp.MetaEphemeral) else node)
        if not nodes[-1].arity:
            return nodes
        (type_,) = node.args


@lru_cache(maxsize=4096)
def _sums(first: int, second: int, most: int) -> int:
    sums = 0
    for count in _members(first):
        sums |= second << count
    return sums & ((2 << most) - 1) if sums.bit_length() > most else sums


def _members(counts: int) -> list[int]:
    return [count for count in range(counts.bit_length()) if counts >> count & 1]
