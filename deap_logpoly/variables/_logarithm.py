"""The natural logarithm of a positive column, as a law of nature would have it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal

from ..expression import Expression, apply
from ._column import Column, Stage
from ._numeric import Numeric
from ._powers import floor_under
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
        if not self.source.limits[0] > 0:
            raise ValueError("A logarithm needs a source with a positive bound.")

    def expression(self) -> Expression:
        return apply("ln", self.source.number())

    @property
    def shape(self) -> Hashable:
        return self.source.shape


def learn_logarithm(column: Column) -> None:
    """Offer the logarithm of a positive column that spans a wide range.

    Under a log link offer that of any positive column, as a power law is a sum of them.
    """
    steps, x = column.transforms, column.amounts
    if not (steps.alternatives and steps.log and column.is_positive):
        return
    source = replace(column.learnt(Numeric)[0].untransformed(), low=floor_under(x[0]))
    if _LEAST_RATIO * x[0] <= x[-1]:
        column.add(Logarithm(column.name, source), Stage.FURTHER_FORMS)
    elif steps.log_link:
        column.add(Logarithm(column.name, source), Stage.NARROW_LOGARITHMS)
