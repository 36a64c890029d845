"""Which columns are numbers, which are categories, and which are no input at all."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ..tables import MAX_COLUMNS, Cells, numbers_in, read_numbers, read_text

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d.*"
_DATE = re.compile(
    rf"""(?: \d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}} | \d{{4}}[-/]\d\d
           | \d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}
           | (?:\d{{1,2}}[-/. ]+)?{_MONTH}[-/ ]+(?:\d{{1,2}},?[-/ ]+)?\d{{2,4}}
         )(?:[T ,]+{_TIME})? | {_TIME}""",
    re.IGNORECASE | re.VERBOSE,
)
_AMOUNT = re.compile(r"[-+($€£¥ ]*\d[\d.,\s]*[^\d\s]{0,6}")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|key|no|nr|number|index|row)\W*$|^id[\W_]|^unnamed: \d+$)|[a-z]I[Dd]$"
)
_FEWEST_IDENTIFIERS = 20
_FEWEST_COUNTED_ROWS = 50


def screen(
    frame: pd.DataFrame, trusted: Collection[str]
) -> tuple[dict[str, Cells], dict[str, str]]:
    """Read the columns that can be inputs, and say for each other one what it looks like.

    Numbers in a `trusted` column are never taken for identifiers.
    """
    if frame.shape[1] > MAX_COLUMNS:
        raise ValueError(f"The table has {frame.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    cells: dict[str, Cells] = {}
    left_out: dict[str, str] = {}
    for name, column in frame.items():
        read = _read(column)
        if isinstance(read, str):
            left_out[name] = read
        elif name not in trusted and _is_serial_number(name, read):
            left_out[name] = "looks like an identifier"
        else:
            cells[name] = read
    return cells, left_out


def _read(column: pd.Series) -> Cells | str:
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return "holds dates or times"
    if is_numeric_dtype(column) and not is_bool_dtype(column):
        return read_numbers(column)
    text = read_text(column)
    counts = np.bincount(text.codes[text.codes >= 0], minlength=len(text.categories))

    def mostly(matches: list[bool] | np.ndarray) -> bool:
        return bool(2 * counts[np.array(matches, dtype=bool)].sum() >= counts.sum())

    if not isinstance(column.dtype, pd.CategoricalDtype):
        numbers = ~np.isnan(numbers_in(text))
        # One word for "unknown" may fill most rows, but not most of the distinct values.
        if mostly(numbers) or (numbers.sum() > 2 and numbers.mean() > 0.5):
            return read_numbers(column)
        if mostly([bool(_DATE.fullmatch(value)) for value in text.categories]):
            return "holds dates or times"
        if len(counts) > 10 and mostly([bool(_AMOUNT.fullmatch(v)) for v in text.categories]):
            return read_numbers(column)  # Numbers with units or commas: its error shows one.
    if len(counts) >= _FEWEST_IDENTIFIERS and 2 * len(counts) > counts.sum():
        return "looks like an identifier or free text"
    return text


def _is_serial_number(name: str, cells: Cells) -> bool:
    """Tell whole numbers that never repeat, and are named like a key or count the rows."""
    if isinstance(cells, pd.Categorical) or len(cells) < _FEWEST_IDENTIFIERS or (cells % 1).any():
        return False
    counts_rows = len(cells) >= _FEWEST_COUNTED_ROWS and np.ptp(cells) < 1.5 * len(cells)
    suspect = counts_rows or _IDENTIFIER_NAME.search(name)
    return bool(suspect) and len(np.unique(cells)) == len(cells)
