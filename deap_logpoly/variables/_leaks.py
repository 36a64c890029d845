"""Columns that may have been filled in after the outcome was known."""

import numpy as np
import pandas as pd

from ._column import Column

_FEWEST_TELLING_ROWS = 20
_MISSING_TELLS, _LINE_TELLS = 0.95, 0.999
"""The shares of variance from which a column's gaps, or its line, give the target away."""


def leak_notice(column: Column) -> str | None:
    """Ask about a column that copies the target, or is missing for just one class."""
    outcomes, missing = column.outcomes, pd.isna(column.cells)
    may_tell_a_class = outcomes.has_classes and missing.any()
    if may_tell_a_class and outcomes.association(missing * 1.0) > _MISSING_TELLS:
        how = "is missing for one class and not for the rest"
    elif outcomes.weights[~missing].sum() >= _FEWEST_TELLING_ROWS and _gives_away(column):
        how = "gives the target away by itself"
    else:
        return None
    return f"Column {column.name!r} {how}. Is it known before the outcome? If not, leave it out."


def _gives_away(column: Column) -> bool:
    if column.text:
        rows = pd.DataFrame({"level": column.cells, "y": column.outcomes.y}).dropna()
        by_level = rows.groupby("level", observed=True)["y"].nunique()
        return bool(by_level.max() == 1 and rows["y"].nunique() > 1)
    x, outcomes = column.amounts, column.ascending
    if not outcomes.has_classes:
        return outcomes.association(x) > _LINE_TELLS
    changes = np.flatnonzero(np.diff(outcomes.y))
    apart = len(changes) == outcomes.classes - 1 == len(np.unique(outcomes.y)) - 1
    return bool(apart and (x[changes] < x[changes + 1]).all())
