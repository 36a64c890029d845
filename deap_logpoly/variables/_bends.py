"""Bends: factors such as max(Age - 40, 0), which are flat on one side of a knot."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..expression import Expression, apply, minus
from ._column import Column
from ._knots import coarse_count, fine_knots, place_knots
from ._numeric import Numeric, safe_scale
from ._variables import Complexity, Variable

_NEARLY_A_STEP = 0.8
"""A bend is a step in disguise if this share of the rows on its sloping side have one value."""


@dataclass(frozen=True)
class Bend(Variable):
    """How far the filled, and perhaps clipped, column lies `above` the knot, or else below it."""

    knot: float
    above: bool
    source: Numeric
    kind: Literal["bend"] = "bend"
    idempotent = False
    in_units = False
    complexity = Complexity.KNOTTED

    def __post_init__(self) -> None:
        if self.source.column != self.column:
            raise ValueError("A bend and its source must be of one column.")

    def expression(self) -> Expression:
        x = self.source.number()
        distance = minus(x, self.knot) if self.above else apply("subtract", self.knot, x)
        return apply("max", distance, 0.0)

    def relearnt(self, fresh: Mapping[Variable, Variable]) -> Variable:
        source = fresh.get(self.source)
        return replace(self, source=source) if isinstance(source, Numeric) else self

    @property
    def bounded(self) -> bool:
        return self.source.bounded

    @property
    def direction(self) -> int:
        return 1 if self.above else -1

    @property
    def shape(self) -> Hashable:
        return self.column, self.kind, self.knot, self.above


def learn_bends(column: Column) -> list[Bend]:
    """Bend the clipped column both ways, at a few knots."""
    if not can_bend(column):
        return []
    (x, outcomes), source = column.ascending(), column.learnt(Numeric)[0]
    x = x.clip(*source.limits)
    if safe_scale(x) != 1:
        return []
    knots = place_knots(x, outcomes.weights, coarse_count(column), slack=0.4)
    bends = [Bend(column.name, knot, above, source) for knot in knots for above in (True, False)]
    column.retired.extend(bend for bend in bends if _is_nearly_a_step(bend, x))
    return bends


def learn_unclipped_bends(column: Column) -> list[Bend]:
    """Bend the column as it is both ways, at finer knots."""
    if not can_bend(column) or safe_scale(x := column.ascending()[0]) != 1:
        return []
    source = column.learnt(Numeric)[0].untransformed()
    bends = [
        Bend(column.name, knot, above, source)
        for knot in fine_knots(column)
        for above in (True, False)
    ]
    return [bend for bend in bends if not _is_nearly_a_step(bend, x)]


def can_bend(column: Column) -> bool:
    """Tell whether knots are asked for, and the column has more than two different numbers."""
    if column.text or not coarse_count(column):
        return False
    return column.ascending()[0].size > 0 and not column.learnt(Numeric)[0].binary


def _is_nearly_a_step(bend: Bend, ascending: np.ndarray) -> bool:
    if bend.above:
        sloping = len(ascending) - ascending.searchsorted(bend.knot, "right")
        at_the_end = len(ascending) - ascending.searchsorted(ascending[-1], "left")
    else:
        sloping = ascending.searchsorted(bend.knot, "left")
        at_the_end = ascending.searchsorted(ascending[0], "right")
    return bool(at_the_end >= _NEARLY_A_STEP * sloping)
