"""Bends: factors such as max(Age - 40, 0), which are flat on one side of a knot."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..expression import Expression, apply, minus
from ._column import Column, quantile
from ._numeric import Numeric, learn_numeric, safe_scale
from ._variables import Variable

_ROWS_PER_KNOT = 25
"""The rows that a knot needs on either side, and between it and the next."""
_PILE = 0.1
_SLACK = 0.4
"""How far a knot may move to a rounder number, as a share of the way to the next knot."""


@dataclass(frozen=True)
class Bend(Variable):
    """How far the filled and clipped column lies `above` the knot, or else below it."""

    knot: float
    above: bool
    source: Numeric
    kind: Literal["bend"] = "bend"
    idempotent = False

    def __post_init__(self) -> None:
        if self.source.column != self.column:
            raise ValueError("A bend and its source must be of one column.")

    def expression(self) -> Expression:
        x = self.source.number()
        return apply(
            "max", minus(x, self.knot) if self.above else apply("subtract", self.knot, x), 0.0
        )

    @property
    def direction(self) -> int:
        return 1 if self.above else -1

    @property
    def in_units(self) -> bool:
        return False


def learn_bends(column: Column) -> list[Bend]:
    """Put knots near evenly spaced quantiles, and bend both ways at each."""
    if column.text or not column.steps.knots:
        return []
    (x, outcomes), (source,) = column.ascending(), learn_numeric(column)
    x, weights = x.clip(*source.limits), outcomes.weights
    if source.binary or safe_scale(x) != 1 or not x.size:
        return []
    # Many rows may share the least or the greatest value, such as 0 or a full score. The knots are
    # spread over the other rows, and one goes right beside such a pile, to act as a step.
    low_pile, high_pile = (weights[x == end].sum() > _PILE * weights.sum() for end in x[[0, -1]])
    spread = ~((low_pile & (x == x[0])) | (high_pile & (x == x[-1])))
    count, knots = min(column.steps.knots, int(weights[spread].sum() // _ROWS_PER_KNOT) - 1), set()
    for place in range(1 - int(low_pile), count + 1 + int(high_pile)) if count >= 0 else ():
        shares = ((place + np.array([-_SLACK, 0, _SLACK])) / (count + 1)).clip(0, 1)
        knot = _roundest(*(quantile(x[spread], weights[spread], share) for share in shares))
        if min(weights[x < knot].sum(), weights[x > knot].sum()) >= _ROWS_PER_KNOT * (1 - _SLACK):
            knots.add(knot)
    return [
        Bend(column.name, knot, above, source) for knot in sorted(knots) for above in (True, False)
    ]


def _roundest(low: float, ideal: float, high: float) -> float:
    """Find the number that a person would say: 40 rather than 45, and 45 rather than 43."""
    if low <= 0 <= high or low == high:
        return ideal if low == high else 0.0
    power = math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(-power, 17 - power):
        for step in (10.0**-digits, 10.0**-digits / 2):
            nearby = [round(step * (ideal // step + up), digits + 1) for up in (0, 1)]
            if inside := [number for number in nearby if low <= number <= high]:
                return min(inside, key=lambda number: abs(number - ideal))
    return ideal
