"""What a model keeps of its training rows, and which new cells are unlike those.

It keeps aggregates only, so no row can be read back.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

import numpy as np
import pandas as pd

from ..export import has_logarithm
from ..expression import Number, interval_of
from ..factors import Factor, read_cells
from ..formula import Formula
from ..tables import Cells, checksum, read_text
from ..training import FEWEST_ROWS, Levels, Rows, in_order, quantiles
from ._record import Bins, ColumnProfile, Profile, Record
from ._task import Task
from ._wording import pair_text

NO_TERM = "(a level without a term)"
POLE = "(pole)"
_MOST_LEVELS = 50
_TAIL = 0.05
_SCORED_ROWS = 5000


class Profiler:
    """Describes one set of rows for any number of formulas, and works out each part only once."""

    def __init__(self, cells: Mapping[str, Cells], rows: Rows, task: Task) -> None:
        self._cells, self._rows, self._sample_size = cells, rows, rows.count
        self._counts, self._events = rows.observations, task.events(rows)
        self._columns: dict[tuple[str, tuple[float, ...]], ColumnProfile] = {}
        self._non_zero: dict[Factor, np.ndarray] = {}
        self._totals: dict[frozenset[Factor], tuple[int, int]] = {}

    def profile(self, formula: Formula) -> Profile:
        """Describe the rows for one formula."""
        totals = [self._totals_of(frozenset(term)) for term in formula.terms]
        some = slice(None, None, math.ceil(len(self._counts) / _SCORED_ROWS))
        cells, weights = (
            {name: self._cells[name][some] for name in formula.columns},
            self._rows.weights[some],
        )
        scores = formula.scores_of(cells, len(weights)) - np.array(formula.coefficients)[:, :1]
        return Profile(
            {name: self._column(name, numbers_of(formula, name)) for name in formula.columns},
            tuple(rows for rows, _ in totals),
            self._sample_size,
            () if self._events is None else tuple(events for _, events in totals),
            tuple(_deciles(*in_order(row, weights)) for row in scores),
        )

    def _column(self, name: str, numbers: tuple[Number, ...]) -> ColumnProfile:
        cells, codes = self._cells[name], numbers[0].codes if numbers else ()
        if (name, codes) not in self._columns:
            if isinstance(cells, pd.Categorical):
                self._columns[name, codes] = _text_profile(cells, self._rows)
            else:
                self._columns[name, codes] = _number_profile(cells, codes, self._rows.weights)
        clipped = share(is_clipped(cells, numbers), self._rows.weights)
        return replace(self._columns[name, codes], clipped=clipped)

    def _totals_of(self, factors: frozenset[Factor]) -> tuple[int, int]:
        """Count the rows in which a term is not zero, and their events."""
        if factors not in self._totals:
            for factor in factors - self._non_zero.keys():
                self._non_zero[factor] = factor.values(self._cells[factor.column]) != 0
            non_zero = np.logical_and.reduce([self._non_zero[factor] for factor in factors])
            events = 0 if self._events is None else round(self._events @ non_zero)
            self._totals[factors] = round(self._counts @ non_zero), events
        return self._totals[factors]


def counted_cells(formula: Formula, rows: Rows) -> dict[str, Cells]:
    """Read a formula's columns in those raw rows that have a target and a weight."""
    cells, counted = read_cells(formula.factors, formula.inputs(rows.X)), rows.counted
    return {name: column[counted] for name, column in cells.items()}


def level_weights(cells: Cells, weights: np.ndarray, sampled: Any = None, y: Any = 0) -> pd.Series:
    """Add up the weights of each level that occurs, under its usual spelling, from the commonest.

    A target `y` decides among equally common levels, so that their names have no say.
    """
    levels = Levels(cells, weights, sampled)
    order = levels.by_frequency(weights * y)
    return pd.Series({levels.names[i]: levels.counts[i] for i in order}, dtype=float)


def numbers_of(formula: Formula, column: str) -> tuple[Number, ...]:
    """List the different ways in which a formula fills and clips a column.

    A bound at which a factor is flat anyway, as on one side of a hinge, does not count.
    """
    numbers = []
    for factor in formula.factors_of(column):
        if isinstance(number := factor.cell, Number):
            if factor.has_knot and factor.interval.direction and not factor.is_binary:
                is_rising = factor.interval.direction > 0
                number = replace(number, low=-np.inf) if is_rising else replace(number, high=np.inf)
            numbers.append(number)
    return tuple(dict.fromkeys(numbers))


