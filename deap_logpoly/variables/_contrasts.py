"""Centred forms of a column. Their products have no effect of any one factor, as in a parity."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..expression import Expression, minus
from ._codes import Code
from ._column import Column
from ._knots import roundest
from ._numeric import Numeric, safe_scale
from ._variables import Complexity, Level, Variable

_MOST_LEVELS = 4
"""With more levels, an indicator is mostly 0 and so nearly centred already."""
_STANDARD_ERRORS = 3.5


@dataclass(frozen=True)
class Contrast(Variable):
    """An indicator less about the share of the rows in which it is 1."""

    source: Annotated[Level | Code, Field(discriminator="kind")]
    center: float
    kind: Literal["contrast"] = "contrast"
    non_negative = False
    direction = None
    complexity = Complexity.TRANSFORMED

    def __post_init__(self) -> None:
        if self.source.column != self.column:
            raise ValueError("A contrast and its source must be of one column.")

    def expression(self) -> Expression:
        return minus(self.source.expression(), self.center)

    @property
    def text(self) -> bool:
        return self.source.text

    @property
    def shape(self) -> Hashable:
        return self.source.shape


def learn_centred(column: Column) -> list[Numeric]:
    """Offer the column less a round number near its mean, with no other transform."""
    if column.text or not (column.transforms.alternatives and column.transforms.center):
        return []
    x, outcomes = column.ascending()
    if not x.size or safe_scale(x) != 1:
        return []
    center = _round_mean(x, outcomes.weights)
    centred = replace(column.learnt(Numeric)[0].untransformed(), center=center)
    return [] if centred in column.variables else [centred]


def learn_contrasts(column: Column) -> list[Contrast]:
    """Centre the indicators of a column that has only a few values, such as a genotype."""
    if column.order or not (column.transforms.alternatives and column.transforms.center):
        return []
    indicators: list[Level | Code]
    if column.text:
        indicators = [level for level in column.learnt(Level) if level not in column.retired]
        if len(indicators) > _MOST_LEVELS:
            return []
    else:
        x = column.ascending()[0]
        values = x[np.flatnonzero(np.diff(x, prepend=-np.inf))]
        if len(values) > _MOST_LEVELS:
            return []
        # With the column itself, the indicators of the inner values can give any pattern.
        indicators = [Code(column.name, value) for value in values[1:-1].tolist()]
    weights = column.outcomes.weights
    centers = [_round_mean(indicator.values(column.cells), weights) for indicator in indicators]
    return [
        Contrast(column.name, indicator, center)
        for indicator, center in zip(indicators, centers, strict=True)
        if 0 < center < 1
    ]


def _round_mean(x: np.ndarray, weights: np.ndarray) -> float:
    """Find the roundest number that the rows cannot tell from the mean."""
    mean = float(np.average(x, weights=weights))
    variance = float(np.average((x - mean) ** 2, weights=weights))
    margin = _STANDARD_ERRORS * math.sqrt(variance / weights.sum())
    return roundest(mean - margin, mean, mean + margin)
