"""Steps: factors such as [Age > 40], which are 1 on one side of a threshold and 0 on the other."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from ..expression import Expression, apply
from ._column import Column, Stage
from ._knots import FEWEST_ROWS_BESIDE, coarse_count, fine_knots, point_masses, roundest
from ._numeric import Numeric
from ._variables import Complexity, Variable

Relation = Literal[">", ">=", "<", "<="]
_OPPOSITE: dict[Relation, Relation] = {">": "<=", ">=": "<"}
_FOUR_BYTE_ERROR, _WHOLE_IN_FOUR_BYTES = 2.0**-22, 2**24


@dataclass(frozen=True)
class Step(Variable):
    """1 where the filled column stands in this relation to the threshold."""

    relation: Relation
    threshold: float
    source: Numeric
    kind: Literal["step"] = "step"

    def expression(self) -> Expression:
        return apply(self.relation, self.source.number(), self.threshold)

    @property
    def direction(self) -> int:
        return 1 if self.relation in (">", ">=") else -1

    @property
    def is_complement(self) -> bool:
        return self.direction < 0

    @property
    def complexity(self) -> Complexity:
        return Complexity.TRANSFORMED if self.source.binary else Complexity.KNOTTED

    @property
    def shape(self) -> Hashable:
        return self.source.shape if self.source.binary else (self.column, self.kind, self.threshold)


def learn_steps(column: Column) -> None:
    """Step both ways at each knot, and beside a point mass at either end."""
    if column.text or not coarse_count(column):
        return
    x, weights = column.amounts, column.ascending.weights
    source, least, greatest = column.learnt(Numeric)[0].untransformed(), float(x[0]), float(x[-1])
    if not column.is_continuous:
        # A column of two values is a step up already. A product may need it the other way round.
        if least < greatest:
            threshold = _clear_of(least, least, greatest)
            column.add(Step(column.name, "<=", threshold, source), Stage.FINE_KNOTS)
        return
    at_least, at_greatest = point_masses(x, weights)
    cuts: list[tuple[Relation, float]] = []
    if at_least:
        cuts.append((">", least))
    if at_greatest:
        cuts.append((">=", greatest))
    cuts += [(">", knot) for knot in fine_knots(column)]

    cumulative, seen = weights.cumsum(), set()
    for relation, cut in cuts:
        rows_below = int(x.searchsorted(cut, "right" if relation == ">" else "left"))
        below = cumulative[rows_below - 1]
        if rows_below not in seen and min(below, cumulative[-1] - below) >= FEWEST_ROWS_BESIDE:
            seen.add(rows_below)
            threshold = _clear_of(cut, float(x[rows_below - 1]), float(x[rows_below]))
            for way in (relation, _OPPOSITE[relation]):
                column.add(Step(column.name, way, threshold, source), Stage.FINE_KNOTS)


def _clear_of(threshold: float, below: float, above: float) -> float:
    """Move a threshold off the values on either side of it, to between them.

    As a 4-byte float, a cell of 0.3 is a little more than 0.3, and would pass that threshold. A
    whole number is the same in every type, so it may stay.
    """
    gap = min(threshold - below, above - threshold)
    is_whole = threshold.is_integer() and abs(threshold) <= _WHOLE_IN_FOUR_BYTES
    if gap > _FOUR_BYTE_ERROR * abs(threshold) or (is_whole and not gap):
        return threshold
    middle, quarter = (below + above) / 2, (above - below) / 4
    moved = roundest(middle - quarter, middle, middle + quarter)
    return moved if below < moved < above else threshold
