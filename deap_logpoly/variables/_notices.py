"""What a user should hear about a column: rare levels, missing cells, likely codes and leaks.

Models keep these notices, so none may quote a cell that few rows have.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..tables import argument
from ._column import Column
from ._levels import FEWEST_ROWS

_LOW_CODES = (*range(-9, 0), -77, -88, -97, -98, -99, -998, -999, -9998, -9999, -99999)
_HIGH_CODES = tuple(10**n - less for n in range(2, 9) for less in (1, 2, 3))
_FEWEST_TELLING_ROWS = 20
_MISSING_TELLS, _VALUE_TELLS = 0.95, 0.999
"""The shares of variance from which missingness, or a linear term, gives the target away."""


def column_notices(column: Column) -> Iterator[str]:
    """Say what was left without a term, or may have been misread."""
    name, rows = column.name, column.rows
    if column.order:
        counts = zip(column.order, column.order_counts, strict=True)
        if absent := ", ".join(repr(level) for level, count in counts if not count):
            yield f"The order of column {name!r} has levels that no row has: {absent}."
    elif column.is_text and (rare := np.count_nonzero(column.levels.counts < FEWEST_ROWS)):
        yield (
            f"Column {name!r} has levels with under {FEWEST_ROWS} rows, which get no term: "
            f"{rare:,} of {len(column.levels.names):,}."
        )
    if missing := rows[pd.isna(column.cells)].count:
        yield f"Column {name!r} is missing in {missing} of {rows.count} rows."
    if column.amounts.size and (found := _suspects(column.amounts, column.ascending.weights)):
        codes = [int(code) for code in found]
        yield (
            f"Column {name!r} holds {','.join(map(str, codes))}, which may stand for something "
            "like 'no record' but counts as an amount. If so, declare it with "
            f"{argument('special_values', {name: codes})}."
        )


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


def leak_notice(column: Column) -> str | None:
    """Ask about a column that copies the target, or is missing for just one class."""
    rows, missing = column.rows, pd.isna(column.cells)
    may_tell_a_class = rows.classes and missing.any()
    if may_tell_a_class and rows.association(missing * 1.0) > _MISSING_TELLS:
        how = "is missing for one class and not for the rest"
    elif rows.weights[~missing].sum() >= _FEWEST_TELLING_ROWS and _gives_away(column):
        how = "gives the target away by itself"
    else:
        return None
    return f"Column {column.name!r} {how}. Is it known before the outcome? If not, leave it out."


def _gives_away(column: Column) -> bool:
    if column.is_text:
        pairs = pd.DataFrame({"level": column.cells, "y": column.rows.y}).dropna()
        by_level = pairs.groupby("level", observed=True)["y"].nunique()
        return bool(by_level.max() == 1 and pairs["y"].nunique() > 1)
    x, rows = column.amounts, column.ascending
    if not rows.classes:
        return rows.association(x) > _VALUE_TELLS
    changes = np.flatnonzero(np.diff(rows.y))
    apart = len(changes) == rows.classes - 1 == len(np.unique(rows.y)) - 1
    return bool(apart and (x[changes] < x[changes + 1]).all())
