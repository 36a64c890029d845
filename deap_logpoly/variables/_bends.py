"""Bends: factors such as max(Age - 40, 0), which are flat on one side of a knot."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..expression import Expression, apply, minus
from ._column import Column, Stage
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


def learn_bends(column: Column) -> None:
    """Bend the clipped column at a few knots, and the column as it is at finer ones."""
    if not (column.is_continuous and (count := coarse_count(column))):
        return
    (source,), x = column.learnt(Numeric), column.amounts
    if safe_scale(clipped := x.clip(*source.limits)) == 1:
        knots = place_knots(clipped, column.ascending.weights, count, slack=0.4)
        for bend in _both_ways(source, knots):
            column.add(bend, Stage.COARSE_KNOTS, retired=_is_nearly_a_step(bend, clipped))
    if safe_scale(x) == 1:
        for bend in _both_ways(source.untransformed(), fine_knots(column)):
            if not _is_nearly_a_step(bend, x):
                column.add(bend, Stage.FINE_KNOTS)


def _both_ways(source: Numeric, knots: list[float]) -> list[Bend]:
    return [Bend(source.column, knot, above, source) for knot in knots for above in (True, False)]


def _is_nearly_a_step(bend: Bend, ascending: np.ndarray) -> bool:
    if bend.above:
        sloping = len(ascending) - ascending.searchsorted(bend.knot, "right")
        at_the_end = len(ascending) - ascending.searchsorted(ascending[-1], "left")
    else:
        sloping = ascending.searchsorted(bend.knot, "left")
        at_the_end = ascending.searchsorted(ascending[0], "right")
    return bool(at_the_end >= _NEARLY_A_STEP * sloping)
