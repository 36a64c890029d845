"""One column's cells, read as numbers or as text."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_complex_dtype, is_numeric_dtype

from ._arguments import argument
from ._spellings import BOOLEANS, fold, widen

Cells = np.ndarray | pd.Categorical
"""Floats with NaN, or text without the spaces around it."""

MISSING_MARKERS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?")

_WRITE_PLAINLY = (
    "Write plain numbers, such as -1200.5, without units, currency or percent signs, or brackets. "
    "In place of a limit such as <0.2, choose a number."
)
_USUAL_MARKERS = pa.array([*MISSING_MARKERS, *map(str.upper, MISSING_MARKERS)], pa.large_string())


class _Text(pd.Categorical):
    """Text cells that fold their categories once, however many levels are looked up in them."""

    @cached_property
    def codes_by_spelling(self) -> dict[str, list[int]]:
        codes = defaultdict(list)
        for code, category in enumerate(self.categories.tolist()):
            codes[fold(category)].append(code)
        return codes


class NotNumbers(ValueError):
    """Some cells of a numeric column are no numbers. `example` names it, with one of them."""

    example = remedy = ""


def read_text(column: pd.Series) -> pd.Categorical:
    """Read any cells as text; nulls and missing markers become missing."""
    codes, texts = _distinct(column)
    present = [None if fold(text) in MISSING_MARKERS else text for text in texts]
    new_codes, categories = pd.factorize(np.array([*present, None], dtype=object))
    return _Text.from_codes(new_codes[codes], pd.Index(categories, dtype=object))


def matches(cells: pd.Categorical, spellings: Collection[str]) -> np.ndarray:
    """Flag the cells that, after `fold`, have one of the spellings."""
    known = (cells if isinstance(cells, _Text) else _Text(cells)).codes_by_spelling
    wanted = np.zeros(len(cells.categories) + 1, dtype=bool)  # The last is for the code -1.
    wanted[[code for spelling in spellings for code in known.get(spelling, ())]] = True
    return wanted.take(cells.codes)


def mark_spellings(marks: Collection[str]) -> tuple[str, ...]:
    """List the folded spellings of a user's marks for a missing cell, such as -99 and -99.0."""
    return tuple(text for mark in map(fold, marks) for text in widen([[mark]], [mark])[0])


def without_marks(frame: pd.DataFrame, marks: Collection[str]) -> pd.DataFrame:
    """Empty the cells that hold one of a user's marks for a missing cell."""
    if not marks:
        return frame
    spellings = mark_spellings(marks)
    numbers = [_number(text) for text in spellings]
    frame = frame.copy()
    for name, column in frame.items():
        if column.dtype.kind in "iuf":
            forms = [form for number in numbers for form in stored_forms(number, _width(column))]
            marked = np.isin(column.to_numpy(dtype=float, na_value=np.nan), forms)
        else:
            marked = _folded(column).isin(spellings)
        frame[name] = column.mask(marked)
    return frame


def numbers_in(text: pd.Categorical) -> np.ndarray:
    """Parse each distinct text, giving NaN where it is not a number."""
    return np.array([_number(category) for category in text.categories], dtype=float)


def plain_numbers(column: pd.Series) -> np.ndarray | None:
    """Parse a column of text with Arrow, which is quick but gives up if any cell is unusual."""
    cells = pa.array(column, pa.large_string())
    # Arrow is slow to fail on a long column, so its start is tried first.
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.float64())
        return np.array(cells.cast(pa.float64()))
    # Given a null, `if_else` reads past the end of a slice before Arrow 24.
    cells = pc.if_else(pc.is_in(cells, _USUAL_MARKERS), "nan", cells)
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.float64())
        return np.array(cells.cast(pa.float64()))
    return None


