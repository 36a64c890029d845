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
        if sign := monotone.get(factor.column, 0) * factor.direction:
            if not all(other.non_negative for i, other in enumerate(factors) if i != place):
                return None
            signs.add(sign)
    return sum(signs) if len(signs) < 2 else None
