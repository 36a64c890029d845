"""How some rows differ from those that a model was trained on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..model import (
    ColumnProfile,
    Record,
    counted_cells,
    is_clipped,
    numbers_of,
    share,
    unseen_levels,
)
from ..tables import Cells, fold, matches, normalised, widen
from ..training import Rows
from ._measures import ScoredRows
from ._stability_index import Spread, large_shifts

_KINDS = ("clipped", "missing", "unseen")
_FALSE_ALARMS = 0.01
"""The chance that rows from the training population get any caution about a shift."""
_NOTABLE_RISE, _NOTABLE_MOVE = 0.05, 0.1
"""The least change that matters: in the cells of the `_KINDS`, and in a level or a tail."""
_NOTABLE_UNRECORDED = {"clipped": 0.5, "missing": 0.5, "unseen": 0.1}
"""The shares that are worth a word even if those of training are unknown."""
_USUAL_SHARES = {"missing": 0.0, "clipped": 0.05, "unseen": 0.0}


class _Share(NamedTuple):
    """The share of a column's cells that are in some `state`, now and in training."""

    column: str
    state: str
    now: float
    before: float


def shift(model: Record, rows: Rows, sample: ScoredRows) -> tuple[pd.DataFrame, list[str]]:
    """Tabulate each column's stability index and its unusual cells, and name the real shifts."""
    columns = counted_cells(model.formula, rows)
    shares, size = list(_shares(model, rows, columns)), sample.size()
    # Groups and weights are taken to cost the training rows as much information as the new ones.
    sizes = size, model.profile.sample_size * min(1, size / len(sample.y))
    score = "score of the model" if "score" in columns else "score"
    spreads = dict(_spreads(model, columns, shares, sample.weights))
    spreads |= _score_spread(model, sample, score, sizes)
    cells: dict[str, dict[str, float]] = {name: {} for name in [*columns, score]}
    for column, state, now, before in shares:
        if state in _KINDS:
            cells[column] |= {state: now, f"{state}_in_training": before}
    for name, spread in spreads.items():
        cells[name]["stability_index"] = spread.stability_index(*sizes)
    headings = [f"{kind}{when}" for kind in _KINDS for when in ("", "_in_training")]
    headings = ["stability_index", *headings[:-1]]
    table = pd.DataFrame(cells.values(), pd.Index(cells, name="column"), headings, dtype=float)

    cautions = {
        name: f"The distribution of {'the score' if name == score else f'column {name!r}'} has "
        f"moved: its stability index is {index:.2f}, where over 0.25 is a large shift."
        for name, index in large_shifts(spreads, *sizes, _FALSE_ALARMS / 2)
    }
    # A column that went blank has also lost its levels. Its first shift is the one to name.
    cautions |= {one.column: _caution(one) for one in reversed(_beyond_chance(shares, *sizes))}
    return table, [cautions[name] for name in cells if name in cautions]


def _spreads(
    model: Record, columns: dict[str, Cells], shares: list[_Share], weights: np.ndarray
) -> Iterator[tuple[str, Spread]]:
    """Set each column's deciles or levels beside those of training, if the model knows them."""
    for name, cells in columns.items():
        before = model.profile.columns[name]
        if before.deciles:
            number = model.formula.number_of(name)
            amounts = ~np.isin(cells, number.codes if number else ())
            missing = before.missing or 0.0
            yield name, Spread.of_numbers(cells[amounts], weights[amounts], before.deciles, missing)
        elif before.levels:
            own = [one for one in shares if one.column == name and one.state != "unseen"]
            yield name, Spread.of_shares([one.now for one in own], [one.before for one in own])


def _score_spread(
    model: Record, sample: ScoredRows, name: str, sizes: tuple[float, float]
) -> dict[str, Spread]:
    """Of several scores, the one that has moved the most stands for all."""
    scores = sample.scores - np.array(model.formula.coefficients)[:, :1]
    pairs = zip(scores, model.profile.scores, strict=False)
    spreads = [Spread.of_numbers(row, sample.weights, bins, 0.0) for row, bins in pairs]
    return (
        {name: max(spreads, key=lambda spread: spread.stability_index(*sizes))} if spreads else {}
    )


