"""Which columns are numbers, which are categories, and which should be no input at all."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ..tables import (
    BOOLEANS,
    MAX_COLUMNS,
    Cells,
    NotNumbers,
    argument,
    fold,
    not_numbers_error,
    numbers_in,
    parse_numbers,
    raise_together,
    read_numbers,
    read_text,
)
from ._levels import FEWEST_ROWS, MAX_LEVELS

_FEW_VALUES = 12
_FEWEST_IDENTIFIERS = 20
_FEWEST_COUNTED_ROWS = 50

_MONTH = r"""(?:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|apr(?:il)?|may|jun[ei]?|jul[iy]?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"""
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\ "
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"\d\d?:\d\d.*"

_DATE = re.compile(
    rf"""(?:{_WEEKDAY})?
         (?: \d{{4}}[-/.]\d\d?[-/.]\d\d? | \d{{4}}[-/]\d\d | \d\d?[-/.]\d\d?[-/.]\d{{2,4}}
           | (?:(?:{_DAY}|\d{{4}})[-/.\ ]*)? {_MONTH} [-/,\ ]* (?:{_DAY},?[-/\ ]+)? \d{{2,4}}
           | {_MONTH}\ +\d(?=\ ) | \d{{8}}(?=[T\ ])
         )(?:[T:,\ ]+(?:{_TIME}|\d{{4,6}}Z?))? | {_TIME}""",
    re.IGNORECASE | re.VERBOSE,
)
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])((0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?)?")

_DIGITS = r"(?:\d[\d.,'\s]*|[.,]\d+\s*)"
_CURRENCY = r"""(?:[A-Z]{0,3}[$¢£¤¥฿\u20a0-\u20cf]|Rs\.?|kr\.?|zł|Kč|AED|ARS|AUD|BRL|CAD|CHF
    |CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PHP
    |PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR)"""

_MONEY = re.compile(
    rf"""[-+(\s]* (?: {_CURRENCY}[-(\s]*{_DIGITS}[kKmM]? | {_DIGITS}(?:{_CURRENCY}|%) ) \)?
         | \({_DIGITS}\)""",
    re.VERBOSE,
)
"""A number with a currency, a percent sign or an accountant's brackets."""

_MEASURE = re.compile(r"[-+( ]*\d[\d.,\s]*([^\d\s_]{0,6})")
"""A number with a unit, or with commas."""

_MARK = re.compile(r"[-.*_\N{EN DASH}\N{EM DASH}]+|\\N|#.+[!?]")
"""What SAS, database dumps, spreadsheets and people write in place of a number."""

_KEY_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|key|no|nr|number|row)\W*$|^id[\W_]|^(?:row.?)?index$|^unnamed: \d+$"
    r"|^row.?(?:names?|num|number|id)$)"
    r"|[a-z]I[Dd]$"
)
_SAVED_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")
"""The names that pandas, Polars and Arrow give to an index that was saved without one."""


class Reading(NamedTuple):
    """A column's cells, or None if it is no input, and a remark that quotes none of them."""

    cells: Cells | None
    remark: str = ""


