"""Centred forms of a column. Their products have no effect of any one factor, as in a parity."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..expression import TRANSFORM_COST, IsCode, IsLevel, minus
from ..factors import Factor
from ..training import Column
from .indicators import level_indicators
from .knots import roundest
from .linear import safe_scale, safely_scaled

_MOST_LEVELS = 4
"""With more levels, an indicator is mostly 0 and so nearly centred already."""
_STANDARD_ERRORS = 3.5


def propose(column: Column) -> Iterator[Factor]:
    """Offer a number less its mean, and centre the indicators of a few values, as in a genotype."""
    if column.order or not (column.transforms.alternatives and column.transforms.center):
        return
    if not column.is_text:
        mean = round_mean(column.amounts, column.ascending.weights)
        centred = safely_scaled(minus(column.number, mean), column)
        yield replace(centred, surcharge=TRANSFORM_COST)
    yield from centred_indicators(column)


def centred_indicators(column: Column) -> Iterator[Factor]:
    """Yield the indicators of a column of few values, each less its share of the rows."""
    for indicator in _few_indicators(column):
        share = round_mean(Factor(indicator).values(column.cells), column.rows.weights)
        if 0 < share < 1:
            yield Factor(minus(indicator, share), surcharge=TRANSFORM_COST)


def _few_indicators(column: Column) -> Sequence[IsLevel | IsCode]:
    if column.is_text:
        levels = level_indicators(column)
        return levels if len(levels) <= _MOST_LEVELS else []
    values = column.amounts[np.flatnonzero(np.diff(column.amounts, prepend=-np.inf))]
    # With the column itself, the indicators of the inner values can give any pattern.
    inner = values[1:-1].tolist() if len(values) <= _MOST_LEVELS else []
    return [IsCode(column.name, value) for value in inner]


def round_mean(x: np.ndarray, weights: np.ndarray) -> float:
    """Find the roundest number that the rows cannot tell from the mean."""
    mean = float(np.average(x / safe_scale(x), weights=weights)) * safe_scale(x)
    scale = safe_scale(x - mean)
    variance = float(np.average(((x - mean) / scale) ** 2, weights=weights))
    margin = _STANDARD_ERRORS * scale * math.sqrt(variance / weights.sum())
    return roundest(mean - margin, mean, mean + margin)
