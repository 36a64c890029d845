"""Hinges: factors such as max(Age - 40, 0), which are flat on one side of a knot."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..expression import KNOT_COST, SUBTRACT, Function, Number, minus
from ..factors import Factor
from ..training import Column
from .knots import fences, has_knots, knots, roundest
from .linear import safely_scaled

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

_FALLING_COST = 0.05
_NEARLY_A_STEP = 0.8
"""A hinge is a step in disguise if this share of the rows on its sloping side have one value."""


def propose(column: Column) -> Iterator[Factor]:
    """Offer hinges both ways at each knot, and one that holds back any outliers at either end."""
    if not (column.is_continuous and has_knots(column)):
        return
    found: list[tuple[Factor, float]] = [
        (hinge, surcharge)
        for knot, surcharge in knots(column).items()
        for hinge in sloping_hinges(column, knot)
    ]
    if column.transforms.clip:
        found += [(hinge, 0) for hinge in _against_outliers(column)]
    for hinge, surcharge in found:
        # Beside the linear term both ways say the same, and two fits should say it alike.
        surcharge += _FALLING_COST * (hinge.interval.direction == -1)
        yield replace(safely_scaled(hinge.expression, column), surcharge=surcharge)


def sloping_hinges(column: Column, knot: float) -> list[Factor]:
    """Give the hinges at a knot both ways, less any that is nearly a step."""
    x = column.amounts
    pairs = zip(hinges(column.number, knot), (x - knot, knot - x[::-1]), strict=True)
    return [hinge for hinge, rise in pairs if not _is_nearly_a_step(rise)]


def _against_outliers(column: Column) -> Iterator[Factor]:
    """Yield the hinge that is flat from just past the last ordinary value, if any lies beyond."""
    x = column.amounts
    low, high = fences(x, column.ascending.weights)
    least, greatest = map(float, x[(low <= x) & (x <= high)][[0, -1]])
    if x[0] < low:
        yield hinges(column.number, roundest(low, least, least))[0]
    if x[-1] > high:
        yield hinges(column.number, roundest(greatest, greatest, high))[1]


def hinges(number: Number, knot: float) -> tuple[Factor, Factor]:
    """Give how far a number lies above a knot, and how far below it."""
    return Factor(MAXIMUM(minus(number, knot), 0.0)), Factor(MAXIMUM(SUBTRACT(knot, number), 0.0))


def _is_nearly_a_step(ascending: np.ndarray) -> bool:
    sloping = len(ascending) - ascending.searchsorted(0, "right")
    at_the_end = len(ascending) - ascending.searchsorted(ascending[-1], "left")
    return bool(at_the_end >= _NEARLY_A_STEP * sloping)