def screen(
    frame: pd.DataFrame, trusted: Collection[str], codes_of: Callable[[str], Collection[float]]
) -> tuple[dict[str, Cells], list[str]]:
    """Read the columns that can be inputs, with a notice for each that is left out or in doubt.

    Numbers in a `trusted` column are never taken for identifiers.
    """
    if frame.shape[1] > MAX_COLUMNS:
        raise ValueError(f"The table has {frame.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    cells, notices, errors = {}, [], []
    for position, (name, column) in enumerate(frame.items()):
        try:
            reading = read_column(column, codes_of(name))
        except NotNumbers as error:
            errors.append(error)
            continue
        if name not in trusted and isinstance(reading.cells, np.ndarray):
            reading = _as_identifier(name, reading.cells, first=not position) or reading
        if reading.cells is None:
            notices.append(f"Column {name!r} {reading.remark} and was left out.")
        else:
            cells[name] = reading.cells
            if reading.remark:
                notices.append(f"Column {name!r} {reading.remark}.")
    raise_together(errors)
    return cells, notices


def read_column(column: pd.Series, codes: Collection[float] = ()) -> Reading:
    """Tell from its cells whether a column holds numbers or levels, or raise if it is neither."""
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return Reading(None, "holds dates or times")
    if is_bool_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return _as_levels(read_text(column))
    _, not_numbers = parse_numbers(column)
    return _read_words(column, not_numbers) if not_numbers.any() else _as_numbers(column, codes)


def holds_dates(column: pd.Series) -> bool:
    """Tell a column of dates or times by its type, or by its first cells."""
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    cells = [] if is_numeric_dtype(column) else column.iloc[:_FEWEST_COUNTED_ROWS].dropna()
    return 2 * sum(bool(_DATE.fullmatch(str(cell).strip())) for cell in cells) > len(cells)


def is_key_name(name: str) -> bool:
    """Tell names such as ``id``, ``CustomerID`` and ``loan_no``."""
    return bool(_KEY_NAME.search(name))


def may_be_row_number(numbers: np.ndarray) -> bool:
    """Tell whole numbers that never repeat, and that nearly fill their range."""
    count = len(numbers)
    if count < _FEWEST_COUNTED_ROWS or (numbers % 1).any() or np.ptp(numbers) >= 1.5 * count:
        return False
    return len(np.unique(numbers)) == count


def _read_words(column: pd.Series, not_numbers: np.ndarray) -> Reading:
    text = read_text(column)
    counts, values = _counts(text), numbers_in(text)
    numbers = ~np.isnan(values)
    words = text.categories[~numbers]

    def are(pattern: re.Pattern) -> np.ndarray:
        return np.array([bool(pattern.fullmatch(value)) for value in text.categories])

    def mostly(flags: np.ndarray) -> bool:
        return bool(2 * counts[flags].sum() >= counts.sum())

    if all(fold(word) in BOOLEANS for word in words) and set(values[numbers]) <= {0, 1}:
        return _as_levels(text)
    few, marks, money = len(counts) <= _FEW_VALUES, are(_MARK), are(_MONEY)
    # One word for "unknown" may fill most rows, but not most of the distinct values.
    numeric = mostly(numbers | money) or (numbers.sum() > 2 and numbers.mean() > 0.5)
    if numeric or (numbers.any() and (numbers | marks).all()):
        has_levels = few and (counts[~numbers] > 1).all() and not (marks | money).any()
        remark = "mixes numbers with words"
    elif mostly(are(_DATE)):
        return Reading(None, "holds dates or times")
    elif mostly(are(_MEASURE)) and _share_a_unit(text.categories):
        has_levels, remark = len(counts) <= 10, "holds numbers with units"
    else:
        return _as_levels(text)
    if has_levels:
        return Reading(text, f"{remark}, and was read as levels")
    # Declared as levels, a column with a value for nearly every row would only be left out.
    advice = "" if _as_levels(text).cells is None else f" If it holds levels, {_level_advice()}."
    raise not_numbers_error(column[not_numbers], advice)


def _share_a_unit(values: pd.Index) -> bool:
    """Tell amounts from labels such as "1-low" and "2-high", each of which has its own word."""
    units = [match[1] for match in map(_MEASURE.fullmatch, values) if match]
    return len(set(units)) < len(units)


def _as_numbers(column: pd.Series, codes: Collection[float]) -> Reading:
    numbers = read_numbers(column, codes)
    present = numbers[~np.isnan(numbers)]
    if not present.size or (present % 1).any():
        return Reading(numbers)
    if _are_dates(present):
        return Reading(
            numbers,
            "may hold dates, written like 20200115, but was read as numbers. If it does, turn "
            f"them into an age or the like, or {_ignoring_advice()}",
        )
    is_text = not is_numeric_dtype(column)
    if is_text and column.astype("string").str.match(r" *0\d+ *$", na=False).any():
        remark = f"has leading zeros, but was read as numbers. If they are codes, {_level_advice()}"
        return Reading(numbers, remark)
    return Reading(numbers)


def _as_levels(text: pd.Categorical) -> Reading:
    counts = _counts(text)
    scattered = len(counts) >= _FEWEST_IDENTIFIERS and 2 * len(counts) > counts.sum()
    has_common_levels = 5 * counts[counts >= FEWEST_ROWS].sum() >= counts.sum()
    if scattered and (len(counts) > MAX_LEVELS or not has_common_levels):
        return Reading(None, "looks like an identifier or free text")
    return Reading(text)


def _as_identifier(name: str, numbers: np.ndarray, first: bool) -> Reading | None:
    """Only its name makes a column of whole numbers an identifier: years may not repeat either."""
    if (numbers % 1).any():
        return None
    distinct = len(np.unique(numbers))
    if _SAVED_INDEX.fullmatch(name) and distinct > 2 and (first or name[:1] == "_"):
        return Reading(None, "has no name, so it looks like an identifier of the rows,")
    if distinct < max(len(numbers), _FEWEST_IDENTIFIERS):
        return None
    if is_key_name(name):
        return Reading(None, "looks like an identifier")
    if may_be_row_number(numbers):
        return Reading(
            numbers, f"may be a row number, but was used. If it is one, {_ignoring_advice()}"
        )
    return None


def _are_dates(numbers: np.ndarray) -> bool:
    """Tell whole numbers that all spell a month or a day: 202001, 20200115 or 20200115103000."""
    first, last = (f"{number:.0f}" for number in (numbers.min(), numbers.max()))
    if not (_COMPACT_DATE.fullmatch(first) and len(first) == len(last)):
        return False
    return all(_COMPACT_DATE.fullmatch(f"{number:.0f}") for number in np.unique(numbers))


def _level_advice() -> str:
    return f"declare it with {argument('the type category')}"


def _ignoring_advice() -> str:
    return f"leave it out with {argument('forbidden_inputs')}"


def _counts(text: pd.Categorical) -> np.ndarray:
    return np.bincount(text.codes[text.codes >= 0], minlength=len(text.categories))