def parse_numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Read cells as floats, and flag those that are neither a number nor missing."""
    if is_complex_dtype(column):
        raise ValueError(f"Complex data not supported, and column {column.name!r} holds some.")
    no_flags = np.zeros(len(column), dtype=bool)
    if is_numeric_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan), no_flags
    if isinstance(column.dtype, pd.StringDtype) and (plain := plain_numbers(column)) is not None:
        return plain, no_flags
    text = read_text(column)
    numbers = np.append(numbers_in(text), np.nan)[text.codes]
    return numbers, np.isnan(numbers) & (text.codes >= 0)


def read_numbers(column: pd.Series, codes: Collection[float] = ()) -> np.ndarray:
    """Read cells as floats, and refuse any that is neither a finite number nor missing.

    A column of nothing but booleans, in any spelling, is read as ones and zeros. Special `codes`
    get back the digits that a narrow type of float has rounded away.
    """
    numbers, not_numbers = parse_numbers(column)
    if not_numbers.any():
        truths = _folded(column[not_numbers]).map(BOOLEANS).to_numpy(dtype=float, na_value=np.nan)
        if not np.isnan(truths).any() and np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
            numbers[not_numbers] = truths
            return numbers
    if (faulty := not_numbers | np.isinf(numbers)).any():
        raise not_numbers_error(column[faulty])
    return _with_exact_codes(numbers, codes, column)


def as_numbers(column: pd.Series) -> pd.Series | np.ndarray:
    """Read and check numbers, but leave floats alone: their type tells how codes were rounded."""
    numbers = read_numbers(column)
    return column if column.dtype.kind == "f" else numbers


def stored_forms(code: float, width: int = 8) -> tuple[float, ...]:
    """List the numbers that stand for a code in a column of floats of `width` bytes.

    A 4-byte float turns -99.9 into -99.90000153, which is the code even once it is widened again.
    But it turns 999999999 into 1000000000, which in a wider column is an ordinary amount.
    """
    with np.errstate(over="ignore"):
        single, narrow = float(np.float32(code)), np.dtype(f"f{width}").type(code)
    forms = [code, float(narrow)]
    if math.isfinite(single) and not single.is_integer():
        forms.append(single)
    return tuple(form for form in dict.fromkeys(forms) if math.isfinite(form))


def not_numbers_error(cells: pd.Series, advice: str = "") -> NotNumbers:
    """Say where the first of some cells that should be numbers is, and what to do about it."""
    text = str(cells.iloc[0]).strip(" ")[:80]
    if np.isinf(_number(text)):
        remedy = "An infinite value cannot be scored, so correct or empty it."
    elif re.search(r"\d", text) and not text.startswith("#"):
        remedy = _WRITE_PLAINLY
    else:
        remedy = (
            "Correct it or, if it marks a missing cell, declare it with "
            f"{argument('missing_marks', [text])}."
        )
    count = "1 cell is" if len(cells) == 1 else f"{len(cells):,} cells are"
    error = NotNumbers(
        f"Column {cells.name!r} should hold numbers, but holds {text!r} in row "
        f"{cells.index[0]}; in all, {count} not a number. {remedy}{advice}"
    )
    error.example = f"{cells.name!r} ({text!r} in row {cells.index[0]})"
    error.remedy = remedy
    return error


def raise_together(errors: Sequence[NotNumbers]) -> None:
    """Raise the first of any errors with the columns of the others, so that one run shows all."""
    if len(errors) > 1:
        others = ", ".join(error.example for error in errors[1:])
        _, *remedies = dict.fromkeys(error.remedy for error in errors)
        raise NotNumbers(
            " ".join([str(errors[0]), f"Other such columns are {others}.", *remedies[:3]])
        )
    if errors:
        raise errors[0]


def _with_exact_codes(
    numbers: np.ndarray, codes: Collection[float], column: pd.Series
) -> np.ndarray:
    meanings = defaultdict(list)
    for code in sorted(codes):
        for form in stored_forms(code, _width(column)):
            meanings[form].append(code)
    for form, (code, *others) in meanings.items():
        if (form in codes and _width(column) == 8) or not (found := numbers == form).any():
            continue
        if others:
            raise ValueError(
                f"Column {column.name!r} holds {form:.15g} in row {column.index[found][0]}, which "
                f"could be the code {code:.15g} or {others[0]:.15g}. Store it as 8-byte floats or "
                "as integers, which keep them apart."
            )
        numbers = np.where(found, code, numbers)
    return numbers


def _width(column: pd.Series) -> int:
    """Count the bytes of a column's floats. Any other type is read as floats of 8 bytes."""
    return min(getattr(column.dtype, "itemsize", 8), 8) if column.dtype.kind == "f" else 8


def _folded(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        cells = pc.ascii_lower(pc.ascii_trim(pa.array(column, pa.large_string()), " "))
        return pd.Series(pd.arrays.ArrowExtensionArray(cells), column.index)
    codes, texts = _distinct(column)
    return pd.Series(np.array([*map(fold, texts), None], dtype=object)[codes], column.index)


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Number the cells by their distinct values, with -1 for a null, and spell those values."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise TypeError(
            f"Column {column.name!r} holds a list or dictionary. Each cell of the X argument "
            "must be a string, a boolean or a number."
        ) from None
    # As Python's own floats, those of a float32 column would gain false digits.
    floats = np.asarray(values)
    return codes, list(map(_spell, floats if floats.dtype.kind == "f" else values.astype(object)))


def _spell(value: object) -> str:
    # A column of codes turns into floats as soon as one cell is missing.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return f"{value:f}" if isinstance(value, Decimal) else str(value).strip(" ")


def _number(text: str) -> float:
    try:
        return np.nan if "_" in text else float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan
