"""Hinges: factors such as max(Age - 40, 0), which are flat on one side of a knot."""

from collections.abc import Callable, Iterator

import numpy as np

from ..expression import SUBTRACT, Function, Number, minus
from ..factors import KNOT_COST, Factor
from ..training import Column
from .knots import coarse_knots, fine_knots, has_knots
from .linear import safe_scale

MAXIMUM = Function(
    "max",
    np.maximum,
    sql="CASE WHEN {0} < {1} THEN {1} ELSE {0} END",
    python="max({}, {})",
    sympy="Max({}, {})",
    latex=r"\max({}, {})",
    slopes=(1, 1),
    cost=KNOT_COST,
)

_NEARLY_A_STEP = 0.8
"""A hinge is a step in disguise if this share of the rows on its sloping side have one value."""


def propose(column: Column) -> Iterator[Factor]:
    """Offer hinges of the clipped column at a few knots, and of the plain one at finer knots."""
    if column.is_continuous and has_knots(column):
        yield from sloping_hinges(column, column.clipped, coarse_knots)
        yield from sloping_hinges(column, column.number, fine_knots)


def sloping_hinges(
    column: Column, number: Number, knots_of: Callable[[Column], list[float]]
) -> Iterator[Factor]:
    """Yield the hinges of a column's `number` both ways, less any that is nearly a step."""
    x = column.amounts.clip(number.low, number.high)
    for knot in knots_of(column) if safe_scale(x) == 1 else ():
        pairs = zip(hinges(number, knot), (x - knot, knot - x[::-1]), strict=True)
        yield from (hinge for hinge, rise in pairs if not _is_nearly_a_step(rise))


def hinges(number: Number, knot: float) -> tuple[Factor, Factor]:
    """Give how far a number lies above a knot, and how far below it."""
    return Factor(MAXIMUM(minus(number, knot), 0.0)), Factor(MAXIMUM(SUBTRACT(knot, number), 0.0))


def _is_nearly_a_step(ascending: np.ndarray) -> bool:
    sloping = len(ascending) - ascending.searchsorted(0, "right")
    at_the_end = len(ascending) - ascending.searchsorted(ascending[-1], "left")
    return bool(at_the_end >= _NEARLY_A_STEP * sloping)
