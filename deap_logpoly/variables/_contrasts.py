"""Centred forms of a column. Their products have no effect of any one factor, as in a parity."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..expression import Expression, minus
from ._codes import Code
from ._column import Column, Stage
from ._indicators import Level
from ._knots import roundest
from ._numeric import Numeric, safe_scale
from ._variables import Complexity, Variable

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

    def expression(self) -> Expression:
        return minus(self.source.expression(), self.center)

    @property
    def text(self) -> bool:
        return self.source.text

    @property
    def shape(self) -> Hashable:
        return self.source.shape


def learn_contrasts(column: Column) -> None:
    """Offer a number less its mean, and centre the indicators of a few values, as in a genotype."""
    if column.order or not (column.transforms.alternatives and column.transforms.center):
        return
    if not column.text and safe_scale(column.amounts) == 1:
        first = column.learnt(Numeric)[0]
        center = _round_mean(column.amounts, column.ascending.weights)
        centred = replace(first.untransformed(), center=center)
        if centred not in (first, *column.learnt(Numeric, Stage.SECOND_FORMS)):
            column.add(centred, Stage.FURTHER_FORMS)
    for indicator in _few_indicators(column):
        center = _round_mean(indicator.values(column.cells), column.outcomes.weights)
        if 0 < center < 1:
            column.add(Contrast(column.name, indicator, center), Stage.FURTHER_FORMS)


def _few_indicators(column: Column) -> Sequence[Level | Code]:
    if column.text:
        levels = column.learnt(Level) + column.learnt(Level, Stage.SECOND_FORMS)
        levels = [level for level in levels if level not in column.retired]
        return levels if len(levels) <= _MOST_LEVELS else []
    values = column.amounts[np.flatnonzero(np.diff(column.amounts, prepend=-np.inf))]
    # With the column itself, the indicators of the inner values can give any pattern.
    inner = values[1:-1].tolist() if len(values) <= _MOST_LEVELS else []
    return [Code(column.name, value) for value in inner]


def _round_mean(x: np.ndarray, weights: np.ndarray) -> float:
    """Find the roundest number that the rows cannot tell from the mean."""
    mean = float(np.average(x, weights=weights))
    variance = float(np.average((x - mean) ** 2, weights=weights))
    margin = _STANDARD_ERRORS * math.sqrt(variance / weights.sum())
    return roundest(mean - margin, mean, mean + margin)
