"""The natural logarithm of a positive column, as a law of nature would have it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal

from ..expression import Expression, apply
from ._column import Column
from ._numeric import Numeric
from ._powers import floor_under, is_positive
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
    """Offer the logarithm of a positive column that spans a wide range."""
    return _logarithm(column) if is_positive(column) and _is_wide(column) else []


def learn_narrow_logarithm(column: Column) -> list[Logarithm]:
    """Under a log link offer that of any positive column, as a power law is a sum of them."""
    is_wanted = column.transforms.log_link and is_positive(column) and not _is_wide(column)
    return _logarithm(column) if is_wanted else []


def _is_wide(column: Column) -> bool:
    x = column.ascending()[0]
    return bool(_LEAST_RATIO * x[0] <= x[-1])


def _logarithm(column: Column) -> list[Logarithm]:
    if not (column.transforms.alternatives and column.transforms.log):
        return []
    source, least = column.learnt(Numeric)[0].untransformed(), column.ascending()[0][0]
    return [Logarithm(column.name, replace(source, low=floor_under(least)))]
