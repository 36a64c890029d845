"""The rule that keeps a formula monotone in some columns, for any input at all."""

from collections.abc import Mapping, Sequence

from ._variables import Variable


def required_sign(factors: Sequence[Variable], monotone: Mapping[str, int]) -> int | None:
    """Give the sign that a term's coefficient must have: 0 if any will do, None if none will.

    A term follows one of its factors if all the others are never negative. A sum follows a column
    if each of its terms does.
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