def is_clipped(cells: np.ndarray, numbers: tuple[Number, ...]) -> np.ndarray:
    """Flag the cells that any of these `numbers` moves to a bound."""
    clipped = np.zeros(len(cells), dtype=bool)
    for number in numbers:
        clipped |= ((cells < number.low) | (cells > number.high)) & ~np.isin(cells, number.codes)
    return clipped


def share(flags: np.ndarray, weights: np.ndarray) -> float:
    """Give the share of the weight that is flagged, without the noise of the order of the sum."""
    return round(float(weights[flags].sum() / weights.sum()), 9)


def _number_profile(
    cells: np.ndarray, codes: tuple[float, ...], weights: np.ndarray
) -> ColumnProfile:
    missing = np.isnan(cells)
    amounts = ~missing & ~np.isin(cells, codes)
    if not amounts.any():
        return ColumnProfile(None, share(missing, weights))
    x, own_weights = in_order(cells[amounts], weights[amounts])
    low, median, high = quantiles(x, own_weights, np.array([_TAIL, 0.5, 1 - _TAIL])).tolist()
    places = _compressed(x, median, high - low)
    top = _last_before_strays(places, own_weights)
    bottom = -1 - _last_before_strays(-places[::-1], own_weights[::-1])
    return ColumnProfile(
        median,
        share(missing, weights),
        usual_range=(low, high),
        below=share(amounts & (cells < low), weights),
        above=share(amounts & (cells > high), weights),
        limits=_rounded_range(*x[[0, -1]].tolist()),
        known_range=_rounded_range(*x[[bottom, top]].tolist()),
        deciles=_deciles(x, own_weights),
    )


def _deciles(ascending: np.ndarray, weights: np.ndarray) -> Bins:
    """Cut halfway between two values, so that no edge is a cell, and no rounding moves one over."""
    tops = quantiles(ascending, weights, np.arange(1, 10) / 10)
    margin = 1e-9 * abs(ascending[[0, -1]]).max()
    # A pile of equal values has a cut on either side, unless it is at an end.
    piles = tops[1:][np.diff(tops) == 0]
    cuts = {
        *ascending.searchsorted(tops + margin, "right"),
        *ascending.searchsorted(piles - margin),
    }
    places = np.array(sorted(cuts - {0, len(ascending)}), dtype=int)
    edges = ascending[places - 1] / 2 + ascending[places] / 2
    shares = np.add.reduceat(weights, [0, *places]) / weights.sum()
    return Bins(tuple(edges.tolist()), tuple(shares.round(6).tolist()))


