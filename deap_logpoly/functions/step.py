"""Steps: factors such as [Age > 40], which are 1 on one side of a threshold and 0 on the other."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ..expression import KNOT_COST, TRANSFORM_COST, Function, IsCode
from ..factors import Factor
from ..training import Column
from .knots import FEWEST_ROWS_BESIDE, has_knots, knots, point_masses, roundest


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
    if column.is_continuous:
        yield from steps(column, knots(column), _parts_in_four_bytes)
        return
    # A column of two values is a step up already. A product may need it the other way round.
    least, greatest = column.amounts[[0, -1]].tolist()
    if least < greatest and least.is_integer():
        yield Factor(IsCode(column.name, least, is_amount=True), surcharge=TRANSFORM_COST)
    elif least < greatest:
        threshold = clear_of(least, least, greatest)
        yield Factor(AT_MOST(column.number, threshold), surcharge=TRANSFORM_COST)


def steps(
    column: Column,
    surcharges: Mapping[float, int],
    is_safe: Callable[[Function, float, np.ndarray], bool],
) -> Iterator[Factor]:
    """Yield the steps at some knots. Of those that part the rows alike, the first stands."""
    x, weights = column.amounts, column.ascending.weights
    at_least, at_greatest = point_masses(x, weights)
    cuts = [(ABOVE, float(x[0]))] * at_least + [(AT_LEAST, float(x[-1]))] * at_greatest
    cuts += [(ABOVE, knot) for knot in surcharges]
    cumulative, seen = weights.cumsum(), set()
    for comparison, cut in cuts:
        rows_below = int(x.searchsorted(cut, "right" if comparison is ABOVE else "left"))
        below = cumulative[rows_below - 1]
        if rows_below not in seen and min(below, cumulative[-1] - below) >= FEWEST_ROWS_BESIDE:
            seen.add(rows_below)
            threshold = cut
            if not is_safe(comparison, cut, beside := x[rows_below - 1 : rows_below + 1]):
                threshold = clear_of(cut, *beside.tolist())
            for way in (comparison, _OPPOSITE[comparison]):
                yield Factor(way(column.number, threshold), surcharge=surcharges.get(cut, 0))


def _parts_in_four_bytes(comparison: Function, threshold: float, beside: np.ndarray) -> bool:
    """Tell whether the values `beside` a threshold stay on their sides as 4-byte floats."""
    with np.errstate(over="ignore"):
        cells, rounded = beside.astype(np.float32).astype(float), float(np.float32(threshold))
    return all(
        comparison.numpy(cells, one).tolist() == [False, True] for one in (threshold, rounded)
    )


def clear_of(threshold: float, below: float, above: float) -> float:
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
