"""Cells unlike those of training: levels that it did not meet, and numbers far beyond its range."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..tables import Cells, matches, read_text, widen
from ._profile import numbers_of
from ._record import Record
from ._wording import pair_text

_FAR = 0.5
"""How far past the training range a value must lie, as a share of that range's width."""
_NOTICEABLE, _LARGE = 0.01, 2.0
"""Moves of a score, in its standard deviations over the training rows."""


def unseen_levels(record: Record, X: Any) -> dict[str, dict[str, int]]:
    """Count, by column, the levels that training did not meet."""
    levels, unseen = record.levels, {}
    inputs = record.formula.schema.select(X, levels) if levels else {}
    for name, column in inputs.items():
        cells = read_text(column)
        (known,) = widen([levels[name]], levels[name])
        counts = cells[~matches(cells, known)].value_counts()
        unseen[name] = {text: int(count) for text, count in counts.items() if count}
    return {name: counts for name, counts in unseen.items() if counts}


def out_of_range(record: Record, cells: Mapping[str, Cells]) -> dict[str, np.ndarray]:
    """Give, by column, the positions of the values that take the formula far from what it knows.

    A divisor does that near 0, without going far. So a value under half of a positive range counts
    too, if it makes a large move.
    """
    formula, needed, held = record.formula, {}, {}
    for name, column in record.profile.columns.items() if record.profile else ():
        if column.limits is None or not (numbers := numbers_of(formula, name)):
            continue
        x, (low, high) = cells[name], column.limits
        floor, ceiling = low - _FAR * (high - low), high + _FAR * (high - low)
        rows = np.flatnonzero((x < max(floor, low / 2 if low > 0 else -math.inf)) | (x > ceiling))
        if len(rows) and len(rows := rows[~np.isin(x[rows], numbers[0].codes)]):
            is_far = (x[rows] < floor) | (x[rows] > ceiling)
            needed[name], held[name] = (rows, np.where(is_far, _NOTICEABLE, _LARGE)), x.copy()
            held[name][rows] = x[rows].clip(low, high)
    found = {}
    for name, (rows, least_moves) in needed.items():
        inside = {other: column[rows] for other, column in {**cells, **held}.items()}
        outside = inside | {name: cells[name][rows]}
        moves = abs(formula.scores_of(outside, len(rows)) - formula.scores_of(inside, len(rows)))
        found[name] = rows[moves.max(axis=0) > least_moves * record.statistics.spread]
    return {name: rows for name, rows in found.items() if len(rows)}


def range_notices(record: Record, cells: Mapping[str, Cells], index: pd.Index) -> list[str]:
    """Say which columns are `out_of_range`. The `index` names the rows."""
    found = out_of_range(record, cells).items()
    return [range_notice(record.profile, name, len(rows), index[rows[0]]) for name, rows in found]


def range_notice(profile: Any, column: str, count: int, first_row: object) -> str:
    """Name a column, count its rows that are out of range, and give the training range."""
    low, high = pair_text(*profile.columns[column].limits)
    return (
        f"Column {column!r} is far outside its training range, {low} to {high}, in {count:,} "
        f"{'row (row' if count == 1 else 'rows (the first is row'} {first_row}), where the formula "
        "cannot be trusted."
    )
