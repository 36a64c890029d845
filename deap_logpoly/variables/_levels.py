"""Learning a text column's levels from training rows."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..tables import fold, normalised, values_of, widen
from ._variables import Level

FEWEST_ROWS = 5
"""A level, or missingness, needs this many training rows to become a variable."""
MAX_LEVELS = 5_000


def merge_spellings(cells: pd.Categorical) -> tuple[np.ndarray, list[list[str]]]:
    """Number the levels in alphabetical order (-1 for missing), and list each one's spellings.

    2 and 2.0 are one level, as are t and True. 02 and 2, or 1.1 and 1.10, may be different codes.
    """
    keys = {category: normalised(category) for category in cells.categories}
    values = values_of(set(keys.values()))
    spellings = defaultdict(list)
    for category in sorted(keys, key=keys.__getitem__):
        key = keys[category]
        value = values.get(key, key)
        spellings[value if key.isalpha() or key.startswith(f"{value}.") else key].append(category)
    levels = [sorted(level) for level in spellings.values()]
    numbers = {spelling: number for number, level in enumerate(levels) for spelling in level}
    return np.array([*map(numbers.get, cells.categories), -1])[cells.codes], levels


def learn_levels(
    name: str, cells: pd.Categorical, weights: np.ndarray, every: bool = False
) -> tuple[list[Level], list[str]]:
    """Make an indicator for each common level, and name the rare levels, which get none.

    The search picks among the indicators, so no level is set aside as the reference. Only in a
    column of two levels, where one indicator says it all, is the commoner level left out, unless
    `every` level is asked for.
    """
    codes, levels = merge_spellings(cells)
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} has {len(levels):,} levels; the limit is {MAX_LEVELS:,}."
        )
    counts = np.bincount(codes + 1, weights, len(levels) + 1)[1:]
    use = np.bincount(cells.codes.astype(int) + 1, weights, len(cells.categories) + 1)[1:]
    usage = dict(zip(cells.categories, use, strict=True))
    labels = [max(spellings, key=usage.__getitem__) for spellings in levels]
    common = [number for number, count in enumerate(counts) if count >= FEWEST_ROWS]
    rare = [label for label, count in zip(labels, counts, strict=True) if count < FEWEST_ROWS]
    if len(levels) == len(common) == 2 and not every:
        boolean = [*map(normalised, labels)] == ["false", "true"]
        common = [int(boolean or counts[1] <= counts[0])]
    spellings = widen((_cased(levels[i]) for i in common), known_spellings(cells))
    return [Level(name, labels[i], s) for i, s in zip(common, spellings, strict=True)], rare


def spellings_of(levels: Sequence[str]) -> list[tuple[str, ...]]:
    """List the spellings that each of these levels may have in a cell, after `fold`."""
    cased = [_cased([level.strip(" ")]) for level in levels]
    return list(widen(cased, [spelling for level in cased for spelling in level]))


def known_spellings(cells: pd.Categorical) -> tuple[str, ...]:
    """List the spellings of all of a column's levels, rare ones too, after `fold`."""
    return tuple(spelling for level in merge_spellings(cells)[1] for spelling in _cased(level))


def _cased(seen: list[str]) -> list[str]:
    """Add the letter cases and Unicode forms that are likely, beyond what `fold` evens out."""
    cased = {
        case(text) for text in seen for case in (str.lower, str.upper, str.title, str.capitalize)
    }
    spellings = {unicodedata.normalize(form, text) for text in cased for form in ("NFC", "NFD")}
    return sorted(set(map(fold, spellings.union(seen))))
