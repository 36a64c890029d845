"""What follows for a term from its factors: its degree, and the sign that keeps it monotone."""

import math
from collections.abc import Mapping, Sequence

from ._variables import Variable


def degree_of(factors: Sequence[Variable]) -> int:
    """Add up the sizes of a term's exponents, rounding up. It is at least the number of columns."""
    total = math.ceil(sum(abs(factor.exponent) for factor in factors))
    return max(total, len({factor.column for factor in factors}))


def required_sign(factors: Sequence[Variable], monotone: Mapping[str, int]) -> int | None:
    """Give the sign that a term's coefficient must have: 0 if any will do, None if none will.

    A term follows one of its factors if all the others are never negative. A sum follows a column
    if each of its terms does. That holds for any input at all.
    """
    signs = set()
    for place, factor in enumerate(factors):
        if factor.column not in monotone or factor.direction == 0:
            continue
        others = [*factors[:place], *factors[place + 1 :]]
        if factor.direction is None or not all(other.non_negative for other in others):
            return None
        signs.add(monotone[factor.column] * factor.direction)
    if len(signs) > 1:
        return None
    return signs.pop() if signs else 0
