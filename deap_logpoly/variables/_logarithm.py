"""The natural logarithm of a positive column, as a law of nature would have it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal

from ..expression import Expression, apply
from ._column import Column
from ._numeric import Numeric
from ._variables import Complexity, Variable

_LEAST_RATIO = 3
"""Over a narrower range than this, a logarithm cannot be told from a straight line."""


@dataclass(frozen=True)
class Logarithm(Variable):
    """The logarithm of the filled column, which is kept above a small positive bound."""

    source: Numeric
    kind: Literal["logarithm"] = "logarithm"
    idempotent = False
    in_units = False
    non_negative = False
    bounded = False
    direction = 1
    complexity = Complexity.TRANSFORMED

    def __post_init__(self) -> None:
        if self.source.column != self.column or not self.source.limits[0] > 0:
            raise ValueError("A logarithm needs a source of its own column, with a positive bound.")

    def expression(self) -> Expression:
        return apply("ln", self.source.number())

    @property
    def shape(self) -> Hashable:
        return self.source.shape


def learn_logarithm(column: Column) -> list[Logarithm]:
    """Offer the logarithm of a column whose numbers are all positive."""
    if column.text or not (column.transforms.alternatives and column.transforms.log):
        return []
    (x, _), source = column.ascending(), column.learnt(Numeric)[0].untransformed()
    if source.binary or not x.size or not 0 < _LEAST_RATIO * x[0] <= x[-1]:
        return []
    # New rows may lie a little below the training rows, but a 0 must still get a finite score.
    bound = float(f"{x[0] / 4:.1g}")
    return [Logarithm(column.name, replace(source, low=bound))]