def _compressed(values: np.ndarray, median: float, usual_width: float) -> np.ndarray:
    """Give the scale on which distances are judged: even near the median, logarithmic far from it.

    The next record of a heavy tail is a multiple of the last one, and is no surprise.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        return np.arcsinh((values - median) / usual_width) if usual_width else values - median


def _fence(start: Any, end: Any) -> Any:
    """Give the point past the upper `end` of a `_compressed` range from which a value is far.

    That is half the width further on or, on the long side of a skewed range, that side's length.
    """
    return end + np.maximum((end - start) / 2, end)


def _last_before_strays(ascending: np.ndarray, weights: np.ndarray) -> int:
    """Find the greatest value but for a few that are far from the rest, as is 500 typed for 50."""
    total, cumulative = weights.sum(), weights.cumsum()
    few = min(FEWEST_ROWS, _TAIL * total)
    # Strays at the other end must not widen the range.
    start = ascending[cumulative.searchsorted(few)]
    last = np.flatnonzero((total - cumulative[:-1] < few) & (ascending[:-1] > start))
    with np.errstate(over="ignore", invalid="ignore"):
        is_gap = ascending[last + 1] > _fence(start, ascending[last])
    return int(last[is_gap.argmax()]) if is_gap.any() else len(ascending) - 1


def _rounded_range(least: float, greatest: float) -> tuple[float, float]:
    return _rounded_outwards(least, greatest), _rounded_outwards(greatest, least)


def _rounded_outwards(end: float, other: float) -> float:
    """Round one end of a range away from the other, so as to store no cell.

    It keeps two digits of its own, and moves by under a hundredth of the range.
    """
    if not end or not 0 < abs(end - other) < math.inf:
        return end
    place = math.floor(math.log10(min(abs(end - other), 10 * abs(end)))) - 2
    rounding = ROUND_FLOOR if end < other else ROUND_CEILING
    return float(Decimal(repr(end)).quantize(Decimal(1).scaleb(place), rounding))


def _text_profile(cells: pd.Categorical, rows: Rows) -> ColumnProfile:
    counts = level_weights(cells, rows.weights, rows.sampled, rows.y)
    shares = (counts / rows.weights.sum()).round(9)
    return ColumnProfile(
        next(iter(counts.index[counts >= FEWEST_ROWS]), None),
        share(cells.isna(), rows.weights),
        levels=shares[counts >= FEWEST_ROWS].iloc[:_MOST_LEVELS].to_dict(),
        singletons=float(shares[counts < 2].sum()),
    )


def unseen_levels(record: Record, X: Any) -> dict[str, dict[str, int]]:
    """Count, by column, the levels that training did not meet."""
    levels, unseen = record.levels, {}
    inputs = record.formula.schema.select(X, levels) if levels else {}
    for name, column in inputs.items():
        cells = read_text(column)
        known = set(levels[name])
        new = [text for text in cells.categories if checksum(text) not in known]
        counts = cells[cells.isin(new)].value_counts()
        unseen[name] = {text: int(count) for text, count in counts.items() if count}
    return {name: counts for name, counts in unseen.items() if counts}


def out_of_range(record: Record, cells: Mapping[str, Cells]) -> dict[str, np.ndarray]:
    """Flag, in each numeric column, the values that lie far beyond the training range.

    No row bears a formula out there, whether it moves or stays flat. A divisor or a logarithm goes
    far while its column only nears 0, so it is judged on its own scale too.
    """
    flags = {}
    for name, column in record.profile.columns.items():
        if column.trusted is None or column.usual_range is None:
            continue
        x, marks = cells[name], np.array([column.typical, *column.usual_range, *column.trusted])
        with np.errstate(over="ignore", invalid="ignore"):
            is_far = _is_far(x, marks)
            for factor in record.formula.factors_of(name):
                if factor.is_curve:
                    is_far |= ~np.isfinite(factor.values(x))
                if factor.exponent < 0 or has_logarithm(factor):
                    is_far |= _is_far(factor.values(x), factor.values(marks))
                    # A floor that keeps the factor finite hides how far a value under it lies.
                    if 0 < (floor := interval_of(factor.cell).low) < column.trusted[0]:
                        is_far |= x < floor
        number = record.formula.number_of(name)
        codes = number.codes if number else record.special_values.get(name, ())
        flags[name] = is_far & ~np.isnan(x) & ~np.isin(x, codes)
    if record.task.direction < 0 and cells:
        (scores,) = record.formula.scores_of(cells, len(next(iter(cells.values()))))
        flags[POLE] = scores <= record.formula.floor
    return flags


def _is_far(values: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The `marks` are the median, the ends of the usual range, and the ends of the whole range."""
    median, width = marks[0], np.ptp(marks[1:3])
    low, high = np.sort(_compressed(marks[3:], median, width))
    places = _compressed(values, median, width)
    return (places > _fence(low, high)) | (-places > _fence(-high, -low))


def range_notices(record: Record, cells: Mapping[str, Cells], index: pd.Index) -> list[str]:
    """Say which columns are `out_of_range`. The `index` names the rows."""
    return [
        range_notice(record.profile, name, flags.sum(), index[flags.argmax()])
        for name, flags in out_of_range(record, cells).items()
        if flags.any()
    ]


def range_notice(profile: Any, column: str, count: int, first_row: object) -> str:
    """Name a column, count its rows that are out of range, and give the training range."""
    finding = "The formula's divisor has reached 0, and was raised to its floor,"
    if column in profile.columns:
        low, high = pair_text(*profile.columns[column].trusted)
        finding = f"Column {column!r} is far outside its training range, {low} to {high},"
    return (
        f"{finding} in {count:,} "
        f"{'row (row' if count == 1 else 'rows (the first is row'} {first_row}), where the formula "
        "cannot be trusted."
    )
