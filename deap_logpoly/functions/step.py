"""Steps: factors such as [Age > 40], which are 1 on one side of a threshold and 0 on the other."""

from collections.abc import Iterator

import numpy as np

from ..expression import Function
from ..factors import KNOT_COST, Factor
from ..training import Column
from .knots import FEWEST_ROWS_BESIDE, fine_knots, has_knots, point_masses, roundest


def _comparison(sign: str, numpy: np.ufunc, latex: str, slope: int) -> Function:
    return Function(
        sign,
        numpy,
        sql=f"CASE WHEN {{}} {sign} {{}} THEN 1e0 ELSE 0e0 END",
        python=f"float({{}} {sign} {{}})",
        sympy=f"Piecewise((1, {{}} {sign} {{}}), (0, True))",
        latex=f"[{{}} {latex} {{}}]",
        text=f"[{{}} {sign} {{}}]",
        slopes=(slope, -slope),
        is_comparison=True,
        cost=KNOT_COST,
    )


ABOVE = _comparison(">", np.greater, ">", slope=1)
AT_LEAST = _comparison(">=", np.greater_equal, r"\geq", slope=1)
BELOW = _comparison("<", np.less, "<", slope=-1)
AT_MOST = _comparison("<=", np.less_equal, r"\leq", slope=-1)

_OPPOSITE = {ABOVE: AT_MOST, AT_LEAST: BELOW}
_FOUR_BYTE_ERROR, _WHOLE_IN_FOUR_BYTES = 2.0**-22, 2**24


def propose(column: Column) -> Iterator[Factor]:
    """Step both ways at each knot, and beside a point mass at either end."""
    if column.is_text or not has_knots(column):
        return
    x, weights = column.amounts, column.ascending.weights
    least, greatest = float(x[0]), float(x[-1])
    if not column.is_continuous:
        # A column of two values is a step up already. A product may need it the other way round.
        if least < greatest:
            yield Factor(AT_MOST(column.number, _clear_of(least, least, greatest)))
        return
    at_least, at_greatest = point_masses(x, weights)
    cuts = [(ABOVE, least)] * at_least + [(AT_LEAST, greatest)] * at_greatest
    cuts += [(ABOVE, knot) for knot in fine_knots(column)]
    cumulative, seen = weights.cumsum(), set()
    for comparison, cut in cuts:
        rows_below = int(x.searchsorted(cut, "right" if comparison is ABOVE else "left"))
        below = cumulative[rows_below - 1]
        if rows_below not in seen and min(below, cumulative[-1] - below) >= FEWEST_ROWS_BESIDE:
            seen.add(rows_below)
            threshold = _clear_of(cut, float(x[rows_below - 1]), float(x[rows_below]))
            for way in (comparison, _OPPOSITE[comparison]):
                yield Factor(way(column.number, threshold))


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
