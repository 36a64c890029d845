"""The levels that rows fall into, when each is to be judged by itself."""

from typing import Any

import numpy as np
import pandas as pd

from ..tables import as_frame, find_column, normalised, numbers_in, read_text
from ..variables import Rows, one_for_each_row

_MAX_LEVELS = 100


def rows_by_level(by: Any, rows: Rows) -> tuple[str, dict[str, np.ndarray]]:
    """Name the breakdown, and give each level the positions of its rows among those that count.

    With several columns, each is split by itself, and its levels are named as in ``grade = A``.
    """
    columns, positions = _columns(by, rows), {}
    for name, labels in columns.items():
        levels = _levels(name, labels, rows)
        for level, members in levels.groupby(levels, observed=True):
            positions[f"{name} = {level}" if len(columns) > 1 else level] = members.index.to_numpy()
    return " and ".join(columns), positions


def _columns(by: Any, rows: Rows) -> dict[str, Any]:
    """Read `by` as a table, the names of columns, or a label for each row."""
    if isinstance(by, str):
        by = [by]
    elif len(getattr(by, "columns", ())) > 0:
        return dict(as_frame(by).items())
    is_names = isinstance(by, list | tuple) and all(isinstance(name, str) for name in by)
    if is_names and 0 < len(by) < len(rows.y):
        frame = as_frame(rows.X)
        found = [find_column(name, list(frame.columns)) for name in by]
        return {name: frame[name] for name in found}
    return {str(getattr(by, "name", None) or "level"): by}


def _levels(name: str, labels: Any, rows: Rows) -> pd.Series:
    """Give each row that counts its level. Spellings of one level are merged, as in a model."""
    cells = read_text(one_for_each_row(labels, len(rows.y), "by")[rows.counted])
    first = {normalised(text): text for text in reversed(cells.categories)}
    if len(first) > _MAX_LEVELS:
        raise ValueError(
            f"There are {len(first):,} levels of {name!r} to judge by, and the limit is "
            f"{_MAX_LEVELS}. Sort the values into a few bands first."
        )
    spelt = [*(first[normalised(text)] for text in cells.categories), "(missing)"]
    order = np.lexsort([cells.categories.map(normalised), numbers_in(cells)])
    ordered = dict.fromkeys(spelt[index] for index in [*order, -1])
    return pd.Series(pd.Categorical(np.array(spelt)[cells.codes], list(ordered)))
