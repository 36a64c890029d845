"""Which rows are independent of each other. That is decided once, from groups, dates and copies."""

import warnings
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ..tables import as_frame
from ._rows import Rows
from ._screening import holds_dates, is_key_name

_ALIKE = 0.1
"""Residuals that correlate by less than this are as good as independent."""
_BLOCK_LAGS, _FEWEST_BLOCKS = 4, 5
"""A block of time is so many times as long as residuals stay alike, and folds need five blocks."""
_SELDOM = 0.05
_FITTED_CELLS = 1_000_000


def with_units(rows: Rows, ignored: Collection[str], are_cases: bool) -> Rows:
    """Find the independent units: groups, or else blocks of time, or else the copies of one case.

    The `ignored` columns have no say. Rows that `are_cases` by the user's word are never copies.
    """
    if rows.groups is not None:
        return replace(rows, units=pd.factorize(rows.groups)[0], unit="groups")
    counted, used = rows.counted, rows.used()
    frame = as_frame(rows.X).drop(columns=list(ignored))
    frame = frame if len(counted) == len(frame) else frame.take(counted)

    def in_all_rows(numbers: np.ndarray) -> np.ndarray:
        spread = np.zeros(len(rows.y), dtype=int)
        spread[counted] = numbers
        return spread

    if found := _blocks_of_time(frame, used):
        times, blocks = map(in_all_rows, found)
        return replace(rows, units=blocks, unit="blocks of time", times=times)
    if not are_cases and (copies := _copies(frame, used)) is not None:
        return replace(rows, units=in_all_rows(copies), unit="cases")
    is_even = rows.weights_are == "sampling" and np.allclose(used.weights, 1)
    if rows.weights_are == "counts" or is_even:
        return rows
    return replace(rows, units=np.arange(len(rows.y)))


def autocorrelations(values: np.ndarray) -> np.ndarray:
    """Correlate a series with itself at each lag from 0."""
    power = abs(np.fft.rfft(values - values.mean(), 2 * len(values))) ** 2
    sums = np.fft.irfft(power)[: len(values)]
    return sums / (sums[0] or 1)


def _blocks_of_time(frame: pd.DataFrame, rows: Rows) -> tuple[np.ndarray, np.ndarray] | None:
    """Number each row's date and its block, if neighbouring dates have like residuals."""
    columns = [column for _, column in frame.items()] + [frame.index.to_series()]
    dates = [_date_numbers(column) for column in columns if holds_dates(column)]
    if not (dates := [times for times in dates if times.max() + 1 >= _FEWEST_BLOCKS]):
        return None
    residuals = _residuals(frame, rows)
    # Rows of one date take an order that neither the table's nor the residuals' size decides.
    ties = pd.util.hash_array(residuals.astype(np.float16).astype(float) * np.pi)
    ties = ties * (1 + pd.Series(ties).groupby(ties).cumcount().to_numpy(np.uint64))
    lags = [autocorrelations(residuals[np.lexsort([ties, times])]) for times in dates]
    times, likeness = max(zip(dates, lags, strict=True), key=lambda pair: pair[1][1])
    if likeness[1] < max(_ALIKE, 3 / len(times) ** 0.5):
        return None
    length = _BLOCK_LAGS * int(np.argmax(likeness < _ALIKE))
    count, sizes = max(len(times) // length, _FEWEST_BLOCKS), np.bincount(times)
    blocks = (sizes.cumsum() - sizes) * count // len(times)
    return times, np.unique(blocks, return_inverse=True)[1][times]


def _date_numbers(column: pd.Series) -> np.ndarray:
    """Number the dates from the earliest. The day comes first if that reads more of the cells."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    if column.dtype.kind not in "mM":
        with warnings.catch_warnings(action="ignore"):
            readings = [
                pd.to_datetime(values.astype(str), errors="coerce", dayfirst=first, utc=True)
                for first in (False, True)
            ]
        values = min(readings, key=lambda dates: dates.isna().sum())
    return pd.factorize(values, sort=True, use_na_sentinel=False)[0][codes]


def _residuals(frame: pd.DataFrame, rows: Rows) -> np.ndarray:
    """Give what least squares on the columns of numbers leaves of the target, in its spread."""
    y = rows.y == np.bincount(rows.y.astype(int)).argmax() if rows.classes else rows.y
    y = (y - y.mean()) / (y.std() or 1)
    inputs = frame.select_dtypes("number", exclude="timedelta").astype(float)
    inputs = inputs[[name for name in inputs if not is_key_name(name)]]
    if 0 < inputs.shape[1] < len(y) / 4:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            x = np.nan_to_num(((inputs - inputs.mean()) / inputs.std()).to_numpy())
        some = slice(None, None, 1 + x.size // _FITTED_CELLS)
        y = y - x @ np.linalg.lstsq(x[some], y[some])[0]
    return y.round(9)


def _copies(frame: pd.DataFrame, rows: Rows) -> np.ndarray | None:
    """Number the different inputs, if equal ones are copies of one case.

    They are if equal rows are far more frequent than chance would make them, and if equal inputs
    seldom differ in their target. Independent cases with equal inputs often do.
    """
    counts = rows.weights if rows.weights_are == "counts" else np.ones(len(rows.y))

    def equal_pairs(codes: np.ndarray) -> float:
        sizes = np.bincount(codes, counts)
        return float(sizes @ (sizes - 1))

    def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return pd.factorize(first * (second.max() + 1) + second)[0]

    patterns, total = np.zeros(len(counts), dtype=int), counts.sum()
    if (all_pairs := equal_pairs(patterns)) <= 0:
        return None
    outcomes = pd.factorize(rows.y)[0]
    by_chance = equal_pairs(outcomes) / all_pairs
    disagreeing, chance = 1 - by_chance, max(by_chance, 1 / total)
    for name in (name for name in frame if not is_key_name(name)):
        codes = pd.factorize(_comparable(frame[name]), use_na_sentinel=False)[0]
        patterns, chance = joined(patterns, codes), chance * equal_pairs(codes) / all_pairs
        if equal_pairs(patterns) < _ALIKE * total:  # So few copies change no figure.
            return None
    pairs, agreeing = equal_pairs(patterns), equal_pairs(joined(patterns, outcomes))
    is_frequent = _SELDOM * agreeing > chance * all_pairs
    return patterns if is_frequent and pairs - agreeing < _SELDOM * disagreeing * pairs else None


def _comparable(column: pd.Series) -> pd.Series:
    """A column of objects may hold anything, such as lists, which have no hash."""
    return column.astype(str) if column.dtype == object else column
