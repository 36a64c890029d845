"""The ways in which files and databases spell one value.

Scoring only ever looks a cell up in a list of spellings, since that is all that every export can
do. So whatever should count as the same value has to be in the list.
"""

import re
import string
import unicodedata
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from decimal import Decimal

import numpy as np

BOOLEANS = {"true": 1.0, "t": 1.0, "false": 0.0, "f": 0.0}

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,30})?(e-\d\d)?", re.ASCII)
_MAX_DECIMALS = 18
"""The widest default of a database's decimal type, which pads its numbers with zeros."""


def fold(text: str) -> str:
    """Trim spaces and lower A to Z: the matching rule that every SQL engine can follow."""
    return text.strip(" ").translate(_ASCII_LOWER)


def normalised(text: str) -> str:
    """Reduce text to what people read in it, whatever its case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def values_of(spellings: Collection[str]) -> dict[str, str]:
    """Map those of a column's folded spellings that are numbers or booleans to a plain number.

    The letters t and f are booleans only where the column has both sides and at most one other
    level, so that f stays a letter beside m.
    """
    values = {text: _plain(text) for text in spellings if _NUMBER.fullmatch(text)}
    words = {text: f"{BOOLEANS[text]:g}" for text in spellings if text in BOOLEANS}
    levels = {(words.get(text) or values.get(text) or normalised(text)) for text in spellings}
    boolean = {"0", "1"} <= levels and len(levels) <= 3
    return values | {word: value for word, value in words.items() if boolean or len(word) > 1}


def widen(levels: Iterable[Collection[str]], known: Collection[str]) -> list[tuple[str, ...]]:
    """Add to each level's folded spellings the other spellings of its number or boolean.

    `known` holds the spellings of all of the column's levels. Levels that training told apart,
    such as the versions 1.1 and 1.10, gain nothing, so no cell can match two levels.
    """
    known = set(known)
    values = values_of(known)
    claims = Counter(values.values())
    boolean = claims.keys() == {"0", "1"} or not BOOLEANS.keys().isdisjoint(values)
    widened = []
    for spellings in levels:
        own = Counter(values[text] for text in spellings if text in values)
        owned = [value for value, count in own.items() if count == claims[value]]
        others = {text for value in owned for text in _spellings_of(value, boolean)}
        widened.append(tuple(sorted({*spellings, *(others - known)})))
    return widened


def checksum(text: str) -> int:
    """Stand in for a spelling where it must be recognised, but should not be read."""
    return zlib.crc32(fold(text).encode(errors="backslashreplace"))


def checksums(known: Collection[str]) -> tuple[int, ...]:
    """Give the `checksum` of every spelling that a column's `known` ones may have."""
    return tuple(sorted(map(checksum, widen([known], known)[0])))


def _plain(number: str) -> str:
    """Write a number without padding or exponent, and without the noise of a float32."""
    single = np.float32(number)
    noisy = len(number.partition(".")[2]) > 9 and repr(float(single)) == number
    text = f"{Decimal(str(single) if noisy else number):zf}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _spellings_of(value: str, boolean: bool) -> set[str]:
    number, decimals = Decimal(value), len(value.partition(".")[2])
    spellings = {value, *(f"{number:.{n}f}" for n in range(decimals, _MAX_DECIMALS + 1))}
    spellings.update(
        repr(float(kind(value)))
        for kind in (np.float64, np.float32)
        if decimals and Decimal(str(kind(value))) == number
    )
    return spellings | {word for word, worth in BOOLEANS.items() if boolean and worth == number}