def _shares(model: Record, rows: Rows, columns: dict[str, Cells]) -> Iterator[_Share]:
    """Give each column's shares, with those that say the most first."""
    unseen, weights = unseen_levels(model, rows.X), rows.weights[rows.counted]
    for name, cells in columns.items():
        before = model.profile.columns[name]
        flags = [("missing", pd.isna(cells), before.missing)]
        if isinstance(cells, pd.Categorical):
            flags.append(("unseen", cells.isin(list(unseen.get(name, ()))), before.singletons))
            flags += _level_flags(cells, before)
        else:
            numbers = numbers_of(model.formula, name)
            flags.append(("clipped", is_clipped(cells, numbers), before.clipped))
            flags += _tail_flags(cells, numbers[0].codes if numbers else (), before)
        for state, flagged, then in flags:
            yield _Share(name, state, share(flagged, weights), math.nan if then is None else then)


def _level_flags(
    cells: pd.Categorical, before: ColumnProfile
) -> list[tuple[str, Cells, float | None]]:
    """Flag the cells of each training level, however they spell it."""
    known = {*cells.categories, *before.levels}
    flags: list[tuple[str, Cells, float | None]] = []
    for level, then in before.levels.items():
        (spellings,) = widen([[fold(level)]], [fold(text) for text in before.levels])
        alike = [text for text in known if normalised(text) == normalised(level)]
        flags.append((repr(level), matches(cells, spellings) | cells.isin(alike), then))
    return flags


def _tail_flags(
    cells: np.ndarray, codes: tuple[float, ...], before: ColumnProfile
) -> list[tuple[str, Cells, float | None]]:
    if before.usual_range is None:
        return []
    (low, high), amounts = before.usual_range, ~np.isin(cells, codes)
    # The margins keep the rounding of a 4-byte float from moving a pile of rows past its bound.
    return [
        (f"below {low:.7g}", amounts & (cells < low - 1e-6 * abs(low)), before.below),
        (f"above {high:.7g}", amounts & (cells > high + 1e-6 * abs(high)), before.above),
    ]


def _beyond_chance(shares: list[_Share], size: float, training_size: float) -> list[_Share]:
    """Keep the changes that are large enough to matter, and that pass a test of two proportions.

    Bonferroni's rule divides the false alarms among the tests. The stability index has half.
    """
    critical = -ndtri(_FALSE_ALARMS / 4 / max(1, len(shares)))
    found = []
    for one in shares:
        change = one.now - one.before
        matters = change >= _NOTABLE_RISE if one.state in _KINDS else abs(change) >= _NOTABLE_MOVE
        pooled = (one.now * size + one.before * training_size) / (size + training_size)
        variance = pooled * (1 - pooled) * (1 / size + 1 / training_size)
        is_gross = math.isnan(one.before) and one.now > _NOTABLE_UNRECORDED[one.state]
        if is_gross or (matters and change**2 > critical**2 * variance):
            found.append(one)
    return found


def _caution(one: _Share) -> str:
    start = f"In column {one.column!r}, {one.now:.0%} of the cells are"
    if one.state == "unseen":
        return f"{start} of an unseen level."
    if math.isnan(one.before):
        return f"{start} {one.state}. The share in training is unknown."
    return f"{start} {one.state}, against {one.before:.0%} in training."


def shift_table(shift: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Lay out the stability indices, and the shares that are worth reading."""
    table = {}
    for kind, usual in _USUAL_SHARES.items():
        shares = shift[kind][shift[kind] > usual]
        if len(shares):
            table[kind] = shares.map("{:.1%}".format)
        if len(shares) and kind != "unseen":
            before = shift.loc[shares.index, f"{kind}_in_training"]
            table[f"{kind} in training"] = before.map("{:.1%}".format).mask(
                before.isna(), "unknown"
            )
    indices = shift["stability_index"].dropna().map("{:.3f}".format).to_frame("stability index")
    tables = {
        "Shift since training (under 0.1 is small, and over 0.25 large)": indices,
        "Cells that are missing, clipped or of an unseen level": pd.DataFrame(table).fillna(""),
    }
    return {title: frame for title, frame in tables.items() if len(frame)}
