"""One column's cells, read as numbers or as text."""

import string
import unicodedata

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype

Cells = np.ndarray | pd.Categorical
"""Floats with NaN, or text without the spaces around it."""

MISSING_MARKERS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?")

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(text: str) -> str:
    """Trim spaces and lower A to Z: the matching rule that every SQL engine can follow."""
    return text.strip(" ").translate(_ASCII_LOWER)


def essence(text: str) -> str:
    """Reduce text to what people read in it, whatever its case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_text(column: pd.Series) -> pd.Categorical:
    """Read any cells as text; nulls and missing markers become missing."""
    codes, values = _distinct(column)
    texts = [_spell(value) for value in values]
    present = [None if fold(text) in MISSING_MARKERS else text for text in texts]
    new_codes, categories = pd.factorize(np.array([*present, None], dtype=object))
    return pd.Categorical.from_codes(new_codes[codes], pd.Index(categories, dtype=object))


def numbers_in(text: pd.Categorical) -> np.ndarray:
    """Parse each distinct text, giving NaN where it is not a number."""
    return np.array([_number(category) for category in text.categories], dtype=float)


def read_numbers(column: pd.Series) -> np.ndarray:
    """Read cells as floats, and refuse any that is neither a finite number nor missing."""
    if is_complex_dtype(column):
        raise ValueError(f"Complex data not supported, and column {column.name!r} holds some.")
    if is_numeric_dtype(column):
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        codes, values = _distinct(column)
        parsed = np.array([*(_number(str(value)) for value in values), np.nan])
        for text in map(str, values[np.isnan(parsed[:-1])]):
            if fold(text) not in MISSING_MARKERS:
                raise ValueError(
                    f"Column {column.name!r} should hold numbers, but holds {text[:80]!r}. Correct "
                    "or empty that cell, or train with the column declared categorical."
                )
        numbers = parsed[codes]
    if np.isinf(numbers).any():
        raise ValueError(f"Column {column.name!r} holds an infinite value.")
    return numbers


def _distinct(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the cells by their distinct values, with -1 for a null."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise TypeError(
            f"Column {column.name!r} holds a list or dictionary. Each cell of the X argument "
            "must be a string, a boolean or a number."
        ) from None
    return codes, np.asarray(values, dtype=object)


def _spell(value: object) -> str:
    # A column of codes turns into floats as soon as one cell is missing.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip(" ")


def _number(text: str) -> float:
    try:
        return np.nan if "_" in text else float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan
