"""Special codes: numbers such as -7 or 999 that stand for "no record", not for an amount."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..expression import Expression, IsCode
from ..tables import argument
from ._column import Column, Stage
from ._levels import FEWEST_ROWS
from ._variables import Variable

_LOW_CODES = (*range(-9, 0), -77, -88, -97, -98, -99, -998, -999, -9998, -9999, -99999)
_HIGH_CODES = tuple(10**n - less for n in range(2, 9) for less in (1, 2, 3))


@dataclass(frozen=True)
class Code(Variable):
    """1 where a numeric column holds one declared code."""

    code: float
    kind: Literal["code"] = "code"

    def expression(self) -> Expression:
        return IsCode(self.column, self.code)


def learn_codes(column: Column) -> None:
    """Give each declared code that occurs an indicator, and point out undeclared ones."""
    if column.text:
        return
    if not column.amounts.size:
        raise ValueError(f"The special values of column {column.name!r} leave it no other value.")
    if suspects := [int(code) for code in _suspects(column.amounts, column.ascending.weights)]:
        column.notices.append(
            f"Column {column.name!r} holds {','.join(map(str, suspects))}, which may stand for "
            "something like 'no record' but counts as an amount. If so, declare it with "
            f"{argument('special_values', {column.name: suspects})}."
        )
    for code in column.codes:
        if code in column.cells:
            column.add(Code(column.name, code), Stage.CODES)


def _suspects(ascending: np.ndarray, weights: np.ndarray) -> list[float]:
    """Find customary codes that recur, and lie apart from all of the column's other values."""
    if not np.isin(ascending[[0, -1]], _LOW_CODES + _HIGH_CODES).any():
        return []
    ordinary = np.unique(ascending[~np.isin(ascending, _LOW_CODES + _HIGH_CODES)])
    if len(ordinary) < 2:
        return []
    low, high = (
        np.unique(ascending[ascending * side > ordinary[end] * side])
        for side, end in ((-1, 0), (1, -1))
    )
    # A scale from -3 to 3 runs on through zero; a count with -1 for "never" does not.
    below = (
        ordinary[0] >= 0 and low.size and (low[-1] < -1 or (len(low) == 1 and len(ordinary) > 10))
    )
    below = below or (low.size and low[-1] < 2 * ordinary[0] - ordinary[-1])
    above = high.size and high[0] - ordinary[-1] > np.ptp(ordinary) / 4
    found = [*low[: len(low) if below else 0], *high[: len(high) if above else 0]]
    return found if weights[np.isin(ascending, found)].sum() >= FEWEST_ROWS else []
